import { expect, test } from "vitest";
import { seeded } from "../../../testing/random";
import { concat, fromHex, nth, utf8 } from "../bytes";
import { Kind } from "../items";
import { noteOnObserver } from "./guests";
import { Expansion, matchIn, parseTemplate } from "./matches";
import { orProblem, Unreadable } from "./postcard";
import { decodeRecord } from "./reader";
import { address, readReferent } from "./referents";
import { lossless } from "./text";

const bytes = (spaced: string) => fromHex(spaced.replaceAll(" ", ""));
const named = (text: string) => concat([text.length], utf8(text));

// The example of docs/probe-format.md, whose task is completed here.
const BASE = bytes("00 01 07 8080a0bbd29df1fa31");
const TASK = concat(
  bytes("01 00 8101 8201 00 01 00 00 00000000 00000000 00"),
  ...["ctrl", "/bin/ctrl", "ctrl"].map(named),
  bytes("00 00 000000000000 00"),
);
const OBJECT = bytes("02 00 0000 4d a48302 0000 00 00 062f6f75742030 00");
const CALL = bytes("00 00 880e 00 be8080800c 01 01e60164 010600 06 8040 10 00 0110 00");
const SNAPSHOT = concat(
  bytes("00 00 00 00 02 02"),
  named("sh"),
  named('a" "b'),
  named("/"),
  bytes("00 01060002 010001"),
);
const MATCH = concat(bytes("00 00 880e 00 be8080800c"), new Uint8Array(32), bytes("02 010600 05"));

function decode(kind: number, record: Uint8Array, referents = [BASE, TASK, OBJECT]) {
  const byKey = new Map(referents.map(readReferent).map((referent) => [referent.key, referent]));
  return decodeRecord(kind, record, () => byKey);
}

test("the specification's call", () => {
  const { text, fields } = decode(Kind.CALL, CALL);
  expect(text).toBe("2027-01-15T08:00:00.000000000Z /bin/ctrl (pid 129): write(fd 3: /out 0) = 8");
  expect(Object.fromEntries(fields)).toMatchObject({
    serial: "7",
    tid: "130",
    a2: "0x8",
    ended: "2027-01-15T08:00:00.000000900Z",
    after_wait: "clock_nanosleep, from 2027-01-15T07:59:59.999999950Z",
  });
});

test("a snapshot, in which no argument passes for two", () => {
  expect(Object.fromEntries(decode(Kind.SNAPSHOT, SNAPSHOT).fields)).toMatchObject({
    arguments: '"sh" "a"" ""b"',
    cwd: "/",
    "fd 3": "/out 0 (flags 0x2)",
    mapping: "/out 0 (writable)",
  });
});

test("an entry says why it cannot be read", () => {
  expect(() => decode(Kind.CALL, CALL, [BASE, TASK])).toThrow("object 0, which is not shown");
  expect(() => decode(Kind.CALL, concat(CALL, [0]))).toThrow("left over");
  expect(() => decode(Kind.CALL, CALL.subarray(0, -1))).toThrow("cut short");
});

test("a guest's call and its tracer's notes say who observed them", () => {
  const observer = concat(named("hv1"), [1]);
  const task = concat([3], TASK.subarray(1), observer);
  const call = decode(Kind.CALL, CALL, [BASE, task, OBJECT]);
  const file = concat([2], OBJECT.subarray(2), [1], named("/copy"), [1, 0]);
  const note = decode(Kind.GUEST, concat(bytes("00 00 00 00"), observer, file));
  expect(note.text).toContain("A file holds classified data: /copy");
  for (const record of [call, note]) {
    expect(noteOnObserver("L", [record])[0]).toContain('hypervisor "hv1". Only the calls');
  }
  expect(noteOnObserver("L", [])).toEqual([]);
});

test("a gap says what was lost", () => {
  expect(decode(Kind.GAP, bytes("0003 000000000000002a")).text).toContain("Lost events: 42");
  expect(decode(Kind.GAP, bytes("0001 ffffffffffffffff")).text).toContain("an unknown number");
});

