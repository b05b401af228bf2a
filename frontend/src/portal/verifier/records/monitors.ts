/** The records of user-level monitors: docs/monitor-format.md. */
import { isoTime } from "../clock";
import { Fault } from "../fault";
import { Json } from "../json";
import type { Decoded } from "./entries";
import { malformed } from "./postcard";
import { type Field, lossless } from "./text";

type Read = (value: Json) => string | number | boolean;

const text = (value: Json) => value.text();
const integer = (value: Json) => value.integer();
const truth = (value: Json) => value.truth();
const list = (read: Read) => (value: Json) => value.list(read).join(", ");
const time = (value: Json) =>
  isoTime(BigInt(value.integer())) ?? `${value.integer()} µs after 1970`;

function data(value: Json): string {
  const digits = value.text();
  if (digits.length % 2 || /[^0-9a-f]/i.test(digits)) throw value.malformed("is not hex");
  return lossless(Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16)));
}

const OF_REPORT: Record<string, Read> = {
  time,
  started: time,
  pid: integer,
  executable: text,
  seal: truth,
  enabled: truth,
  hits: integer,
  dropped: integer,
  unsealed: integer,
  lost: integer,
  unlisted: integer,
  reason: text,
};
const OF_RULE: Record<string, Read> = {
  ops: list(text),
  path: text,
  scope: text,
  network: text,
  ports: (value) => value.list(integer).join(" to "),
  data: truth,
  synchronous: truth,
  droppable: truth,
};
const OF_EVENT: Record<string, Read> = {
  time,
  rule: integer,
  ops: list(text),
  pid: integer,
  tid: integer,
  uids: list(integer),
  gids: list(integer),
  user_name: text,
  command: text,
  program: text,
  file: text,
  path: text,
  new_path: text,
  size: integer,
  mode: (value) => value.integer().toString(8).padStart(4, "0"),
  address: text,
  protocol: integer,
  other_pid: integer,
  signal: integer,
  exit_code: integer,
  arguments: list((value) => JSON.stringify(value.text())),
  data,
  truncated: truth,
  withheld: truth,
};

function fieldsOf(record: Json, members: Record<string, Read>): Field[] {
  return Object.entries(members).flatMap(([name, read]): Field[] => {
    const value = record.optional(name, (member) => member.orNull(read));
    return value === null ? [] : [[name.replace("_", " "), String(value)]];
  });
}

/** With no quote in it, a name cannot go on as another owner's. */
function word(value: Json): string {
  if (!/^[\w .-]{1,64}$/.test(value.text())) throw value.malformed("is not a plain name");
  return value.text();
}

function decode(bytes: Uint8Array, read: (record: Json, monitor: string) => Decoded): Decoded {
  try {
    const record = Json.parse(new Uint8Array(bytes), "the record");
    record.checkVersion();
    const tag = record.get("monitor");
    const monitor = `monitor “${word(tag.get("name"))}” of uid ${tag.get("owner").integer()}`;
    const { text: sentence, fields } = read(record, monitor);
    const own = fieldsOf(tag, { id: word, owner_name: text, alert: truth });
    const named = own.map(([name, value]): Field => [`monitor’s ${name}`, value]);
    return { text: sentence, fields: [...fields, ...named] };
  } catch (error) {
    throw error instanceof Fault ? malformed(error.message.replace(/\.$/, "")) : error;
  }
}

function specification(value: Json): Field[] {
  const rules = value.get("rules").list((rule) => fieldsOf(rule, OF_RULE));
  return [
    ...fieldsOf(value, { processes: text, more_rules: integer }),
    ...rules.map((rule, place): Field => [
      `rule ${place}`,
      rule.map((it) => it.join(": ")).join("; "),
    ]),
  ];
}

export function decodeMonitor(bytes: Uint8Array): Decoded {
  return decode(bytes, (record, monitor) => {
    const state = word(record.get("state"));
    const watched = record.optional("specification", (value) => value.orNull(specification));
    return {
      text: `The ${monitor} ${state === "running" ? "is running" : state}.`,
      fields: [...fieldsOf(record, OF_REPORT), ...(watched ?? [])],
    };
  });
}

export function decodeMonitorEvent(bytes: Uint8Array): Decoded {
  return decode(bytes, (record, monitor) => {
    const fields = fieldsOf(record, OF_EVENT);
    const field = (wanted: string) => fields.find(([name]) => name === wanted)?.[1];
    const object = field("path") ?? field("address");
    const deed = word(record.get("action")) + (object ? ` ${object}` : "");
    return { text: `The ${monitor} saw ${field("command") ?? "a process"} ${deed}`, fields };
  });
}
