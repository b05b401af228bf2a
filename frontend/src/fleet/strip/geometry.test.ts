import { expect, test } from "vitest";
import type { Span } from "../../api/types";
import { around, LEAST_WIDTH, place, ticks } from "./geometry";

const at = (time: string) => `2026-03-01T${time}:00.000Z`;
const PERIOD = { start: at("00:00"), end: at("10:00") };

function placed(start: string, end: string) {
  const span: Span = {
    state: "tampered",
    start: at(start),
    end: at(end),
    blocks: null,
    alerts: [],
  };
  return place([span], PERIOD).map(({ left, width }) => [left, width].map((n) => +n.toFixed(6)));
}

test("a span takes its share of the strip, and no more than the strip", () => {
  expect(placed("01:00", "03:30")).toEqual([[10, 25]]);
  expect(placed("09:00", "12:00")).toEqual([[90, 10]]);
  expect(placed("11:00", "12:00")).toEqual([]);
});

test("an instant is wholly visible, even at either end", () => {
  expect(placed("05:00", "05:00")).toEqual([[50 - LEAST_WIDTH / 2, LEAST_WIDTH]]);
  expect(placed("00:00", "00:00")).toEqual([[0, LEAST_WIDTH]]);
  expect(placed("10:00", "10:00")).toEqual([[100 - LEAST_WIDTH, LEAST_WIDTH]]);
});

test("ticks name the day at midnight, and seconds only when they matter", () => {
  const labels = (start: string, end: string) => ticks({ start, end }, 4).map((it) => it.label);
  expect(labels("2026-02-28T12:00:00Z", at("12:00"))).toEqual(["18:00", "1 Mar", "06:00"]);
  expect(labels(at("01:00"), at("01:02"))).toEqual(["01:00:30", "01:01:00", "01:01:30"]);
});

test("zooming to an instant leaves time around it", () => {
  const instant = { start: at("05:00"), end: at("05:00") };
  expect(around(instant)).toEqual({ start: at("04:59"), end: at("05:01") });
});
