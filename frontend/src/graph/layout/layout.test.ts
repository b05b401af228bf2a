import { expect, test } from "vitest";
import { randomTrace } from "../../testing/graphs";
import { fold, MOST_DRAWN } from "../model/folding";
import { isOnBestPath, tell } from "../model/story";
import { layOut } from "./layout";
import { layoutRequest } from "./request";
import { intersect } from "./routing";
import { NODE, type Box } from "./types";

function draw(seed: number, size: number) {
  const picture = fold(tell(randomTrace(seed, size), "backward", false), {
    detail: "all",
    unfolded: [],
  });
  const request = layoutRequest(picture, "backward");
  const layout = layOut(request);
  const at = (id: string) => layout.positions.get(id) ?? { x: NaN, y: NaN };
  return { picture, request, layout, at };
}

const SEEDS = Array.from({ length: 15 }, (_, seed) => seed);

test("best paths run from left to right, whatever cycles there are", () => {
  let turned = 0;
  for (const seed of SEEDS) {
    const { picture, layout, at } = draw(seed, 30);
    for (const link of picture.links) {
      const [source, target] = [at(link.source.id), at(link.target.id)];
      if (isOnBestPath(link)) expect(source.x).toBeLessThan(target.x);
      if (source.x > target.x) turned++;
      const points = layout.routes.get(link.id)?.points;
      for (const [end, centre] of [
        [points?.[0], source],
        [points?.at(-1), target],
      ]) {
        expect(
          Math.hypot((end?.x ?? NaN) - (centre?.x ?? NaN), (end?.y ?? NaN) - (centre?.y ?? NaN)),
        ).toBeLessThan(NODE.radius + 6);
      }
    }
  }
  expect(turned).toBeGreaterThan(0);
});

test("nodes never overlap, and lie within the bounds", () => {
  for (const seed of SEEDS) {
    const { request, layout, at } = draw(seed, 30);
    const boxes = request.nodes.map(({ id, width }): Box => ({
      x: at(id).x - width / 2,
      y: at(id).y - NODE.above,
      width,
      height: NODE.above + NODE.below - 0.01,
    }));
    for (const box of boxes) {
      expect(boxes.filter((other) => intersect(box, other))).toEqual([box]);
      expect(box.y).toBeGreaterThan(layout.bounds.y - 0.01);
      expect(box.x + box.width).toBeLessThan(layout.bounds.x + layout.bounds.width + 0.01);
    }
  }
});

test("a needless crossing is undone", () => {
  const { positions } = layOut({
    anchor: "left",
    nodes: ["a", "b", "c", "d"].map((id) => ({ id, width: 40 })),
    edges: ["ad", "bc"].map((id) => ({
      id,
      source: id.charAt(0),
      target: id.charAt(1),
      weight: 1,
      labelWidth: 20,
    })),
  });
  expect(positions.get("a")?.y).toBeCloseTo(positions.get("d")?.y ?? NaN);
  expect(positions.get("b")?.y).toBeCloseTo(positions.get("c")?.y ?? NaN);
});

test("the largest picture is laid out whole", () => {
  const { picture, layout } = draw(1, MOST_DRAWN);
  expect(layout.positions.size).toBe(MOST_DRAWN);
  expect(layout.routes.size).toBe(picture.links.length);
  expect(Number.isFinite(layout.bounds.width * layout.bounds.height)).toBe(true);
});
