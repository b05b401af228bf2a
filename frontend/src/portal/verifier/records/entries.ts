/** The probe's calls, snapshots and matches: "Entries" in docs/probe-format.md. */
import { callName } from "./calls";
import type { Match } from "./matches";
import { malformed, Postcard, Unreadable } from "./postcard";
import { address, type Base, numbers, probeTime, type Referent, valueOf } from "./referents";
import { type Field, lossless } from "./text";

const MAX_LIST_ITEMS = 2048;
const ROLES = ["normal", "parent", "create", "delete", "unknown"];
const REASONS = ["call", "unfinished", "slow", "late", "object"];

export interface Decoded {
  text: string;
  fields: Field[];
  match?: Match;
}

/** The shown referents of one block, by their keys. */
export type Referents = Map<string, Referent | Base>;

/** An entry's bytes, from past the part that all kinds share. */
export class Place extends Postcard {
  readonly began: string;
  readonly ended: string;
  readonly stamp: Field[];
  private readonly nanos: bigint;
  private listItems = 0;

  constructor(
    bytes: Uint8Array,
    private readonly referents: Referents,
  ) {
    super(bytes);
    const base = this.referent("base") as Base;
    const serial = BigInt.asUintN(32, base.serial + this.u());
    this.nanos = base.time + this.i();
    this.began = probeTime(this.nanos);
    this.ended = probeTime(this.nanos + this.i());
    this.stamp = [
      ["serial", String(serial)],
      ["began", this.began],
      ["ended", this.ended],
    ];
  }

  earlier(): string {
    return probeTime(this.nanos - this.i());
  }

  thread(): Referent {
    return this.referent(`task ${this.u()}`);
  }

  object(): string {
    return this.referent(`object ${this.u()}`).label;
  }

  /** One of the lists that share a limit. */
  limited<T>(read: () => T): T[] {
    return this.list(() => {
      if (++this.listItems > MAX_LIST_ITEMS) throw malformed("its lists have over 2,048 items");
      return read();
    });
  }

  descriptors(): Field[] {
    return this.limited(() => [`fd ${this.i()}`, this.object()]);
  }

  /** Each quoted, so that none can pass for two. */
  commandLine(): string {
    return this.list(() => `"${this.name().replaceAll('"', '""')}"`).join(" ");
  }

  private referent(key: string): Referent {
    const referent = this.referents.get(key);
    if (!referent) throw new Unreadable(`It refers to its block's ${key}, which is not shown.`);
    return referent;
  }
}

/** All but a guest tracer's notes are some thread's. */
class Entry extends Place {
  readonly task = this.thread();
}

const inHex = (value: bigint) => `0x${BigInt.asUintN(64, value).toString(16)}`;

function pairs(fields: Field[]): string {
  return fields.map(([name, value]) => `${name}=${value}`).join(" ");
}

/** By their variants, and named as their audit records are. */
const DETAILS: [name: string, read: (entry: Entry) => string][] = [
  [
    "PATH",
    (entry) => {
      const [name, role] = [entry.name(), entry.variant(ROLES)];
      const object = entry.optional(() => entry.object());
      return `${name} (${role}${object === null || object === name ? "" : `: ${object}`})`;
    },
  ],
  ["CWD", (entry) => entry.name()],
  ["EXECVE", (entry) => `argc=${entry.u()} ${entry.commandLine()}`],
  ["SOCKADDR", (entry) => address(entry.raw())],
  ["FD_PAIR", (entry) => `fd0=${entry.i()} fd1=${entry.i()}`],
  ["MMAP", (entry) => `fd=${entry.i()} flags=${inHex(entry.u())}`],
  ["OPENAT2", (entry) => pairs(numbers(entry, "flags mode resolve"))],
  ["SOCKETCALL", (entry) => entry.times(4, () => inHex(entry.u())).join(" ")],
  ["SEALTRACE_CHILD", (entry) => pairs(numbers(entry, "pid tid clone_flags"))],
  ["OBJ_PID", (entry) => `pid=${entry.u()}`],
  ["SEALTRACE_INCOMPLETE", (entry) => lossless(entry.text())],
  [
    "SEALTRACE_DEVIATION",
    (entry) => `template=${entry.id()} step=${entry.u()} reason=${entry.variant(REASONS)}`,
  ],
];

function readDetail(entry: Entry): Field {
  const detail = DETAILS[Number(entry.u())];
  if (!detail) throw malformed("it has a detail that is not known");
  return [detail[0], detail[1](entry)];
}

export function decodeCall(bytes: Uint8Array, referents: Referents): Decoded {
  const entry = new Entry(bytes, referents);
  const [arch, number] = [entry.u(), entry.u()];
  const wait = entry.optional(() => `${callName(arch, entry.u())}, from ${entry.earlier()}`);
  const descriptors = entry.descriptors();
  const args = entry.times(4, () => inHex(entry.i()));
  const result = entry.optional(() => String(entry.i()));
  const details = entry.limited(() => readDetail(entry));
  entry.end();
  if (details.filter(([name]) => name === "SEALTRACE_DEVIATION").length > 1) {
    throw malformed("it has two deviations");
  }

  const call = callName(arch, number);
  const about = [...descriptors, ...details].map(([name, value]) => `${name}: ${value}`).join(", ");
  const outcome = result === null ? "" : ` = ${result}`;
  const optional = (name: string, value: string | null): Field[] => (value ? [[name, value]] : []);
  return {
    text: `${entry.began} ${entry.task.label}: ${call}(${about})${outcome}`,
    fields: [
      ...entry.stamp,
      ["arch", arch.toString(16)],
      ["syscall", String(number)],
      ...args.map((value, at): Field => [`a${at}`, value]),
      ...optional("exit", result),
      ...optional("after_wait", wait),
      ...descriptors,
      ...details,
      ...entry.task.fields,
    ],
  };
}

export function decodeSnapshot(bytes: Uint8Array, referents: Referents): Decoded {
  const entry = new Entry(bytes, referents);
  const fields: Field[] = [
    ...entry.stamp,
    ["started", probeTime(entry.i())],
    ["arguments", entry.commandLine()],
    ["cwd", entry.name()],
    ...(entry.optional((): Field[] => [["program", entry.object()]]) ?? []),
    ...entry.limited((): Field => [
      `fd ${entry.i()}`,
      `${entry.object()} (flags ${inHex(entry.u())})`,
    ]),
    ...entry.limited((): Field => [
      "mapping",
      `${entry.object()} (${entry.bool() ? "writable" : "read-only"})`,
    ]),
    ...entry.task.fields,
  ];
  entry.end();
  const text = `${entry.began} ${entry.task.label} was running: ${valueOf(fields, "arguments")}`;
  return { text, fields };
}

export function decodeMatch(bytes: Uint8Array, referents: Referents): Decoded {
  const entry = new Entry(bytes, referents);
  const arch: Field = ["arch", entry.u().toString(16)];
  const [template, calls] = [entry.id(), Number(entry.u())];
  const [descriptors, count] = [entry.descriptors(), Number(entry.u())];
  entry.end();
  if (count < 1 || count > 2 ** 24) throw malformed("its count is not from 1 to 2^24");

  const { began: from, ended: to, task } = entry;
  const shared = [arch, ...task.fields];
  const program = valueOf(task.fields, "exe");
  return {
    text: `${from} ${task.label}: ${count} × template ${template}`,
    fields: [
      ...entry.stamp,
      ["template", template],
      ["count", String(count)],
      ["calls", String(calls)],
      ...descriptors,
      ...shared,
    ],
    match: { template, count, calls, program, actor: task.label, from, to, descriptors, shared },
  };
}
