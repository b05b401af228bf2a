/** Reads a log's entry. Records stay where they are, and are known by their offsets. */
import { type Bytes, hasAt, MIB, nth, utf8, viewOf } from "./bytes";
import { Fault, unknownVersion } from "./fault";
import type { BlockProof } from "./merkle";
import { Header, HEADER_LENGTH, SEAL_LENGTH, sealLength } from "./seal";

const TAG = utf8("sealtrace proof\0");
const [LINK, SEALED] = [1, 2];
const [SHOWN, WITHHELD] = [1, 2];
/** Offsets in a disclosure. */
const [LEAF, SALT, KIND, LENGTH, RECORD] = [5, 37, 53, 55, 59];

export const Kind = {
  LINE: 1,
  LINE_PART: 2,
  DOCUMENT: 3,
  CHUNK: 4,
  MANIFEST: 5,
  KEY: 6,
  POSITION: 7,
  GAP: 8,
  LIFECYCLE: 9,
  RULES: 10,
  REFERENT: 11,
  CALL: 12,
  SNAPSHOT: 13,
  TEMPLATE: 14,
  MATCH: 15,
  REDUCTION: 16,
  QUOTE: 17,
  AUDIT: 18,
  ANCHOR: 19,
  MONITOR: 20,
  MONITOR_EVENT: 21,
  GUEST: 22,
} as const;

/** A block's disclosures, each named by its place among them, and their proof. */
export class Disclosures implements BlockProof {
  constructor(
    private readonly entry: Bytes,
    private readonly view: DataView,
    private readonly offsets: Uint32Array,
    readonly positions: Uint32Array,
    readonly size: number,
    readonly hashes: Bytes,
  ) {}

  get count(): number {
    return this.offsets.length;
  }

  /** Null if the record is withheld. */
  kind(which: number): number | null {
    const at = nth(this.offsets, which);
    return this.entry[at] === SHOWN ? this.view.getUint16(at + KIND) : null;
  }

  leaf(which: number): Bytes {
    const at = nth(this.offsets, which);
    return this.entry.subarray(at + LEAF, at + SALT);
  }

  hasLeaf(which: number, hash: Bytes): boolean {
    return hasAt(this.entry, nth(this.offsets, which) + LEAF, hash);
  }

  /** A shown record's bytes. */
  record(which: number): Bytes {
    const at = nth(this.offsets, which);
    return this.entry.subarray(at + RECORD, at + RECORD + this.view.getUint32(at + LENGTH));
  }

  /** What is hashed for a shown record's leaf. It lasts until the next call. */
  leafInput(which: number): Bytes {
    const at = nth(this.offsets, which);
    const record = this.record(which);
    for (let byte = 0; byte < 18; byte++) scratch[1 + byte] = this.view.getUint8(at + SALT + byte);
    scratch.set(record, 19);
    return scratch.subarray(0, 19 + record.length);
  }
}

const scratch = new Uint8Array(19 + MIB);

export interface Item {
  header: Header;
  /** Null for a link. */
  seal: Bytes | null;
  /** Null if there are none. */
  disclosures: Disclosures | null;
}

export class ItemReader {
  readonly logId: Bytes;
  private readonly view: DataView;
  at = 0;

  constructor(private readonly entry: Bytes) {
    this.view = viewOf(entry);
    if (!hasAt(entry, this.skip(16), TAG)) throw malformed("does not begin as one does");
    const version = this.view.getUint8(this.skip(1));
    if (version !== 1) throw unknownVersion("A log's entry", version);
    this.logId = this.take(32);
  }

  get done(): boolean {
    return this.at === this.entry.length;
  }

  next(): Item {
    const type = this.view.getUint8(this.skip(1));
    if (type !== LINK && type !== SEALED) throw malformed("has an item of no known type");
    const start = this.at;
    const header = new Header(this.take(HEADER_LENGTH));
    if (type === LINK) return { header, seal: null, disclosures: null };

    this.at = start;
    const length = sealLength(header, this.take(SEAL_LENGTH));
    this.at = start;
    return { header, seal: this.take(length), disclosures: this.disclosures(header) };
  }

  private disclosures({ number, recordCount }: Header): Disclosures | null {
    const count = this.count(recordCount, SALT);
    const [offsets, positions] = [new Uint32Array(count), new Uint32Array(count)];
    let [lowest, shownBytes] = [0, 0];
    for (let which = 0; which < count; which++) {
      const at = this.skip(SALT);
      const position = this.view.getUint32(at + 1);
      if (this.entry[at] !== SHOWN && this.entry[at] !== WITHHELD) {
        throw malformed(`has a record in block ${number} that is neither shown nor withheld`);
      }
      if (position < lowest || position >= recordCount) {
        throw malformed(`has a record out of its place in block ${number}`);
      }
      offsets[which] = at;
      positions[which] = position;
      lowest = position + 1;
      if (this.entry[at] === WITHHELD) continue;

      this.skip(RECORD - SALT);
      const length = this.view.getUint32(at + LENGTH);
      if (length > MIB || (shownBytes += length) > 4 * MIB) {
        throw new Fault("over-limit", `Block ${number} has a record over 1 MiB, or 4 MiB in all.`);
      }
      this.skip(length);
    }
    const hashes = this.take(32 * this.count(recordCount, 32));
    if (count === 0 && hashes.length > 0) throw malformed(`proves nothing in block ${number}`);
    if (count === 0) return null;
    return new Disclosures(this.entry, this.view, offsets, positions, recordCount, hashes);
  }

  /** A count of things that take at least `bytesEach`. */
  private count(most: number, bytesEach: number): number {
    const count = this.view.getUint32(this.skip(4));
    if (count > most) throw malformed("counts more than a block has records");
    if (count * bytesEach > this.entry.length - this.at) throw malformed("is cut short");
    return count;
  }

  /** Gives the offset of what it skips. */
  private skip(length: number): number {
    if (length > this.entry.length - this.at) throw malformed("is cut short");
    this.at += length;
    return this.at - length;
  }

  private take(length: number): Bytes {
    return this.entry.subarray(this.skip(length), this.at);
  }
}

function malformed(complaint: string): Fault {
  return new Fault("malformed", `A log's entry ${complaint}.`);
}
