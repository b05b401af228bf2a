/** What the layout worker is asked, and what it answers. Plain data, in picture units. */

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface LayoutNode {
  id: string;
  /** Of its caption. */
  width: number;
}

export interface LayoutEdge {
  id: string;
  source: string;
  target: string;
  /** Heavier edges are kept shorter and straighter, and are the last to be turned in a cycle. */
  weight: number;
  labelWidth: number;
}

export interface LayoutRequest {
  /** Oldest first: ties in the layout keep this order. */
  nodes: LayoutNode[];
  edges: LayoutEdge[];
  /** The side where the trace started, which nodes gather towards. */
  anchor: "left" | "right";
}

export interface Route {
  /** From source to target. Neighbours are joined by curves that are level at both ends. */
  points: Point[];
  label: Point;
  /** True if there was no free room for the label, which then shows only on demand. */
  crowded: boolean;
}

export interface Layout {
  positions: Map<string, Point>;
  routes: Map<string, Route>;
  bounds: Box;
}

/** A node is a glyph centred on its position, with two lines of caption under it. */
export const NODE = { radius: 18, above: 32, below: 56 };
export const LABEL_HEIGHT = 15;
