/** Reduction's words and numbers, apart from any component. */
import type { Schemas } from "../api/types";
import { bytes } from "../text/format";

export type Reason = Schemas["DeviationGroup"]["reason"];
export type Rollout = Schemas["HostRollout"];
export type DiffLine = Schemas["DiffLine"];

export const REASONS: Record<Reason, { name: string; meaning: string; isRoutine?: boolean }> = {
  call: { name: "Other call", meaning: "It made a call that no template allows there." },
  unfinished: { name: "Unfinished", meaning: "It waited or ended before its template’s end." },
  object: { name: "Other object", meaning: "A descriptor now stands for another file or socket." },
  exit: { name: "Ended", meaning: "It only exited, as in a restart.", isRoutine: true },
  slow: { name: "Slow", meaning: "One round took longer than its limit.", isRoutine: true },
  late: { name: "Late", meaning: "One round began later than its limit.", isRoutine: true },
};
export const ALL_REASONS = Object.keys(REASONS) as Reason[];
export const USUAL_REASONS = ALL_REASONS.filter((reason) => !REASONS[reason].isRoutine);

/** Rounded down, so that only a perfect rate reads as 100%. */
export function percent(fraction: number | null): string {
  return fraction === null ? "–" : `${Math.floor(fraction * 1000 + 1e-9) / 10}%`;
}

export function saved(size: number | null, isEstimate = false): string {
  if (size === null) return "Unknown";
  return `${isEstimate ? "≈ " : ""}${size < 0 ? "−" : ""}${bytes(Math.abs(size))}`;
}

export function nanoseconds(length: number): string {
  const units = ["ns", "µs", "ms", "s"];
  const power = Math.min(Math.floor(Math.log10(Math.max(length, 1)) / 3), units.length - 1);
  return `${Number((length / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

const CONTEXT_LINES = 3;

/** The lines near a change or an end; each long stretch between them becomes its length. */
export function folded(lines: DiffLine[]): (DiffLine | number)[] {
  const isNear = (at: number) =>
    at === 0 ||
    at === lines.length - 1 ||
    lines
      .slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1)
      .some(({ change }) => change !== "same");
  const shown: (DiffLine | number)[] = [];
  let hidden: DiffLine[] = [];
  lines.forEach((line, at) => {
    if (!isNear(at)) return void hidden.push(line);
    shown.push(...(hidden.length > CONTEXT_LINES ? [hidden.length] : hidden), line);
    hidden = [];
  });
  return shown;
}

export function toggled<T>(items: T[], item: T): T[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}
