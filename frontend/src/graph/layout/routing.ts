/** Draws edges between placed slots, and finds a free spot for each one's label. */
import type { Chain, Slot } from "./layers";
import type { Column } from "./placement";
import { LABEL_HEIGHT, NODE, type Box, type Point, type Route } from "./types";

const PORT = NODE.radius + 3;
/** A curve stays nearly level for this long, so it may begin above the end of a caption. */
const CURVE_LEAD = 22;
const STEEP = 70;
const HALO = 3;
/** An edge that runs leftward has ports of its own, so its arrowhead is not taken for another's. */
const TURNED_DROP = 10;
/** A label may slide sideways, as long as its line still passes through it. */
const NUDGES = [0, -6, 6, -11, 11];
const LABEL_STOPS = [0.2, 0.29, 0.38, 0.44, 0.5, 0.56, 0.62, 0.71, 0.8];

export function routeEdges(
  layers: Slot[][],
  chains: Chain[],
  columns: Column[],
): Map<string, Route> {
  const column = (slot: Slot) => columns[slot.layer] ?? { x: 0, halfWidth: 0 };
  const taken = new Occupancy();
  for (const slot of layers.flat()) {
    if (slot.id === null) continue;
    const { x } = column(slot);
    const captionTop = slot.y + NODE.radius + 3;
    // The glyph, its arrowheads, its fold count and its caption.
    taken.add({ x: x - PORT, y: slot.y - PORT, width: 2 * PORT, height: 2 * PORT });
    taken.add({ x: x - PORT - 7, y: slot.y - 4, width: 2 * PORT + 14, height: 8 });
    taken.add({ x, y: slot.y - NODE.above, width: 38, height: 20 });
    taken.add({
      x: x - slot.width / 2 - HALO,
      y: captionTop,
      width: slot.width + 2 * HALO,
      height: 36,
    });
  }

  const routes = new Map<string, Route>();
  for (const { edge, slots, turned } of chains) {
    const points = slots.flatMap((slot, position) => {
      const { x, halfWidth } = column(slot);
      const [previous, next] = [slots[position - 1], slots[position + 1]];
      const offsets = [
        previous ? -reach(slot, previous, halfWidth) : PORT,
        next ? reach(slot, next, halfWidth) : -PORT,
      ];
      const y = turned && slot.id !== null ? slot.y + TURNED_DROP : slot.y;
      return [...new Set(offsets)].map((offset) => ({ x: x + offset, y }));
    });
    // Where edges fan out or in, a label is clearest towards the end that has fewer of them.
    const lean = Math.sign((slots[0]?.after.length ?? 0) - (slots.at(-1)?.before.length ?? 0));
    const spots = labelSpots(points, 0.5 + 0.12 * lean);
    const boxAt = ({ x, y }: Point): Box => ({
      x: x - edge.labelWidth / 2,
      y: y - LABEL_HEIGHT / 2,
      width: edge.labelWidth,
      height: LABEL_HEIGHT,
    });
    const nudged = NUDGES.flatMap((nudge) => spots.map(({ x, y }) => ({ x: x + nudge, y })));
    const free = nudged.find((spot) => !taken.overlaps(boxAt(spot)));
    if (free) taken.add(boxAt(free));
    routes.set(edge.id, {
      points: turned ? points.toReversed() : points,
      label: free ?? spots[0] ?? { x: 0, y: 0 },
      crowded: !free,
    });
  }
  return routes;
}

/** How far from a slot's centre an edge stays level, to get past captions, on its way to `other`. */
function reach(slot: Slot, other: Slot, columnHalfWidth: number): number {
  if (slot.id === null) return Math.max(PORT, columnHalfWidth - CURVE_LEAD / 2);
  const drop = other.y - slot.y;
  if (drop < 8 && drop > -STEEP) return PORT;
  return Math.max(PORT, slot.width / 2 - (drop > STEEP ? CURVE_LEAD / 3 : CURVE_LEAD));
}

/** Points on the route, best first: the middles of its longer curves, from the centre outward. */
function labelSpots(points: Point[], bestStop: number): Point[] {
  const middle = points.length / 2 - 1;
  const curves = points
    .slice(1)
    .map((to, position) => ({
      from: points[position] ?? to,
      to,
      distance: Math.abs(position - middle),
    }))
    .filter(({ from, to }) => to.x - from.x > 30)
    .sort((one, other) => one.distance - other.distance)
    .slice(0, 5);
  const stops = LABEL_STOPS.toSorted(
    (one, other) => Math.abs(one - bestStop) - Math.abs(other - bestStop),
  );
  return curves.flatMap(({ from, to }) =>
    stops.map((t) => ({
      x: from.x + (to.x - from.x) * (1.5 * t * (1 - t) + t ** 3),
      y: from.y + (to.y - from.y) * t * t * (3 - 2 * t),
    })),
  );
}

export function pathOf(points: Point[]): string {
  return points
    .map(({ x, y }, position) => {
      const from = points[position - 1];
      if (!from) return `M${x} ${y}`;
      const middle = (from.x + x) / 2;
      return `C${middle} ${from.y} ${middle} ${y} ${x} ${y}`;
    })
    .join("");
}

export function intersect(one: Box, other: Box): boolean {
  return (
    one.x < other.x + other.width &&
    other.x < one.x + one.width &&
    one.y < other.y + other.height &&
    other.y < one.y + one.height
  );
}

/** Boxes on a coarse grid, so that a test for overlap looks only at those nearby. */
class Occupancy {
  private static readonly CELL = 100;
  private readonly cells = new Map<string, Box[]>();

  add(box: Box): void {
    for (const key of this.keys(box)) this.cells.set(key, [...(this.cells.get(key) ?? []), box]);
  }

  overlaps(box: Box): boolean {
    return this.keys(box).some((key) =>
      this.cells.get(key)?.some((other) => intersect(box, other)),
    );
  }

  private keys(box: Box): string[] {
    const cell = (distance: number) => Math.floor(distance / Occupancy.CELL);
    const keys = [];
    for (let x = cell(box.x); x <= cell(box.x + box.width); x++) {
      for (let y = cell(box.y); y <= cell(box.y + box.height); y++) keys.push(`${x} ${y}`);
    }
    return keys;
  }
}
