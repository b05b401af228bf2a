/** Imports point one way. */
import { expect, test } from "vitest";

/** From the lowest. Each may import only those before it. */
const SHARED = ["api", "text", "routing", "ui"];

const sources = import.meta.glob<string>(["./**/*.{ts,tsx}", "!**/*.{d,test}.ts"], {
  query: "?raw",
  import: "default",
  eager: true,
});

/** Modules are named by their paths, such as `/ui/forms`. */
const nameOf = (path: string, from = "/") =>
  new URL(path, `file://${from}`).pathname.replace(/\.tsx?$/, "");
const folderOf = (name: string) => name.split("/")[1] ?? "";

const imports = Object.entries(sources).flatMap(([path, text]) => {
  const from = nameOf(path);
  const found = text.matchAll(/^(?:import|export) (type )?[^;"]*"(\.[^"]*)";/gm);
  return [...found].map(([, type, to = ""]) => ({ from, to: nameOf(to, from), isType: !!type }));
});

/** The features are level with each other, between the shared folders and the shell. */
function height(name: string): number {
  const folder = folderOf(name);
  if (SHARED.includes(folder)) return SHARED.indexOf(folder);
  return SHARED.length + (["shell", "main"].includes(folder) ? 1 : 0);
}

test("no folder imports one above it", () => {
  expect(imports.map(({ to }) => to)).toContain("/shell/App");
  expect(imports.filter(({ from, to }) => height(from) < height(to))).toEqual([]);
});

test("no modules load each other in a circle", () => {
  const loads = imports.filter(({ isType }) => !isType);
  const seen = new Set<string>();
  const circles: string[][] = [];
  function visit(name: string, way: string[]) {
    if (way.includes(name)) circles.push(way.slice(way.indexOf(name)));
    if (seen.has(name)) return;
    seen.add(name);
    for (const { from, to } of loads) if (from === name) visit(to, [...way, name]);
  }
  for (const { from } of loads) visit(from, []);
  expect(circles).toEqual([]);
});
