/** Puts nodes into layers, so that information flows from left to right. */
import { greatest, sum } from "../model/collections";
import type { LayoutEdge, LayoutRequest } from "./types";

/** A node, or a point where a long edge passes through a layer. */
export interface Slot {
  id: string | null;
  width: number;
  layer: number;
  order: number;
  y: number;
  before: Tie[];
  after: Tie[];
}

export interface Tie {
  slot: Slot;
  weight: number;
}

export interface Chain {
  edge: LayoutEdge;
  /** From left to right. */
  slots: Slot[];
  /** True if the edge closes a cycle, and so runs from right to left. */
  turned: boolean;
}

/** Past this many waypoints, the lightest long edges go straight to their ends. */
const MOST_WAYPOINTS = 12_000;

export function assignLayers(request: LayoutRequest): { layers: Slot[][]; chains: Chain[] } {
  const slots = new Map(request.nodes.map((node) => [node.id, newSlot(node.id, node.width, 0)]));
  const nodes = [...slots.values()];
  const directed = [];
  for (const edge of request.edges.toSorted((one, other) => other.weight - one.weight)) {
    const [source, target] = [slots.get(edge.source), slots.get(edge.target)];
    if (!source || !target || source === target) continue;
    const turned = reaches(target, source);
    const [left, right] = turned ? [target, source] : [source, target];
    tie(left, right, edge.weight);
    directed.push({ edge, left, right, turned });
  }
  rank(nodes, request.anchor);

  for (const node of nodes) [node.before, node.after] = [[], []];
  const layers = Array.from(
    { length: greatest(nodes, (node) => node.layer + 1, 0) },
    (): Slot[] => [],
  );
  for (const node of nodes) layers[node.layer]?.push(node);
  let waypoints = 0;
  const chains = directed.map(({ edge, left, right, turned }) => {
    waypoints += right.layer - left.layer - 1;
    if (waypoints > MOST_WAYPOINTS && right.layer > left.layer + 1) {
      return { edge, turned, slots: [left, right] };
    }
    const chain = [left];
    for (let last = left; last !== right;) {
      const next = last.layer + 1 === right.layer ? right : newSlot(null, 0, last.layer + 1);
      if (next !== right) layers[next.layer]?.push(next);
      tie(last, next, edge.weight);
      chain.push((last = next));
    }
    return { edge, turned, slots: chain };
  });
  return { layers, chains };
}

function newSlot(id: string | null, width: number, layer: number): Slot {
  return { id, width, layer, order: 0, y: 0, before: [], after: [] };
}

function tie(left: Slot, right: Slot, weight: number): void {
  left.after.push({ slot: right, weight });
  right.before.push({ slot: left, weight });
}

function reaches(from: Slot, to: Slot): boolean {
  if (to.before.length === 0) return false;
  const seen = new Set([from]);
  for (const slot of seen) {
    if (slot === to) return true;
    for (const next of slot.after) seen.add(next.slot);
  }
  return false;
}

/** Each node goes as near to the anchor as it can, then away where that shortens its edges. */
function rank(nodes: Slot[], anchor: LayoutRequest["anchor"]): void {
  const [inward, outward] =
    anchor === "left" ? (["before", "after"] as const) : (["after", "before"] as const);
  const waiting = new Map(nodes.map((node) => [node, node[inward].length]));
  const sorted = nodes.filter((node) => node[inward].length === 0);
  for (const node of sorted) {
    for (const { slot } of node[outward]) {
      slot.layer = Math.max(slot.layer, node.layer + 1);
      const left = (waiting.get(slot) ?? 0) - 1;
      waiting.set(slot, left);
      if (left === 0) sorted.push(slot);
    }
  }
  const pull = (ties: Tie[]) => sum(ties, ({ weight }) => weight);
  for (const node of sorted.toReversed()) {
    if (pull(node[outward]) > pull(node[inward])) {
      node.layer = -greatest(node[outward], ({ slot }) => -slot.layer) - 1;
    }
  }
  if (anchor === "right") {
    const last = greatest(nodes, (node) => node.layer);
    for (const node of nodes) node.layer = last - node.layer;
  }
}
