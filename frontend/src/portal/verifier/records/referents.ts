/** What the probe's entries refer to: a block's base, tasks and objects. */
import { hex, KIB, viewOf } from "../bytes";
import { isoTime } from "../clock";
import { malformed, Postcard, Unreadable } from "./postcard";
import { type Field, lossless } from "./text";

const YEAR_2200 = 7_258_118_400_000_000_000n;
const MAX_LABEL = 512;
const [AF_UNIX, AF_INET, AF_INET6] = [1, 2, 10];

export interface Referent {
  /** `base`, `task 3` or `object 7`. */
  key: string;
  /** What it stands for, in a few words. */
  label: string;
  fields: Field[];
}

export interface Base extends Referent {
  serial: bigint;
  time: bigint;
}

/** The probe's nanoseconds, in full. */
export function probeTime(nanos: bigint): string {
  const time = nanos >= 0n && nanos < YEAR_2200 ? isoTime(nanos / 1000n) : null;
  if (time === null) throw malformed("a time lies outside the years 1970 to 2199");
  return time.replace("Z", `${String(nanos % 1_000_000n).padStart(6, "0")}Z`);
}

/** An entry can name one referent thousands of times. The whole name is in the referent's own record. */
function shortened(label: string): string {
  return label.length > MAX_LABEL ? `${label.slice(0, MAX_LABEL)}…` : label;
}

export function readReferent(bytes: Uint8Array): Referent | Base {
  if (bytes.length > 16 * KIB) throw malformed("it is over 16 KiB");
  const from = new Postcard(bytes);
  const read = [readBase, readTask, readObject, readGuestTask][Number(from.u())];
  if (!read) throw malformed("it has a variant that is not known");
  const referent = read(from);
  from.end();
  return { ...referent, label: shortened(referent.label) };
}

export function numbers(from: Postcard, names: string): Field[] {
  return names.split(" ").map((name) => [name, String(from.u())]);
}

function names(from: Postcard, names: string): Field[] {
  return names.split(" ").map((name) => [name, from.name()]);
}

export function valueOf(fields: Field[], wanted: string): string {
  return fields.find(([name]) => name === wanted)?.[1] ?? "";
}

function readBase(from: Postcard): Base {
  const version = from.u8();
  if (version !== 1) throw new Unreadable(`It has version ${version}, which is not known here.`);
  const [serial, time] = [from.u(), from.i()];
  const fields: Field[] = [
    ["serial", String(serial)],
    ["time", probeTime(time)],
  ];
  return { key: "base", label: `serial ${serial} at ${probeTime(time)}`, fields, serial, time };
}

function readTask(from: Postcard): Referent {
  const key = `task ${from.u()}`;
  const fields = [
    ...numbers(from, "pid tid ppid inner_pid auid ses uid euid suid fsuid gid egid sgid fsgid"),
    ...names(from, "tty comm exe proctitle"),
    ...numbers(from, "cgroup_id"),
    ...names(from, "cgroup"),
    ...numbers(from, "mnt_ns pid_ns net_ns user_ns uts_ns ipc_ns"),
    ...names(from, "host_name"),
  ];
  return { key, label: `${valueOf(fields, "exe")} (pid ${valueOf(fields, "pid")})`, fields };
}

function readGuestTask(from: Postcard): Referent {
  const task = readTask(from);
  return { ...task, fields: [...task.fields, ...readObserver(from)] };
}

/** Who saw a guest from outside it. */
export function readObserver(from: Postcard): Field[] {
  return [
    ["observed_from", lossless(from.text())],
    ["logged", from.bool() ? "changes" : "calls"],
  ];
}

function readObject(from: Postcard): Referent {
  return { key: `object ${from.u()}`, ...describeObject(from) };
}

export function describeObject(from: Postcard): Omit<Referent, "key"> {
  const device = () => `${from.u()}:${from.u()}`;
  const fields: Field[] = [
    ["dev", device()],
    ...numbers(from, "inode"),
    ["mode", `0${from.u().toString(8)}`],
    ["rdev", device()],
    ...numbers(from, "ouid ogid"),
    ...names(from, "name"),
  ];
  if (from.bool()) fields.push(...readSocket(from));
  const label = valueOf(fields, "remote") || valueOf(fields, "name");
  return { label: label || `inode ${valueOf(fields, "inode")}`, fields };
}

export function readSocket(from: Postcard): Field[] {
  return [
    ...numbers(from, "family style"),
    ["local", address(from.raw())],
    ["remote", address(from.raw())],
    ...numbers(from, "peer"),
  ];
}

/** A `struct sockaddr`, as the probe's little-endian hosts have it. Other families stay in hex. */
export function address(bytes: Uint8Array): string {
  const view = viewOf(bytes);
  const family = bytes.length >= 2 ? view.getUint16(0, true) : 0;
  if (family === AF_INET && bytes.length >= 8) {
    return `${bytes.subarray(4, 8).join(".")}:${view.getUint16(2)}`;
  }
  if (family === AF_INET6 && bytes.length >= 24) {
    const groups = Array.from({ length: 8 }, (_, at) => view.getUint16(8 + 2 * at).toString(16));
    return `[${groups.join(":")}]:${view.getUint16(2)}`;
  }
  if (family !== AF_UNIX) return hex(bytes);
  if (bytes[2] === 0) return `@${lossless(bytes.subarray(3))}`;
  const end = bytes.indexOf(0, 2);
  return lossless(bytes.subarray(2, end < 0 ? undefined : end));
}
