/** The order in which the audit pages list things: what most needs a look comes first. */
import { address } from "../api/address";
import type { AuditReport, Pair, Peer } from "../api/audits";

const URGENCY: Peer["status"][] = ["failing", "overdue", "waiting", "audited", "stopped", "left"];

const names = new Intl.Collator("en", { numeric: true });

export function byName(one: { name: string }, other: { name: string }): number {
  return names.compare(one.name, other.name);
}

export function byUrgency(one: Peer, other: Peer): number {
  return (
    URGENCY.indexOf(one.status) - URGENCY.indexOf(other.status) ||
    other.failed - one.failed ||
    byName(one, other)
  );
}

export function isTroubled({ status }: Peer): boolean {
  return status === "failing" || status === "overdue";
}

export interface NamedPair extends Pick<Pair, "passed" | "failed"> {
  auditor: Peer;
  audited: Peer;
}

/** With `log`, only those that it is a side of. */
export function namedPairs({ hosts, pairs }: AuditReport, log: string | null): NamedPair[] {
  const ranks = new Map(hosts.toSorted(byName).map((host, rank) => [host, rank]));
  const rank = (host: Peer) => ranks.get(host) ?? 0;
  return pairs
    .flatMap((pair) => {
      const [auditor, audited] = [hosts[pair.auditor], hosts[pair.audited]];
      if (!auditor || !audited || (log && log !== auditor.log && log !== audited.log)) return [];
      return { ...pair, auditor, audited };
    })
    .sort(
      (one, other) =>
        other.failed - one.failed ||
        rank(one.audited) - rank(other.audited) ||
        rank(one.auditor) - rank(other.auditor),
    );
}

export function resultsLink(audited?: string, auditor?: string, onlyFailed = false): string {
  return address("/audits/results", {
    host: audited,
    by: auditor,
    show: onlyFailed ? "failed" : null,
  });
}

export function replicasLink(log: string): string {
  return address("/audits/replicas", { host: log });
}

/** Never rounded to all or to none, unless it is. */
export function percent(share: number): string {
  if (share > 0 && share < 0.001) return "under 0.1%";
  if (share < 1 && share > 0.999) return "over 99.9%";
  return `${Number((share * 100).toFixed(1))}%`;
}
