/** Shown records as a person reads them. What one holds never bears on the verdict. */
import { fromUtf8, hex, utf8 } from "../bytes";
import { digest } from "../crypto";
import { append } from "../custody";
import { Kind } from "../items";
import { type Block, bytesOf, type Log, type Row, rowIn } from "../log";
import type { Content, ReconstructedEvent, RecordRow } from "../types";
import { decodeAnchor, decodeAudit, decodeQuote, decodeStatement } from "./core";
import { decodeCall, type Decoded, decodeMatch, decodeSnapshot, type Referents } from "./entries";
import { decodeNote, noteOnObserver } from "./guests";
import { decodeGap, decodeLifecycle } from "./markers";
import {
  definitionIn,
  Expansion,
  matchIn,
  mayBeOfReduction,
  parseTemplate,
  type Template,
} from "./matches";
import { decodeMonitor, decodeMonitorEvent } from "./monitors";
import { orProblem, Postcard, Unreadable } from "./postcard";
import { readReferent } from "./referents";
import { lossless, withoutLineEnd } from "./text";

const KIND_NAMES = new Map<number, string>(
  Object.entries(Kind).map(([name, kind]) => [kind, name]),
);
const MAX_EVENTS_AT_ONCE = 10_000;
/** The variant of such a referent. */
const GUEST_TASK = 3;

export class Reader {
  /** The indexes of each log's matches that can be expanded, as `notesOn` found them. */
  readonly matches = new Map<Log, number[]>();
  private readonly templates = new Map<Log, Promise<Map<string, Template>>>();
  /** Those of the block that was read last. */
  private referents: { of: Block; byKey: Referents } | null = null;

  async read(log: Log, row: Row): Promise<Omit<RecordRow, "times">> {
    const place = { index: row.index, block: row.block.header.number };
    const kind = row.disclosures.kind(row.which);
    if (kind === null) return { ...place, kind, content: null };
    const content = await this.contentOf(log, row);
    return { ...place, kind: KIND_NAMES.get(kind) ?? `kind ${kind}`, content };
  }

  async expand(log: Log, row: Row, from: number, count: number): Promise<ReconstructedEvent[]> {
    const expansion = await this.expansionOf(log, this.decode(row));
    if (!(expansion instanceof Expansion) || from < 0) return [];
    const length = Math.min(count, expansion.length - from, MAX_EVENTS_AT_ONCE);
    return Array.from({ length }, (_, offset) => expansion.event(from + offset));
  }

  /** For each log, a sentence on matches that cannot be expanded, and one on unreadable entries. */
  async notesOn(logs: Log[]): Promise<string[]> {
    const notes = [];
    for (const log of logs) {
      notes.push(...noteOnObserver(log.id, this.ofGuest(log)));
      let [count, first] = [0, ""];
      for (const row of rowsOfReduction(log, Kind.MATCH)) {
        const expansion = await this.expansionOf(log, this.decode(row));
        if (expansion instanceof Expansion) append(this.matches, log, row.index);
        if (expansion instanceof Unreadable && count++ === 0) {
          first = `The first is record ${row.index}. ${expansion.message}`;
        }
      }
      const matches = count === 1 ? "1 match" : `${count} matches`;
      if (count > 0) notes.push(`Log ${log.id} has ${matches} that cannot be expanded. ${first}`);
      notes.push(...this.noteOnEntries(log));
    }
    return notes;
  }

  /** The records that name an observer: a guest's threads, and its tracer's notes. */
  private *ofGuest({ blocks }: Log): Generator<Decoded> {
    for (const block of blocks) {
      const { disclosures } = block;
      for (let which = 0; disclosures && which < disclosures.count; which++) {
        const kind = disclosures.kind(which);
        const isTask = kind === Kind.REFERENT && disclosures.record(which)[0] === GUEST_TASK;
        if (!isTask && kind !== Kind.GUEST) continue;
        const decoded = this.decode(rowIn(block, disclosures, which));
        if (!(decoded instanceof Unreadable)) yield decoded;
      }
    }
  }

  private noteOnEntries(log: Log): string[] {
    let [count, first] = [0, ""];
    for (const row of entriesBesideWithheld(log)) {
      const decoded = this.decode(row);
      if (decoded instanceof Unreadable && count++ === 0) {
        first = `The first is record ${row.index}. ${decoded.message}`;
      }
    }
    const records = count === 1 ? "1 shown record" : `${count} shown records`;
    return count > 0 ? [`Log ${log.id} has ${records} that cannot be decoded. ${first}`] : [];
  }

  private async contentOf(log: Log, row: Row): Promise<Content> {
    const decoded = this.decode(row);
    const expansion = await this.expansionOf(log, decoded);
    const isLine = row.disclosures.kind(row.which) === Kind.LINE;
    const { text, fields } =
      decoded instanceof Unreadable
        ? { text: isLine ? lossless(withoutLineEnd(bytesOf(row))) : hex(bytesOf(row)), fields: [] }
        : decoded;
    return {
      text,
      fields,
      reconstructs: expansion instanceof Expansion ? expansion.length : null,
      problem: expansion instanceof Unreadable ? expansion.message : null,
    };
  }

