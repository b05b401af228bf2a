import { expect, test } from "vitest";
import { seeded } from "../testing/random";
import { cells, display, fromDisplay, pieces, shortened } from "./display";
import { clause } from "./query";

test.each([
  ["with space <b>é日本語🔒", "with space <b>é日本語🔒"],
  ["a\nb\tc\rd", String.raw`a\nb\tc\rd`],
  ["back\\slash", String.raw`back\\slash`],
  ["not\\newline", String.raw`not\\newline`],
  [String.raw`invalid-\xff\xfe`, String.raw`invalid-\xff\xfe`],
  [String.raw`\x5cxff`, String.raw`\\xff`],
  [String.raw`\x41`, String.raw`\\x41`],
  ["esc\x1b[31m\0", "esc\\u001b[31m\\u0000"],
  ["rtl\u202etxt.exe", "rtl\\u202etxt.exe"],
  ["\u00a0\u200b\u2028\u3164\u2800\ufe0f", "\\u00a0\\u200b\\u2028\\u3164\\u2800\\ufe0f"],
  ["tag\u{e0041}", "tag\\U000e0041"],
])("%j is shown as %s, and read back", (logged, shown) => {
  expect(display(logged)).toBe(shown);
  expect(fromDisplay(shown)).toBe(logged);
});

test("only what was escaped is marked", () => {
  expect(pieces("n\nn").map((piece) => piece.kind)).toEqual(["plain", "escape", "plain"]);
});

test("no two names look alike", () => {
  const random = seeded(1);
  const parts = ["\\", "x", "5c", "ff", "n", "u000a", "\n", "\u202e", "é", "BYTE"];
  for (let round = 0; round < 5000; round++) {
    const name = Array.from({ length: random(7) }, () => parts[random(parts.length)]).join("");
    // As the server stores it, with BYTE standing for an invalid byte.
    const logged = name.replace(/\\(?=x(5c|ff))/g, "\\x5c").replaceAll("BYTE", "\\xff");
    expect(fromDisplay(display(logged))).toBe(logged);
  }
});

test("shortening keeps both ends, and whole escapes", () => {
  const text = (logged: string, limit: number) =>
    shortened(logged, limit)
      .map((piece) => piece.text)
      .join("");
  expect(text("abcdefghij", 10)).toBe("abcdefghij");
  expect(text("abcdefghij", 7)).toBe("abc…hij");
  expect(text("ab\u202ecdefgh", 9)).toBe("ab…cdefgh");
  expect(cells(shortened("日本語".repeat(9), 11))).toBe(11);
});

test("a clause quotes what is displayed", () => {
  expect(clause("file.path", 'a"b\\c\n*')).toBe(String.raw`file.path:"a\"b\\c\n*"`);
});
