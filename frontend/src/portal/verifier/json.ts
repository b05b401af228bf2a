/**
 * JSON as an exhibit may write it. `JSON.parse` alone would take a name twice, `3.0` for 3, and any
 * number of values, and so could show what another verifier does not, or run out of memory.
 */
import { type Bytes, fromBase64, fromUtf8 } from "./bytes";
import { Fault, unknownVersion } from "./fault";

const MAX_NESTING = 64;
const MAX_VALUES = 2_000_000;

const SPACE = /[ \t\n\r]*/y;
const SCALAR = /null|true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const HALF_A_PAIR = /\p{Surrogate}/u;

/** `undefined` stands for a value that no listed member can have, such as `-1.5`. */
type Value = null | undefined | boolean | number | string | Value[] | Map<string, Value>;

/** How many more values may be read. Texts that are held at the same time share one. */
export class Budget {
  left = MAX_VALUES;
}

class Parser {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly source: string,
    private readonly budget: Budget,
  ) {}

  whole(): Value {
    const value = this.value(0);
    this.match(SPACE);
    if (this.at < this.text.length) throw this.broken();
    return value;
  }

  private value(depth: number): Value {
    if (--this.budget.left < 0) {
      const message = `${this.source} has more values than a browser checks: use sealtrace-verify.`;
      throw new Fault("over-limit", message);
    }
    if (this.take('"')) return this.string();
    if (this.take("[")) {
      const list: Value[] = [];
      this.each("]", depth, () => list.push(this.value(depth + 1)));
      return list;
    }
    if (this.take("{")) {
      const members = new Map<string, Value>();
      this.each("}", depth, () => {
        const name = this.take('"') ? this.string() : null;
        if (name === null || !this.take(":")) throw this.broken();
        if (members.has(name)) throw this.broken("an object has a name twice");
        members.set(name, this.value(depth + 1));
      });
      return members;
    }
    const scalar = this.match(SCALAR);
    if (scalar === "") throw this.broken();
    if (scalar === "null") return null;
    if (scalar === "true" || scalar === "false") return scalar === "true";
    return /^\d+$/.test(scalar) && Number.isSafeInteger(+scalar) ? +scalar : undefined;
  }

  private each(closer: string, depth: number, item: () => unknown): void {
    if (depth >= MAX_NESTING) {
      throw new Fault("over-limit", `${this.source} is nested more than ${MAX_NESTING} deep.`);
    }
    if (this.take(closer)) return;
    do item();
    while (this.take(","));
    if (!this.take(closer)) throw this.broken();
  }

  /** The opening quote has been taken. */
  private string(): string {
    const start = this.at - 1;
    while (this.at < this.text.length && this.text[this.at] !== '"') {
      this.at += this.text[this.at] === "\\" ? 2 : 1;
    }
    let string;
    try {
      string = JSON.parse(this.text.slice(start, ++this.at)) as string;
    } catch {
      throw this.broken();
    }
    if (HALF_A_PAIR.test(string)) throw this.broken("it has half a surrogate pair");
    return string;
  }

  private take(character: string): boolean {
    if (this.text.charCodeAt(this.at) <= 0x20) this.match(SPACE);
    if (this.text[this.at] !== character) return false;
    this.at++;
    return true;
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    return found;
  }

  private broken(cause = `it breaks off at character ${this.at}`): Fault {
    return new Fault("malformed", `${this.source} is not sound JSON: ${cause}.`);
  }
}

/** A value that knows where it stands, so that one of the wrong type names itself. */
export class Json {
  private constructor(
    private readonly value: Value,
    private readonly source: string,
    private readonly path: string,
  ) {}

  static parse(bytes: Bytes, source: string, budget = new Budget()): Json {
    const text = fromUtf8(bytes);
    if (text === null) throw new Fault("malformed", `${source} is not UTF-8 text.`);
    return new Json(new Parser(text, source, budget).whole(), source, "");
  }

  malformed(complaint: string): Fault {
    const subject = this.path ? `In ${this.source}, ${this.path.slice(1)}` : this.source;
    return new Fault("malformed", `${subject} ${complaint}.`);
  }

  object(): this {
    if (!(this.value instanceof Map)) throw this.malformed("is not an object");
    return this;
  }

  get(name: string): Json {
    const members = this.object().value as Map<string, Value>;
    return new Json(members.get(name), this.source, `${this.path}.${name}`);
  }

  /** For a member that may be left out. */
  optional<T>(name: string, read: (value: Json) => T): T | null {
    const members = this.object().value as Map<string, Value>;
    return members.has(name) ? read(this.get(name)) : null;
  }

  /** Reads a list. `most` is a limit of the format. */
  list<T>(read: (item: Json) => T, most = Infinity): T[] {
    if (!Array.isArray(this.value)) throw this.malformed("is not a list");
    if (this.value.length > most) throw this.overLimit(`has more than ${most} items`);
    return this.value.map((item, at) => read(new Json(item, this.source, `${this.path}[${at}]`)));
  }

  orNull<T>(read: (value: Json) => T): T | null {
    return this.value === null ? null : read(this);
  }

  integer(most = Infinity): number {
    if (typeof this.value !== "number") throw this.malformed("is not a whole number below 2^53");
    if (this.value > most) throw this.malformed(`is above ${most}`);
    return this.value;
  }

  text(): string {
    if (typeof this.value !== "string") throw this.malformed("is not text");
    return this.value;
  }

  truth(): boolean {
    if (typeof this.value !== "boolean") throw this.malformed("is neither true nor false");
    return this.value;
  }

  /** 32 bytes in hex. */
  id(): string {
    if (!/^[0-9a-f]{64}$/.test(this.text())) throw this.malformed("is not 32 bytes in hex");
    return this.text();
  }

  base64(most = Infinity): Bytes {
    const bytes = fromBase64(this.text());
    if (!bytes) throw this.malformed("is not base64");
    if (bytes.length > most) throw this.overLimit(`has more than ${most} bytes`);
    return bytes;
  }

  /** The object's `version` must be the one that this verifier reads. */
  checkVersion(): void {
    const version = this.get("version").integer();
    if (version !== 1) throw unknownVersion(this.source, version);
  }

  private overLimit(complaint: string): Fault {
    return new Fault("over-limit", this.malformed(complaint).message);
  }
}
