import type { Span } from "../../api/types";
import { brief, span as timeSpan } from "../../text/format";

export const SPAN_STATES: Record<Span["state"], { name: string; meaning: string }> = {
  verified: { name: "Verified", meaning: "Signed blocks account for this time." },
  stopped: { name: "Stopped", meaning: "The agent was stopped cleanly, or had not yet started." },
  pruned: { name: "Pruned", meaning: "Retention deleted these blocks, as the ledger records." },
  missing: { name: "Missing", meaning: "No block accounts for this time, or events were lost." },
  suspicious: { name: "Suspicious", meaning: "Something here needs explaining." },
  tampered: {
    name: "Tampered",
    meaning: "The evidence was changed, or a block was forged.",
  },
};

export function whenOf({ start, end }: Span): string {
  const seconds = (Date.parse(end) - Date.parse(start)) / 1000;
  return timeSpan(start, end) + (seconds >= 1 ? ` (${brief(Math.round(seconds))})` : "");
}

/** A strip in words, for those who cannot see it. */
export function summary(spans: Span[]): string {
  const counts = Object.keys(SPAN_STATES).flatMap((state) => {
    const { length } = spans.filter((span) => span.state === state);
    return length ? [`${length} ${state}`] : [];
  });
  return `Spans: ${counts.join(", ") || "none"}`;
}
