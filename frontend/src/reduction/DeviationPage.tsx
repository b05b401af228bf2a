import { useCallback } from "react";
import { address } from "../api/address";
import { getDeviation, getDeviationAlerts } from "../api/reduction";
import type { Schemas } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { useLive, valueOf } from "../api/useLive";
import { TraceActions } from "../events/TraceActions";
import { Link } from "../routing/Link";
import { searchLink } from "../routing/links";
import { amend, useParameters } from "../routing/location";
import { display } from "../text/display";
import { plural, span, moment, timestamp } from "../text/format";
import { clause } from "../text/query";
import { Sentence } from "../text/Sentence";
import { Awaited, Notice } from "../ui/feedback";
import { Card, Facts } from "../ui/layout";
import { PageHeading } from "../ui/PageHeading";
import { useTitle } from "../ui/useTitle";
import { DeviationAlerts } from "./alerting";
import { HostNames, ReasonBadge } from "./DeviationsCard";
import { Diff } from "./Diff";
import { Meter } from "./Meter";
import { nanoseconds } from "./model";
import { Task } from "./Steps";

const askAlerts = (signal: AbortSignal) => getDeviationAlerts({ acknowledged: true }, signal);

export function DeviationPage({ id }: { id: string }) {
  useTitle("Deviation");
  const event = useParameters().get("event");
  const answer = useAnswer(
    useCallback((signal: AbortSignal) => getDeviation(id, event, signal), [id, event]),
  );
  return (
    <div className="page compact reduction">
      <Awaited answer={answer}>{(group) => <Contents group={group} />}</Awaited>
    </div>
  );
}

function Contents({ group }: { group: Schemas["DeviationDetail"] }) {
  const { diff, template, reason } = group;
  const live = valueOf(useLive(askAlerts, 10))?.alerts.filter((it) => it.group === group.id);
  const alike = clause("sealtrace.deviation.template", template);
  const firstAdded = diff?.lines.find(({ change }) => change === "added")?.made?.event;
  return (
    <>
      <PageHeading
        title={<Sentence text={group.summary} />}
        parent={{ name: "Reduction", to: "/reduction" }}
        actions={
          diff && <TraceActions kind="event" value={firstAdded ?? diff.event} host={diff.host} />
        }
      >
        <ReasonBadge reason={reason} />
        <Task program={group.program} />
        <span>
          {plural(group.count, "time")} on <HostNames hosts={group.hosts} />,{" "}
          {span(group.first, group.last)}
        </span>
      </PageHeading>
      <DeviationAlerts alerts={live?.length ? live : group.alerts} />
      {group.deliveries.map(({ channel, error }) =>
        error ? (
          <Notice key={channel} tone="warning">
            <Sentence text={`Not delivered to ${channel}: ${error}`} />
          </Notice>
        ) : null,
      )}
      {diff?.overrun && <Overrun {...diff.overrun} />}
      <Card
        title="Template against calls made"
        hint={
          diff &&
          `Process ${diff.pid}${diff.tid === null ? "" : `, thread ${diff.tid}`}. Nothing of this round was folded.`
        }
        action={
          <select
            className="input"
            aria-label="Example"
            value={diff?.event}
            onChange={({ target }) => amend({ event: target.value })}
          >
            {group.examples.map(({ event, host, time }) => (
              <option key={event} value={event}>
                {display(host)}, {moment(time, timestamp)}
              </option>
            ))}
          </select>
        }
      >
        {diff ? (
          <Diff diff={diff} />
        ) : (
          <p className="card-body muted">Its events are no longer in the index.</p>
        )}
      </Card>
      <div className="row further">
        <Link to={address("/reduction", { template })}>The template</Link>
        <Link to={searchLink(alike)}>Search all its deviations</Link>
      </div>
    </>
  );
}

function Overrun({
  limit_ns: limit,
  measured_ns: measured,
  at_least,
  resolution_ns,
}: Schemas["Overrun"]) {
  return (
    <Facts
      as="figures"
      of={{
        Limit: limit === null ? "None" : nanoseconds(limit),
        Measured:
          measured === null ? (
            "Not in the log"
          ) : (
            <>
              {at_least && "≥ "}
              {nanoseconds(measured)}{" "}
              <Meter value={measured} mark={limit} most={Math.max(measured, limit ?? 0, 1)} />
            </>
          ),
        "The log’s times are good to": nanoseconds(resolution_ns),
      }}
    />
  );
}
