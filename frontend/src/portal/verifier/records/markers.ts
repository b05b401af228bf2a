/** Gaps and lifecycle records: "Record kinds" in docs/evidence-format.md. */
import { hex, viewOf } from "../bytes";
import type { Decoded } from "./entries";
import { malformed } from "./postcard";
import { lossless } from "./text";

const UNKNOWN_COUNT = 2n ** 64n - 1n;
const CHALLENGE = 4;

/** By their numbers, from 1. */
const CAUSES = [
  ["the spool was full", "records"],
  ["the kernel's audit backlog overflowed", "records"],
  ["the probe's ring buffer overflowed", "events"],
  ["the source was cut or replaced", "records"],
  ["the spool or key file was deleted or replaced under the running agent", "records"],
  ["the agent missed part of the audit stream", "events"],
  ["the spool was full", "events"],
  ["events of one of root's monitors were not sealed", "events"],
  ["no tracer was watching the guest", "events"],
  ["the tracer could not read all of the guest", "events"],
];
const EVENTS = [
  "The agent started",
  "The agent stopped cleanly",
  "The agent started after an unclean stop, so records may be missing",
  "The host sealed a challenge",
  "The host sealed a checkpoint",
  "The host registered for audits by its peers",
];

function withDetail(sentence: string, detail: string): Decoded {
  return { text: `${sentence}.`, fields: detail ? [["detail", detail]] : [] };
}

export function decodeGap(bytes: Uint8Array): Decoded {
  if (bytes.length < 10) throw malformed("it is cut short");
  const [number, lost] = [viewOf(bytes).getUint16(0), viewOf(bytes).getBigUint64(2)];
  const [cause = `cause ${number}`, unit = "items"] = CAUSES[number - 1] ?? [];
  const amount = lost === UNKNOWN_COUNT ? "an unknown number" : String(lost);
  return withDetail(`A gap: ${cause}. Lost ${unit}: ${amount}`, lossless(bytes.subarray(10)));
}

export function decodeLifecycle(bytes: Uint8Array): Decoded {
  if (bytes.length < 2) throw malformed("it is cut short");
  const [event, detail] = [viewOf(bytes).getUint16(0), bytes.subarray(2)];
  const sentence = EVENTS[event - 1] ?? `Lifecycle event ${event}`;
  return withDetail(sentence, event === CHALLENGE ? hex(detail) : lossless(detail));
}
