import { address } from "../api/address";
import type { Direction } from "../api/types";
import { clause } from "../text/query";

export const ORIGIN_KINDS = ["file", "pid", "socket", "event", "node"] as const;
export type OriginKind = (typeof ORIGIN_KINDS)[number];

export function traceLink(
  direction: Direction,
  kind: OriginKind,
  value: string,
  host?: string | null,
): string {
  return address("/trace", { direction, [kind]: value, host });
}

export function attackLink(event: string): string {
  return address("/trace", { direction: "both", event });
}

export function diffusionLink(path: string, host?: string | null, view = "ever"): string {
  return address("/diffusion", { path, view, host });
}

export function searchLink(query: string): string {
  return address("/search", { query });
}

export function importLink(id: string): string {
  return `/imports/${encodeURIComponent(id)}`;
}

export function hostLink(log: string): string {
  return `/fleet/${encodeURIComponent(log)}`;
}

export function alertLink(id: number): string {
  return `/alerts/${id}`;
}

export function hostEventsLink(host: string, from?: string, to?: string): string {
  return address("/search", { query: clause("host.name", host), from, to });
}

export function eventLink(id: string): string {
  return address("/search", { query: clause("event.id", id), event: id });
}

/** The detections page, with a hit beside its incident. */
export function hitLink(rule: string, event: string, status?: string): string {
  return address("/detections", {
    incident: event,
    event,
    hit: rule,
    status: status === "open" ? null : status,
  });
}

export function ruleLink(rule: string): string {
  return address("/detections/rules", { rule });
}

export function setLink(id: number): string {
  return `/reduction/sets/${id}`;
}

export function deviationLink(id: string): string {
  return `/reduction/deviations/${encodeURIComponent(id)}`;
}

export function monitorsLink(log: string, state?: string): string {
  return address("/monitors", { log, state });
}

export function caseLink(id: number): string {
  return `/cases/${id}`;
}

export function classificationLink(id: number): string {
  return `/classified/${id}`;
}

export function sessionLink(id: string): string {
  return address("/sessions", { session: id });
}

export function exhibitLink(entry: number): string {
  return `/exhibits/${entry}`;
}
