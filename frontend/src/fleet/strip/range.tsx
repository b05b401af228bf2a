/** The time that strips show: the last so long, or a fixed period. It lives in the URL. */
import { useCallback } from "react";
import { getTimelines } from "../../api/fleet";
import { serverNow } from "../../api/serverClock";
import { useLive } from "../../api/useLive";
import { amend, chosen, useParameters } from "../../routing/location";
import { Segmented } from "../../ui/Segmented";
import { around, type Period } from "./geometry";

const MINUTES = { "10m": 10, "1h": 60, "6h": 360, "24h": 1440, "7d": 10_080, "30d": 43_200 };

export type Range = keyof typeof MINUTES;

const RANGES = Object.keys(MINUTES) as Range[];

/** The shortest range that reaches back to a time, up to `longest`. */
export function reaching(time: string, longest: Range): Range {
  const minutes = (serverNow() - Date.parse(time)) / 60_000;
  return RANGES.find((range) => range === longest || MINUTES[range] > minutes) ?? longest;
}

/** The usual view of a period: up to now if that is near enough, or else just around it. */
export function showing(period: Period): Range | Period {
  const isRecent = serverNow() - Date.parse(period.start) < MINUTES["7d"] * 60_000;
  return isRecent ? reaching(period.start, "7d") : around(period);
}

export function useTimelines(usual: Range | Period, log?: string) {
  const parameters = useParameters();
  const [start, end] = [parameters.get("from"), parameters.get("to")];
  const view = start && end ? { start, end } : (chosen(MINUTES, parameters.get("range")) ?? usual);
  const range = typeof view === "string" ? view : undefined;
  const { start: from, end: to }: Partial<Period> = typeof view === "string" ? {} : view;
  const ask = useCallback(
    (signal: AbortSignal) => {
      const start = range && new Date(serverNow() - MINUTES[range] * 60_000).toISOString();
      return getTimelines(start ? { from: start, log } : { from, to, log }, signal);
    },
    [range, from, to, log],
  );
  return { range, answer: useLive(ask, log ? 2 : 5) };
}

export function RangeChoice({ range }: { range: Range | undefined }) {
  return (
    <Segmented<string>
      compact
      label="Time shown"
      value={range ?? ""}
      options={RANGES.map((value) => ({ value, label: value }))}
      onChange={(value) => amend({ range: value, from: null, to: null })}
    />
  );
}
