/** What an exhibit is to be made of, and what is withheld from it. Both live in the URL. */
import { address } from "../api/address";
import type { ExhibitChoice, RecordName } from "../api/exhibits";
import type { Host } from "../api/types";
import { between } from "../search/time/range";

export type Source =
  | { kind: "page"; address: string }
  | { kind: "case"; id: number }
  | { kind: "range"; log: string; from?: string; to?: string; first?: number; last?: number };

const PAGE = /^\/(search|trace|diffusion)(\?|$)/;
const WITHHELD_OF_A_LOG = /^([0-9a-f]{16})-(\d{1,15}(?:\.\d{1,15})*)$/;
const LOG_DIGITS = 16;
const SMALL_LOG_BYTES = 2 << 20;
const HOUR_MILLISECONDS = 3_600_000;

export function newExhibitLink(source: Source): string {
  const path = "/exhibits/new";
  if (source.kind === "page") return address(path, { of: source.address });
  if (source.kind === "case") return address(path, { case: String(source.id) });
  const { log, from, to, first, last } = source;
  return address(path, { log, from, to, first: first?.toString(), last: last?.toString() });
}

/** A host's range starts out as its whole log, or if that is large, as its last hour. */
export function rangeOfHost({ log, stored_bytes, last_block_at }: Host): Source {
  if (stored_bytes <= SMALL_LOG_BYTES || !last_block_at) return { kind: "range", log };
  const end = Date.parse(last_block_at);
  return { kind: "range", log, ...between(end - HOUR_MILLISECONDS, end) };
}

export function wholeNumber(text: string | null): number | undefined {
  return text && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

/** Undefined for a damaged link: a guess at its meaning could disclose more than was meant. */
export function readSource(parameters: URLSearchParams): Source | undefined {
  const text = (name: string) => parameters.get(name) ?? undefined;
  const number = (name: string) => wholeNumber(parameters.get(name));
  if (["case", "first", "last"].some((name) => text(name) && number(name) === undefined)) return;
  const [page, id, log] = [text("of"), number("case"), text("log")];
  if (page) return PAGE.test(page) ? { kind: "page", address: page } : undefined;
  if (id !== undefined) return { kind: "case", id };
  if (!log) return;
  const [first, last] = [number("first"), number("last")];
  return { kind: "range", log, from: text("from"), to: text("to"), first, last };
}

export function choiceOf(source: Source, withhold: RecordName[]): ExhibitChoice {
  if (source.kind === "page") return { address: source.address, withhold };
  if (source.kind === "case") return { case: source.id, withhold };
  const { log, from: start, to: end, first, last } = source;
  return { range: { log, start, end, first, last }, withhold };
}

/** Undefined if any of it is damaged, for the same reason. */
export function readWithheld(text: string): RecordName[] | undefined {
  const names: RecordName[] = [];
  for (const part of text ? text.split("_") : []) {
    const [, log, records] = WITHHELD_OF_A_LOG.exec(part) ?? [];
    if (!log || !records) return undefined;
    for (const record of records.split(".")) names.push({ log, record: Number(record) });
  }
  return names;
}

export function writeWithheld(names: RecordName[]): string {
  const byLog = new Map<string, Set<number>>();
  for (const { log, record } of names) {
    const start = log.slice(0, LOG_DIGITS);
    byLog.set(start, (byLog.get(start) ?? new Set<number>()).add(record));
  }
  return [...byLog]
    .map(([log, records]) => `${log}-${[...records].sort((a, b) => a - b).join(".")}`)
    .join("_");
}

export function isAmong(names: RecordName[], { log, record }: RecordName): boolean {
  const start = log.slice(0, LOG_DIGITS);
  return names.some((name) => name.record === record && name.log.startsWith(start));
}
