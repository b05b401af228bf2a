import { address } from "../api/address";
import type { Criteria } from "../api/search";
import type { SweepFinding } from "../api/sweeps";
import { narrowed } from "../search/filters/filters";

/** Well within what a query and a URL may hold. */
const MAX_QUERY_CHARACTERS = 4000;

export const KIND_NAMES: Record<SweepFinding["kind"], string> = {
  ip: "Address",
  network: "Network",
  socket: "Address and port",
  domain: "Domain",
  url: "URL",
  email: "E-mail",
  path: "Path",
  name: "Name",
  hash: "Hash",
};

/** Those that were seen, as they first appeared; then those left open; then the rest. */
export function ranked(findings: SweepFinding[]): SweepFinding[] {
  const rank = { seen: 0, "cannot-tell": 1, "not-seen": 2 };
  return [...findings].sort(
    (one, other) =>
      rank[one.outcome] - rank[other.outcome] || (one.first ?? "").localeCompare(other.first ?? ""),
  );
}

export function eventsLink(query: string, { from, to }: Criteria, ...more: string[]): string {
  return address("/search", { query: narrowed(query, more), from, to });
}

/** One query for all that was seen, if that is short enough. */
export function jointQuery(findings: SweepFinding[]): string | undefined {
  const seen = findings.filter(({ outcome }) => outcome === "seen");
  const query = seen.map((each) => each.query).join(" or ");
  return seen.length > 1 && query.length <= MAX_QUERY_CHARACTERS ? query : undefined;
}
