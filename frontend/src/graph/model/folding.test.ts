import { expect, test } from "vitest";
import { graph, node, randomTrace } from "../../testing/graphs";
import { sum } from "./collections";
import { DETAILS, fold, MOST_DRAWN, type Picture } from "./folding";
import { tell } from "./story";

const story = tell(
  graph(
    [
      node("out", "file", { start: true }),
      node("tool", "process", { via: "out" }),
      node("libc", "file", { via: "tool", noise: "library" }),
      node("libz", "file", { via: "tool", noise: "library" }),
    ],
    ["tool write out", "libc map tool", "libz map tool"],
  ),
  "backward",
  true,
);

function drawn(picture: Picture): string[] {
  return picture.steps.map((step) => step.id);
}

test("noise is counted beside the step that it leads to", () => {
  const picture = fold(story, { detail: "story", unfolded: [] });
  expect(drawn(picture)).toEqual(["out", "tool"]);
  expect(picture.groups).toMatchObject([{ key: "tool.library", folded: 2 }]);
});

test("a group unfolds, and can be folded again", () => {
  const picture = fold(story, { detail: "story", unfolded: ["tool.library"] });
  expect(drawn(picture)).toEqual(["out", "tool", "libc", "libz"]);
  expect(picture.groups).toMatchObject([{ key: "tool.library", folded: 0 }]);
});

test("a pinned step is drawn without its group", () => {
  const picture = fold(story, { detail: "story", unfolded: [] }, story.stepOf.get("libz"));
  expect(drawn(picture)).toEqual(["out", "tool", "libz"]);
});

test.each(DETAILS)("at %s, each step is drawn with its path, or counted once", (detail) => {
  for (let seed = 0; seed < 50; seed++) {
    const random = tell(randomTrace(seed, 150), "backward", true);
    const keys = fold(random, { detail, unfolded: [] }).groups.map((group) => group.key);
    const { steps, groups } = fold(random, { detail, unfolded: keys.slice(0, seed % 4) });
    expect(steps.length + sum(groups, (group) => group.folded)).toBe(random.steps.length);
    expect(steps.filter((step) => step.via && !steps.includes(step.via))).toEqual([]);
  }
});

test("past the limit, the rest stay folded and the picture says so", () => {
  const large = tell(randomTrace(1, 5000), "backward", true);
  const { steps, groups, overflowed } = fold(large, { detail: "all", unfolded: [] });
  expect(overflowed).toBe(true);
  expect(steps.length).toBeLessThanOrEqual(MOST_DRAWN);
  expect(steps.length).toBeGreaterThan(MOST_DRAWN - 64);
  expect(steps.length + sum(groups, (group) => group.folded)).toBe(large.steps.length);
});

test("a long story keeps what scores high, and the processes that wrote it", () => {
  const ancestors = Array.from({ length: 30 }, (_, n) =>
    node(`old${n}`, "process", { via: n ? `old${n - 1}` : "out", score: 0.3 }),
  );
  const inputs = Array.from({ length: 10 }, (_, n) =>
    node(`in${n}`, "file", { via: "out", score: 0.8 }),
  );
  const handlers = ["writer", "remover"].map((id) =>
    node(id, "process", { via: "in0", score: 0.2 }),
  );
  const nodes = [node("out", "process", { start: true }), ...ancestors, ...inputs, ...handlers];
  const edges = ["writer write in0", "remover delete in0", "old0 fork out", "out create in0"];
  const picture = fold(tell(graph(nodes, edges), "backward", true), {
    detail: "story",
    unfolded: [],
  });
  expect(drawn(picture)).toEqual(["out", ...inputs.map(({ id }) => id), "writer"]);
});
