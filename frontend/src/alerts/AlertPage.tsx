import { useCallback } from "react";
import { getAlert } from "../api/alerts";
import { getHost, getTimelines } from "../api/fleet";
import type { AlertDetail } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { useLive, valueOf } from "../api/useLive";
import type { Period } from "../fleet/strip/geometry";
import { showing } from "../fleet/strip/range";
import { StripCard } from "../fleet/strip/StripCard";
import { Link } from "../routing/Link";
import { hostEventsLink, hostLink } from "../routing/links";
import { Advice } from "../text/Advice";
import { fromDisplay } from "../text/display";
import { blockSpan } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago, Moment } from "../text/times";
import { Awaited, Notice } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { Facts } from "../ui/layout";
import { PageHeading } from "../ui/PageHeading";
import { useCan } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { DeliveryCard, HistoryCard, OccurrencesCard } from "./alertCards";
import { AcknowledgeButton, AlertStatus, Subject } from "./parts";
import { VerdictBadge, VERDICTS } from "./verdicts";
import "./alerts.css";

export function AlertPage({ id }: { id: number }) {
  const answer = useLive(useCallback((signal: AbortSignal) => getAlert(id, signal), [id]));
  return (
    <div className="page compact live">
      <Awaited answer={answer}>{(alert) => <Contents alert={alert} />}</Awaited>
    </div>
  );
}

function Contents({ alert }: { alert: AlertDetail }) {
  const { id, title, verdict, log, acknowledged_at: acknowledgedAt } = alert;
  useTitle(`Alert ${id}: ${title}`);
  const period = usePeriod(alert);
  const canAcknowledge = useCan("administer") && alert.status === "open";
  return (
    <>
      <PageHeading
        title={<Logged variant="prose" text={title} />}
        parent={{ name: "Alerts", to: "/alerts" }}
        actions={
          canAcknowledge && <AcknowledgeButton alerts={[alert]}>Acknowledge…</AcknowledgeButton>
        }
      >
        <VerdictBadge verdict={verdict} />
        <AlertStatus alert={alert} />
        <span>
          <Subject {...alert} /> · alert {id}, raised <Ago at={alert.first_seen} />
        </span>
      </PageHeading>
      {acknowledgedAt && (
        <Notice tone="neutral">
          <p>
            Acknowledged by <Logged variant="prose" text={alert.acknowledged_by ?? ""} /> at{" "}
            <Moment at={acknowledgedAt} />: <Sentence text={alert.reason ?? ""} />
          </p>
        </Notice>
      )}
      {alert.ended_at && (
        <Notice tone={alert.status === "cleared" ? "good" : "neutral"}>
          <p>
            {alert.status === "cleared" ? "It proved harmless" : "It ended"} at{" "}
            <Moment at={alert.ended_at} />.{" "}
            <Advice text={alert.occurrences[0]?.explanation ?? " "} />
          </p>
        </Notice>
      )}
      <Account alert={alert} isOfHost={Boolean(period)} />
      {log && period && <StripCard log={log} usual={showing(period)} />}
      <div className="columns">
        <div>
          <HistoryCard alert={alert} />
          {alert.count > 1 && <OccurrencesCard alert={alert} />}
        </div>
        <div>
          <DeliveryCard alert={alert} />
        </div>
      </div>
    </>
  );
}

/**
 * From the alert's first span, which can lie long before it was raised, to its last sighting.
 * There is none for the server itself or for an import, which have no strip.
 */
function usePeriod({ id, log, first_seen, last_seen }: AlertDetail): Period | undefined {
  const ask = useCallback(
    async (signal: AbortSignal) => {
      if (!log) return undefined;
      const { enrolled_at } = await getHost(log, signal);
      const { timelines } = await getTimelines({ log, from: enrolled_at }, signal);
      const own = timelines[0]?.spans.filter(({ alerts }) => alerts.includes(id)) ?? [];
      return [first_seen, ...own.map(({ start }) => start)].sort()[0];
    },
    [id, log, first_seen],
  );
  const start = valueOf(useAnswer(ask));
  return start ? { start, end: last_seen } : undefined;
}

function Account({ alert, isOfHost }: { alert: AlertDetail; isOfHost: boolean }) {
  const { verdict, host, log, blocks, after, before } = alert;
  const isAdmin = useCan("administer");
  return (
    <div className="card account" data-tone={VERDICTS[verdict].tone}>
      <section className="stack" aria-label="What happened">
        <h2>What happened</h2>
        <Advice text={alert.message} />
        <Facts
          of={{
            Blocks: blocks && blockSpan(blocks),
            From: after && <Moment at={after} />,
            Until: before && <Moment at={before} />,
          }}
        />
      </section>
      <section className="stack" aria-label="What is still provable">
        <h2>What is still provable</h2>
        <Advice text={alert.still_provable} />
        {host && (
          <Link className="row" to={hostEventsLink(fromDisplay(host), ...leadUp(alert))}>
            <Icon name="search" />
            The host’s events around then
          </Link>
        )}
      </section>
      <section className="stack" aria-label="What to do">
        <h2>What to do</h2>
        <Advice text={alert.remedy} />
        {isAdmin && isOfHost && log && (
          <Link className="row" to={hostLink(log)}>
            <Icon name="hosts" />
            Challenge, retire or revoke the host
          </Link>
        )}
      </section>
    </div>
  );
}

const LEAD_UP_MILLISECONDS = 10 * 60_000;

/** An intruder's own events come before the time that the alert affects. */
function leadUp({ after, before, first_seen, last_seen }: AlertDetail): [string, string] {
  // A sealer's clock may claim a time that no calendar holds.
  const claimed = [after, before].map((time) => Date.parse(time ?? "")).filter(Number.isFinite);
  const times =
    before && claimed.length
      ? claimed
      : [...claimed, Date.parse(first_seen), Date.parse(last_seen)];
  const at = (time: number) => new Date(time).toISOString();
  return [
    at(Math.min(...times) - LEAD_UP_MILLISECONDS),
    at(Math.max(...times) + LEAD_UP_MILLISECONDS),
  ];
}
