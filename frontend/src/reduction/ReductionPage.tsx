import { useCallback } from "react";
import {
  getDeviationAlerts,
  getDeviations,
  getReduction,
  getRollouts,
  getSets,
} from "../api/reduction";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { amend, chosen, useParameters } from "../routing/location";
import { Advice } from "../text/Advice";
import { count } from "../text/format";
import { Awaited, Notice, State } from "../ui/feedback";
import { ChoiceFilter } from "../ui/Filter";
import { Card, Facts } from "../ui/layout";
import { PageHeading } from "../ui/PageHeading";
import { Segmented } from "../ui/Segmented";
import { useCan } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { LearnButton, UploadButton } from "./adding";
import { DeviationAlerts } from "./alerting";
import { DeviationsCard } from "./DeviationsCard";
import { HostsTable } from "./Hosts";
import { percent, saved } from "./model";
import { SetsCard } from "./SetsCard";
import { TemplatesCard } from "./TemplatesCard";
import "./reduction.css";

const VIEWS = { overview: "Overview", hosts: "Hosts", sets: "Template sets" };
const RANGES = { "1h": "Hour", "24h": "Day", "168h": "Week", all: "All time" };
const REFRESH_SECONDS = 10;

const askAlerts = (signal: AbortSignal) => getDeviationAlerts({}, signal);

function options<Key extends string>(names: Record<Key, string>) {
  return (Object.keys(names) as Key[]).map((value) => ({ value, label: names[value] }));
}

export function ReductionPage() {
  useTitle("Reduction");
  const parameters = useParameters();
  const view = chosen(VIEWS, parameters.get("view")) ?? "overview";
  const range = chosen(RANGES, parameters.get("range")) ?? "all";
  const [host, seconds] = [parameters.get("host"), range === "all" ? null : parseInt(range) * 3600];
  const ask = useCallback(
    (signal: AbortSignal) =>
      Promise.all([
        getReduction({ host, seconds }, signal),
        getDeviations({ host, seconds }, signal),
      ]),
    [host, seconds],
  );
  const measured = useLive(ask, REFRESH_SECONDS);
  const rollouts = valueOf(useLive(getRollouts, 5))?.hosts ?? [];
  const sets = useLive(getSets, REFRESH_SECONDS);
  const alerts = valueOf(useLive(askAlerts, 5));
  const named = [...rollouts, ...(valueOf(measured)?.[0].hosts ?? []), ...(host ? [{ host }] : [])];
  const isAdmin = useCan("administer");
  const actions = (
    <>
      <UploadButton />
      <LearnButton />
    </>
  );
  return (
    <div className="page compact live reduction">
      <PageHeading title="Reduction" actions={isAdmin && actions}>
        Hosts fold each round of a periodic task into one record, and log anything else in full.
      </PageHeading>
      {alerts && <DeviationAlerts {...alerts} />}
      <div className="row">
        <Segmented
          label="View"
          value={view}
          options={options(VIEWS)}
          onChange={(to) => amend({ view: to }, { replace: false })}
        />
        <span className="grow" />
        {view !== "sets" && (
          <>
            <ChoiceFilter
              label="Host"
              parameter="host"
              resets="template"
              choices={[...new Set(named.map((it) => it.host))].sort()}
            />
            <Segmented
              label="Time"
              value={range}
              options={options(RANGES)}
              onChange={(to) => amend({ range: to })}
            />
          </>
        )}
      </div>
      {view === "sets" ? (
        <Awaited answer={sets}>{(list) => <SetsCard {...list} />}</Awaited>
      ) : (
        <Awaited answer={measured}>
          {([summary, deviations]) =>
            view === "hosts" ? (
              <Card
                title="Hosts"
                hint="What a host has loaded is read from the acts that it sealed."
              >
                <HostsTable
                  hosts={rollouts.filter((it) => !host || it.host === host)}
                  savings={summary.hosts}
                  empty="No host is enrolled, and no reduced log was imported."
                />
              </Card>
            ) : summary.templates.length === 0 && !host && !seconds ? (
              <Beginning hasSets={Boolean(valueOf(sets)?.sets.length)} />
            ) : (
              <Overview summary={summary} deviations={deviations} />
            )
          }
        </Awaited>
      )}
    </div>
  );
}

interface OverviewProps {
  summary: Schemas["ReductionSummary"];
  deviations: Schemas["DeviationList"];
}

function Overview({ summary: { total, templates, warnings }, deviations }: OverviewProps) {
  return (
    <>
      {[...new Set([...warnings, ...deviations.warnings])].map((warning) => (
        <Notice key={warning} tone="warning">
          <Advice text={warning} />
        </Notice>
      ))}
      <Facts
        as="figures"
        of={{
          "Events folded": count(total.events),
          "Into records": count(total.records),
          [total.is_estimate ? "Saved, an estimate" : "Saved"]: saved(
            total.bytes_saved,
            total.is_estimate,
          ),
          "Hit rate": percent(total.hit_rate),
          Deviations: count(total.deviations),
        }}
      />
      <DeviationsCard {...deviations} />
      <TemplatesCard templates={templates} />
    </>
  );
}

function Beginning({ hasSets }: { hasSets: boolean }) {
  return (
    <section className="card">
      <State icon="pulse" title="Nothing has been folded yet">
        <ol className="beginning">
          <li>
            <strong>Learn</strong> templates from a host’s history, or upload a file.
          </li>
          <li>
            <strong>Review</strong> them: each is a loop of reads and writes.
          </li>
          <li>
            <strong>Roll out</strong> the set. Savings and deviations then show here.
          </li>
        </ol>
        {hasSets && <Link to="/reduction?view=sets">Go on with a stored set</Link>}
        <p className="muted">
          <Advice text="An admin does that. Or import a log that `sealtrace templates try --reduced` wrote." />
        </p>
      </State>
    </section>
  );
}