  private async expansionOf(log: Log, decoded: Decoded | Unreadable) {
    if (decoded instanceof Unreadable) return decoded;
    const { match } = decoded;
    if (!match) return null;
    const templates = this.templates.get(log) ?? templatesOf(log);
    this.templates.set(log, templates);
    const template = (await templates).get(match.template);
    return orProblem(() => new Expansion(match, template));
  }

  private decode(row: Row): Decoded | Unreadable {
    const kind = row.disclosures.kind(row.which);
    if (kind === null) return new Unreadable("It is withheld.");
    return orProblem(() => decodeRecord(kind, bytesOf(row), () => this.referentsOf(row)));
  }

  private referentsOf({ block, disclosures }: Row): Referents {
    if (this.referents?.of === block) return this.referents.byKey;
    const byKey: Referents = new Map();
    for (let which = 0; which < disclosures.count; which++) {
      if (disclosures.kind(which) !== Kind.REFERENT) continue;
      const referent = orProblem(() => readReferent(disclosures.record(which)));
      if (referent instanceof Unreadable || byKey.has(referent.key)) continue;
      byKey.set(referent.key, referent);
    }
    this.referents = { of: block, byKey };
    return byKey;
  }
}

export function decodeRecord(kind: number, bytes: Uint8Array, referents: () => Referents): Decoded {
  switch (kind) {
    case Kind.LINE: {
      const line = withoutLineEnd(bytes);
      const match = mayBeOfReduction(line) ? matchIn(line) : null;
      return { text: lossless(line), fields: [], ...(match && { match }) };
    }
    case Kind.GAP:
      return decodeGap(bytes);
    case Kind.LIFECYCLE:
      return decodeLifecycle(bytes);
    case Kind.KEY:
      return decodeStatement(bytes);
    case Kind.QUOTE:
      return decodeQuote(bytes);
    case Kind.AUDIT:
      return decodeAudit(bytes);
    case Kind.ANCHOR:
      return decodeAnchor(bytes);
    case Kind.MONITOR:
      return decodeMonitor(bytes);
    case Kind.MONITOR_EVENT:
      return decodeMonitorEvent(bytes);
    case Kind.REFERENT: {
      const { key, label, fields } = readReferent(bytes);
      return { text: `${key}: ${label}`, fields };
    }
    case Kind.CALL:
      return decodeCall(bytes, referents());
    case Kind.SNAPSHOT:
      return decodeSnapshot(bytes, referents());
    case Kind.MATCH:
      return decodeMatch(bytes, referents());
    case Kind.GUEST:
      return decodeNote(bytes, referents());
    case Kind.TEMPLATE: {
      const { id, definition } = readTemplate(bytes);
      return { text: lossless(definition), fields: [["id", id]] };
    }
    default:
      return { text: lossless(bytes), fields: [] };
  }
}

function readTemplate(bytes: Uint8Array) {
  const from = new Postcard(bytes);
  const template = { id: from.id(), definition: from.text() };
  from.end();
  return template;
}

/** The records of that kind, and the lines that may be their text form. */
function* rowsOfReduction({ blocks }: Log, wanted: number): Generator<Row> {
  for (const block of blocks) {
    const { disclosures } = block;
    for (let which = 0; disclosures && which < disclosures.count; which++) {
      const kind = disclosures.kind(which);
      if (kind === wanted || (kind === Kind.LINE && mayBeOfReduction(disclosures.record(which)))) {
        yield rowIn(block, disclosures, which);
      }
    }
  }
}

/** The probe's entries that may refer to a withheld record. Decoding all would slow each check. */
function* entriesBesideWithheld({ blocks }: Log): Generator<Row> {
  for (const block of blocks) {
    const { disclosures } = block;
    if (!disclosures) continue;
    const kinds = Array.from({ length: disclosures.count }, (_, which) => disclosures.kind(which));
    if (!kinds.includes(null)) continue;
    for (const [which, kind] of kinds.entries()) {
      if (kind === Kind.CALL || kind === Kind.SNAPSHOT || kind === Kind.GUEST) {
        yield rowIn(block, disclosures, which);
      }
    }
  }
}

/** A log's shown definitions, by the hashes that they have, whatever ids they claim. */
async function templatesOf(log: Log): Promise<Map<string, Template>> {
  const templates = new Map<string, Template>();
  const seen = new Set<string>();
  for (const row of rowsOfReduction(log, Kind.TEMPLATE)) {
    const definition = orProblem(() =>
      row.disclosures.kind(row.which) === Kind.LINE
        ? definitionIn(withoutLineEnd(bytesOf(row)))
        : fromUtf8(readTemplate(bytesOf(row)).definition),
    );
    if (typeof definition !== "string" || seen.has(definition)) continue;
    seen.add(definition);
    const template = parseTemplate(definition);
    if (template) templates.set(hex(await digest(utf8(definition))), template);
  }
  return templates;
}