test.each([
  ["0200 01f6 c0000201 0000000000000000", "192.0.2.1:502"],
  ["0a00 0050 00000000 20010db8000000000000000000000001", "[2001:db8:0:0:0:0:0:1]:80"],
  ["0100 2f61 00 ff", "/a"],
  ["0100 00 61", "@a"],
  ["1000 00", "100000"],
])("the address %s", (raw, shown) => {
  expect(address(bytes(raw))).toBe(shown);
});

test("text keeps every byte", () => {
  expect(lossless(concat(utf8("é\\xff\\n"), [0xff, 0xed, 0xa0, 0x80]))).toBe(
    "é\\x5cxff\\n\\xff\\xed\\xa0\\x80",
  );
  const random = seeded(3629);
  const alphabet = concat(utf8("\\x5cf€😀\ufeff"), [0xc0, 0xe0, 0xed, 0xf4, 0xa0]);
  for (let round = 0; round < 2000; round++) {
    const original = Uint8Array.from({ length: random(10) }, () =>
      nth(alphabet, random(alphabet.length)),
    );
    const parts = lossless(original).split(/\\x(5c|[89a-f][0-9a-f])/);
    expect(concat(...parts.map((part, at) => (at % 2 ? fromHex(part) : utf8(part))))).toEqual(
      original,
    );
  }
});

const TEMPLATE =
  parseTemplate(
    '{"version":1,"program":"/bin/ctrl","duration_ns":20000000,"steps":[{"call":"write","fd":3,"path":"/out\\\\xff","size":8,"result":8},{"call":"read","fd":4,"peer":"192.0.2.1:502","result":"positive"},{"call":"nanosleep"}]}',
  ) ?? undefined;

function expandLine(fields: string, exe = '"/bin/ctrl"') {
  const start = "node=a type=SEALTRACE_MATCH msg=audit(1700000000.250:9): v=1";
  const line = `${start} template=${"0".repeat(64)} count=4 end=1700000001000 ${fields} arch=c000003e pid=7 exe=${exe}`;
  const match = matchIn(utf8(line));
  if (!match) throw new Error("It is no match.");
  return new Expansion(match, TEMPLATE);
}

test("a match in text stands for its steps and waits, and leaves out what is not known", () => {
  const expansion = expandLine('last=20 keys=2*"io",1*"sleep"');
  expect(expansion.length).toBe(12);
  expect(expansion.event(3)).toMatchObject({
    reconstructed: true,
    instance: 1,
    step: 0,
    from: "2023-11-14T22:13:20.250Z",
    to: "2023-11-14T22:13:21.000Z",
    text: "/bin/ctrl (pid 7): write(fd 3: /out\\xff) = 8",
  });
  const [read, wait] = [4, 11].map((number) => Object.fromEntries(expansion.event(number).fields));
  expect(read).toMatchObject({
    call: "read",
    object: "192.0.2.1:502",
    success: "yes",
    key: '"io"',
  });
  expect(read).not.toHaveProperty("exit");
  expect(wait).toMatchObject({ call: "nanosleep", key: '"sleep"' });
});

test("the probe's matches have no waits", () => {
  expect(expandLine("last=20 waits=no").length).toBe(8);
  const { match } = decode(Kind.MATCH, MATCH);
  const expansion = match && new Expansion(match, TEMPLATE);
  expect(expansion?.length).toBe(10);
  expect(expansion?.event(8).text).toBe("/bin/ctrl (pid 129): write(fd 3: /out 0) = 8");
});

test("a match is expanded only for its template's program", () => {
  expect(expandLine("last=20", "2F62696E2F6374726C").length).toBe(12);
  expect(() => expandLine("last=20", '"/bin/sh"')).toThrow("does not fit its template");
});

test("any bytes, of any kind, are decoded or refused", () => {
  const random = seeded(11);
  const samples = [BASE, TASK, OBJECT, CALL, SNAPSHOT, MATCH];
  let refused = 0;
  for (let round = 0; round < 3000; round++) {
    const sample = random(samples.length);
    const record = nth(samples, sample).map((byte) => (random(16) ? byte : random(256)));
    const own = nth([Kind.REFERENT, Kind.CALL, Kind.SNAPSHOT, Kind.MATCH], Math.max(0, sample - 2));
    const kind = random(4) ? own : random(18);
    if (orProblem(() => decode(kind, record)) instanceof Unreadable) refused++;
  }
  expect(refused).toBeGreaterThan(500);
  expect(refused).toBeLessThan(2500);
});
