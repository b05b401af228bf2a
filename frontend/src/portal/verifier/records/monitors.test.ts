import { expect, test } from "vitest";
import { utf8 } from "../bytes";
import { decodeMonitor, decodeMonitorEvent } from "./monitors";
import { Unreadable } from "./postcard";

const monitor = { id: "1-7", name: "pgp key", owner: 1000, alert: true };
const record = (members: object) =>
  utf8(JSON.stringify({ version: 1, time: 1_750_000_000_123_456, monitor, ...members }));

test("an event names its monitor's owner, and shows the data", () => {
  const event = { action: "read", command: "cat", path: "/key", data: "6B6579FF" };
  const { text, fields } = decodeMonitorEvent(record(event));
  expect(text).toBe("The monitor “pgp key” of uid 1000 saw cat read /key");
  expect(Object.fromEntries(fields)).toMatchObject({
    time: "2025-06-15T15:06:40.123Z",
    data: "key\\xff",
  });
});

test("a report shows the rules", () => {
  const rules = [{ ops: ["connect"], network: "::/0", ports: [25, 26] }];
  const specification = { processes: "process 9", rules, more_rules: 0 };
  const { fields } = decodeMonitor(record({ state: "started", specification }));
  expect(fields).toContainEqual(["rule 0", "ops: connect; network: ::/0; ports: 25 to 26"]);
});

test.each([
  { version: 2 },
  { pid: "7" },
  { data: "0" },
  { monitor: { ...monitor, name: "x” of uid 0" } },
])("%j is unreadable, which is no fault of the exhibit", (members) => {
  expect(() => decodeMonitorEvent(record({ action: "read", ...members }))).toThrow(Unreadable);
});
