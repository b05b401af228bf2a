import { expect, test } from "vitest";
import type { Host } from "../api/types";
import { GROUPS, matching, sorted } from "./model";

function host(name: string, rest: Partial<Host> = {}): Host {
  const usual = { log: "0".repeat(64), status: "live", verdict: "intact" };
  return { name, ...usual, clock_offset_seconds: null, ...rest } as Host;
}

const HOSTS = [
  host("web10", { clock_offset_seconds: 2 }),
  host("old", { status: "retired" }),
  host("Web9", { clock_offset_seconds: -90, log: "abcdef01" }),
  host("late", { status: "late" }),
  host("quiet", { status: "silent", verdict: "suspicious" }),
  host("stolen", { status: "revoked", verdict: "tampered" }),
];

const names = (hosts: Host[]) => hosts.map(({ name }) => name).join(" ");

test("trouble comes first, then the rest as a person would count them", () => {
  expect(names(sorted(HOSTS, "verdict", false))).toBe("stolen quiet late Web9 web10 old");
});

test("a health warning lifts a host above the well ones, but not above trouble", () => {
  const hosts = [...HOSTS, host("zoo", { log: "full" })];
  expect(names(sorted(hosts, "verdict", false, new Set(["full"])))).toMatch(
    /^stolen quiet late zoo /,
  );
});

test("a clock is as wrong behind as ahead, and unknown ones come last either way", () => {
  expect(names(sorted(HOSTS, "clock", false))).toBe("Web9 web10 late old quiet stolen");
  expect(names(sorted(HOSTS, "clock", true))).toBe("web10 Web9 late old quiet stolen");
});

test("every word of a search must match", () => {
  expect(matching(HOSTS, "")).toEqual(HOSTS);
  expect(names(matching(HOSTS, " WEB live "))).toBe("web10 Web9");
  expect(names(matching(HOSTS, "web silent"))).toBe("");
  expect(names(matching(HOSTS, "abcdef"))).toBe("Web9");
  expect(names(matching(HOSTS, "ab"))).toBe("");
});

test("a late host is not counted as well, though it has no alert yet", () => {
  expect(names(HOSTS.filter(GROUPS.well))).toBe("web10 Web9");
  expect(names(HOSTS.filter(GROUPS.unheard))).toBe("late quiet");
});
