import { expect, test } from "vitest";
import { diffusionLink, traceLink } from "../routing/links";
import { guessKind, readQuestion } from "./question";

test.each([
  ["/tmp/1234", "file"],
  ["1234", "pid"],
  ["203.0.113.7:80", "socket"],
  ["[2001:db8::7]:8443", "socket"],
  ["0123456789abcdef-12", "event"],
  ["0123456789abcdef", "node"],
])("%s is a %s", (typed, kind) => {
  expect(guessKind(typed)).toBe(kind);
});

test("a link carries any name", () => {
  const value = "/a b&c=d#e+\n\\xff";
  function read(link: string) {
    const url = new URL(link, "http://localhost");
    return readQuestion(url.pathname, url.searchParams);
  }
  expect(read(traceLink("forward", "socket", value, "db"))).toEqual({
    mode: "forward",
    kind: "socket",
    value,
    host: "db",
  });
  expect(read(diffusionLink(value, null, "current"))).toEqual({
    mode: "current",
    kind: "file",
    value,
    host: "",
  });
});
