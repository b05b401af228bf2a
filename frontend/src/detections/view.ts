/** What the URL says of the list of hits. */
import { useMemo } from "react";
import type { Parameters } from "../api/address";
import type { HitQuery } from "../api/detections";
import { amend, chosen, useParameters } from "../routing/location";
import { LEVEL_NAMES } from "./Level";
import { STATUS_NAMES } from "./Status";

export const GROUPINGS = { incident: "By incident", rule: "By rule", none: "By time" };

/** Polling makes the server run its rules at once, so it is not done often. */
export const POLL_SECONDS = 10;

/** The value of `open` that leaves every group shut. Without `open`, the first one shows. */
export const NONE_OPEN = "none";

export type Filters = Omit<HitQuery, "event" | "limit" | "offset">;

/** The same object for as long as the filters stay the same. */
export function useFilters(): Filters {
  const parameters = useParameters();
  const status = chosen({ ...STATUS_NAMES, all: "" }, parameters.get("status")) ?? "open";
  const level = chosen(LEVEL_NAMES, parameters.get("level"));
  const names = ["host", "tactic", "rule", "incident", "from", "to"];
  const [host, tactic, rule, incident, from, to] = names.map(
    (name) => parameters.get(name) ?? undefined,
  );
  return useMemo(
    () => ({ status, level, host, tactic, rule, incident, from, to }),
    [status, level, host, tactic, rule, incident, from, to],
  );
}

export function filterBy(changes: Parameters): void {
  amend({ ...changes, open: null, offset: null });
}

/** The filters that make incidents. The others only choose among them. */
export function scopeOf({ status, host, from, to }: Filters): Filters {
  return { status, host, from, to };
}

/** `credential-access` as ATT&CK writes it, near enough for a badge. */
export function tacticName(id: string): string {
  return id.charAt(0).toUpperCase() + id.slice(1).replaceAll("-", " ");
}
