import { useCallback } from "react";
import { getMonitors } from "../api/monitors";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { amend, chosen, useParameters } from "../routing/location";
import { count, plural } from "../text/format";
import { Awaited, State } from "../ui/feedback";
import { LogFilter, TextFilter } from "../ui/Filter";
import { Facts } from "../ui/layout";
import { PageHeading } from "../ui/PageHeading";
import { Pager } from "../ui/Pager";
import { Segmented } from "../ui/Segmented";
import { useTitle } from "../ui/useTitle";
import { MonitorAlerts } from "./alerting";
import { MonitorTable } from "./MonitorTable";
import { MutesCard } from "./muting";

const PAGE_SIZE = 100;
const STATES = { current: "Current", losing: "Losing events", ended: "Ended", all: "All" };

export function MonitorsPage() {
  useTitle("Monitors");
  const parameters = useParameters();
  const state = chosen(STATES, parameters.get("state")) ?? "current";
  const [text, owner, log] = ["text", "owner", "log"].map((name) => parameters.get(name));
  const offset = Math.max(parseInt(parameters.get("offset") ?? "") || 0, 0);
  const answer = useLive(
    useCallback(
      (signal: AbortSignal) =>
        getMonitors({ state, text, owner, log, offset, limit: PAGE_SIZE }, signal),
      [state, text, owner, log, offset],
    ),
    3,
  );
  const list = valueOf(answer);
  const turnTo = (to: number) => () =>
    amend({ offset: to ? String(to) : null }, { replace: false });
  const isNarrowed = Boolean(text ?? owner ?? log) || offset > 0 || state === "losing";
  return (
    <div className="page wide live">
      <PageHeading title="Monitors">
        What root and other users watch on the hosts. A user’s monitor sees only what that user may.
      </PageHeading>
      <Totals of={list?.totals} />
      <MonitorAlerts log={log} />
      <section className="card" aria-label="Monitors">
        <div className="toolbar row">
          <Segmented
            label="State"
            value={state}
            options={Object.entries(STATES).map(([value, label]) => ({ value, label }))}
            onChange={(value) => amend({ state: value, offset: null })}
          />
          <TextFilter label="Host, name or path" parameter="text" resets="offset" />
          <TextFilter label="Owner or uid" parameter="owner" resets="offset" />
          <LogFilter resets="offset" />
          <span className="grow" />
          {list && (list.total > PAGE_SIZE || offset > 0) && (
            <Pager
              offset={offset}
              shown={list.monitors.length}
              total={list.total}
              onPrevious={offset > 0 ? turnTo(Math.max(offset - PAGE_SIZE, 0)) : undefined}
              onNext={offset + PAGE_SIZE < list.total ? turnTo(offset + PAGE_SIZE) : undefined}
            />
          )}
        </div>
        <Awaited answer={answer}>
          {(found) =>
            found.monitors.length > 0 ? (
              <MonitorTable {...found} />
            ) : isNarrowed ? (
              <State icon="search" tone="neutral" title="No monitor matches" />
            ) : (
              <NoMonitors
                title={state === "ended" ? "No monitor has ended" : "No monitor is running"}
              />
            )
          }
        </Awaited>
      </section>
      <MutesCard />
    </div>
  );
}

/** It keeps its place while a new filter loads. */
function Totals({ of }: { of?: Schemas["MonitorTotals"] }) {
  return (
    <Facts
      as="figures"
      of={{
        Current: of ? count(of.monitors) : "…",
        On: of ? plural(of.hosts, "host") : "…",
        "Of users other than root": of ? count(of.of_users) : "…",
        "Losing events": of ? count(of.losing) : "…",
      }}
    />
  );
}

function NoMonitors({ title }: { title: string }) {
  return (
    <State icon="pulse" title={title}>
      <p className="muted">
        Once a host’s agent has <code className="inline-code">monitors = true</code>, its users can
        start one:
      </p>
      <code className="inline-code">sealtrace-agent monitor --file ~/.gnupg --alert</code>
    </State>
  );
}
