/** A guest tracer's notes: "Guests" in docs/probe-format.md. */
import { type Decoded, Place, type Referents } from "./entries";
import { malformed } from "./postcard";
import { describeObject, numbers, readObserver, readSocket, valueOf } from "./referents";
import { type Field, lossless } from "./text";

const MAX_NAME = 100;
const SOCKET_ROLES = ["used", "paired", "connected", "accepted"];

const flag = (note: Place, name: string): Field => [name, note.bool() ? "yes" : "no"];

/** By their variants. */
const FACTS: [sentence: string, read: (note: Place) => Field[]][] = [
  [
    "The tracer began to watch the guest",
    (note) => [["kernel", lossless(note.text())], ...numbers(note, "cpus")],
  ],
  ["A path is classified", (note) => [["path", note.name()]]],
  [
    "A file holds classified data",
    (note) => [
      ...describeObject(note).fields.filter(([name]) => name !== "name"),
      ...note.limited((): Field => ["path", note.name()]),
      flag(note, "is_new"),
      flag(note, "is_deleted"),
    ],
  ],
  [
    "A socket was set up earlier",
    (note) => [
      ...numbers(note, "inode"),
      ...readSocket(note),
      ["made", note.variant(SOCKET_ROLES)],
      ...numbers(note, "socket_net_ns"),
    ],
  ],
  [
    "A process was found running",
    (note) => [
      flag(note, "inherits"),
      ...(note.optional((): Field[] => [["program", describeObject(note).label]]) ?? []),
    ],
  ],
  [
    "A process has a file mapped shared",
    (note) => [["path", describeObject(note).label], flag(note, "writable")],
  ],
  ["A process ended unseen", (note) => numbers(note, "pid")],
  [
    "A part of the list of what has held classified data",
    (note) => note.limited((): Field => ["item", lossless(note.text())]),
  ],
];

export function decodeNote(bytes: Uint8Array, referents: Referents): Decoded {
  const note = new Place(bytes, referents);
  const [task, observer] = [note.optional(() => note.thread()), readObserver(note)];
  const fact = FACTS[Number(note.u())];
  if (!fact) throw malformed("it has a variant that is not known");
  const [sentence, fields] = [fact[0], fact[1](note)];
  note.end();
  const about = [task?.label, valueOf(fields, "path")].filter(Boolean).join(", ");
  const ofTask = task?.fields.filter(([name]) => !observer.some(([own]) => own === name)) ?? [];
  return {
    text: `${note.began} ${sentence}${about && `: ${about}`}`,
    fields: [...note.stamp, ...fields, ...observer, ...ofTask],
  };
}

/** `records` are those of the log that name an observer. */
export function noteOnObserver(log: string, records: Iterable<Decoded>): string[] {
  let hypervisor: string | undefined;
  let extent = "";
  for (const { fields } of records) {
    hypervisor ??= valueOf(fields, "observed_from").slice(0, MAX_NAME);
    if (valueOf(fields, "logged") !== "changes") continue;
    extent = " Only the calls that changed what holds classified data were logged.";
    break;
  }
  if (hypervisor === undefined) return [];
  const observer = `observed from outside by the hypervisor ${JSON.stringify(hypervisor)}`;
  return [`The records of log ${log} say that they are of a guest, ${observer}.${extent}`];
}
