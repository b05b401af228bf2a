import { expect, test } from "vitest";
import { folded, nanoseconds, percent, saved, type DiffLine } from "./model";

test("folding hides only long unchanged stretches, and accounts for every line", () => {
  const lines = Array.from({ length: 16 }, (_, step): DiffLine => ({
    change: step === 10 ? "added" : "same",
    step,
    expected: null,
    made: null,
  }));
  const shown = folded(lines).map((it) => (typeof it === "number" ? `${it} more` : it.step));
  expect(shown).toEqual([0, "6 more", 7, 8, 9, 10, 11, 12, 13, 14, 15]);
});

test("figures do not flatter", () => {
  expect([percent(0.99999), percent(1), percent(0.29)]).toEqual(["99.9%", "100%", "29%"]);
  expect([saved(null), saved(0), saved(-2048, true)]).toEqual(["Unknown", "0 B", "≈ −2.0 KiB"]);
  expect([0, 250_000, 1_500_000_000].map(nanoseconds)).toEqual(["0 ns", "250 µs", "1.5 s"]);
});
