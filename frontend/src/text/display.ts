/**
 * How logged text is shown: as a C-like literal that the query language reads back.
 * The server sends it losslessly, with `\xNN` for an invalid byte and `\x5c` for a backslash
 * that would otherwise read as such an escape.
 */

export interface Piece {
  kind: "plain" | "escape" | "elision";
  text: string;
}

const SPECIAL =
  /\\x(?:5c|[89a-f][0-9a-f])|\\|(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Cn}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

const SHORT_ESCAPES = new Map([
  ["\\", "\\\\"],
  ["\\x5c", "\\\\"],
  ["\n", "\\n"],
  ["\t", "\\t"],
  ["\r", "\\r"],
]);

function escape(special: string): string {
  const short = SHORT_ESCAPES.get(special);
  if (short) return short;
  if (special.startsWith("\\")) return special;
  const hex = (special.codePointAt(0) ?? 0).toString(16);
  return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

export function pieces(logged: string): Piece[] {
  const result: Piece[] = [];
  let done = 0;
  for (const match of logged.matchAll(SPECIAL)) {
    if (match.index > done) result.push({ kind: "plain", text: logged.slice(done, match.index) });
    result.push({ kind: "escape", text: escape(match[0]) });
    done = match.index + match[0].length;
  }
  if (done < logged.length) result.push({ kind: "plain", text: logged.slice(done) });
  return result;
}

/** The displayed form as one string, for attributes and inputs. */
export function display(logged: string): string {
  return logged.replace(SPECIAL, escape);
}

const DISPLAY_ESCAPE =
  /\\(?:\\(?:x5c|x[89a-f][0-9a-f])?|[ntr]|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})/g;
const CONTROLS: Record<string, string> = { n: "\n", t: "\t", r: "\r" };

/** The inverse of `display`, for a name that was pasted into an input. */
export function fromDisplay(shown: string): string {
  return shown.replace(DISPLAY_ESCAPE, (found) => {
    const rest = found.slice(2);
    if (found.charAt(1) === "\\") return rest ? `\\x5c${rest}` : "\\";
    return CONTROLS[found.charAt(1)] ?? String.fromCodePoint(parseInt(rest, 16));
  });
}

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

/** The width of pieces in a monospaced font, in character cells. */
export function cells(shown: Piece[]): number {
  const text = shown.map((piece) => piece.text).join("");
  return Array.from(text).length + (text.match(WIDE)?.length ?? 0);
}

/** At most `limit` cells of the text. The middle goes, and no escape is cut in two. */
export function shortened(logged: string, limit: number): Piece[] {
  const whole = pieces(logged);
  if (cells(whole) <= limit) return whole;
  const units = whole.flatMap((piece) =>
    piece.kind === "plain" ? Array.from(piece.text, (text) => ({ ...piece, text })) : [piece],
  );
  const head = take(units, Math.floor((limit - 1) / 2));
  const tail = take(units.toReversed(), limit - 1 - cells(head)).toReversed();
  return [...head, { kind: "elision", text: "…" }, ...tail];
}

function take(units: Piece[], room: number): Piece[] {
  let used = 0;
  return units.slice(0, room).filter((unit) => (used += cells([unit])) <= room);
}
