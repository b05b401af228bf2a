import { expect, test } from "vitest";
import { address } from "../../api/address";
import { parametersOf, readView } from "../view";
import { compose, decodeFilters, withFilter } from "./filters";

const ROOT = { field: "user.id", value: "0" };

test.each([
  ["", 'user.id:"0"'],
  [" * ", 'user.id:"0"'],
  ["a and b ", 'a and b and user.id:"0"'],
  ["a OR b", '(a OR b) and user.id:"0"'],
  ["(a) or(b)", '((a) or(b)) and user.id:"0"'],
  ['f:(a or b) and "c or d"', 'f:(a or b) and "c or d" and user.id:"0"'],
  ["a\\ ", 'a\\  and user.id:"0"'],
])("a filter narrows all of %j", (query, expected) => {
  expect(compose(query, [ROOT])).toBe(expected);
});

test.each(["a) or (b", 'a:"b', "a\\", "(a or b"])("a filter does not mend %j", (query) => {
  expect(compose(query, [ROOT])).toBe(query);
});

test("filters exclude, ask for a field, or rest", () => {
  const filters = [
    { field: "a", value: '*" or "', negated: true },
    { field: "b" },
    { ...ROOT, off: true },
  ];
  expect(compose("", filters)).toBe('not a:"*\\" or \\"" and b:*');
});

test("a filter replaces its opposite", () => {
  expect(withFilter([{ ...ROOT, negated: true }, { field: "b" }], ROOT)).toEqual([
    ROOT,
    { field: "b" },
  ]);
});

test.each(["[", "{}", "[null]", '[{"field":"a or b"}]', '[{"field":"a","value":1}]'])(
  "%s is damaged",
  (text) => {
    expect(decodeFilters(text)).toBeUndefined();
  },
);

test("a view survives its address, which says nothing of what is usual", () => {
  const usual = readView(new URLSearchParams());
  expect(address("", parametersOf(usual))).toBe("");
  const view = {
    ...usual,
    filters: [
      { field: "a", value: "&,\u202e" },
      { field: "b", value: "", negated: true },
    ],
    columns: [],
    facets: ["tags"],
    order: "newest" as const,
    tail: true,
  };
  expect(readView(new URLSearchParams(address("", parametersOf(view))))).toEqual(view);
});
