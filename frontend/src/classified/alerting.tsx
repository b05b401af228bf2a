/** Alerts on escapes. They never look like a verdict on the evidence. */
import { useCallback, useState } from "react";
import { acknowledgeEscapes, getEscapeAlerts } from "../api/classified";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { attackLink, classificationLink } from "../routing/links";
import { amend, useParameters } from "../routing/location";
import { count, plural, toSecond } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { AcknowledgeAdvisories } from "../ui/advisories";
import { Badge, Notice } from "../ui/feedback";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { Doubt, ProofLink } from "./evidence";
import { ESCAPES } from "./model";
import "./classified.css";

type Alert = Schemas["EscapeAlert"];

const FIRST_ALERTS = 6;
const MOST_ALERTS = 200;

const askCount = (signal: AbortSignal) => getEscapeAlerts({ limit: 0 }, signal);
const useOpenCount = () => valueOf(useLive(askCount, 5))?.open ?? 0;

export function OpenEscapeCount() {
  const open = useOpenCount();
  if (open === 0) return null;
  return (
    <Badge tone="suspect">
      {count(open)} <span className="visually-hidden">open</span>
    </Badge>
  );
}

export function EscapeAlertsHint() {
  const open = useOpenCount();
  if (open === 0) return null;
  return (
    <Notice tone="suspect">
      <p>
        <Link className="inline-link" to="/classified">
          {plural(open, "escape alert")}
        </Link>
        : classified data went where it is not permitted. That says nothing against the evidence, so
        it is not listed here.
      </p>
    </Notice>
  );
}

export function EscapeAlerts({ classification }: { classification?: number }) {
  const acknowledged = useParameters().get("alerts") === "all";
  const [limit, setLimit] = useState(FIRST_ALERTS);
  const ask = useCallback(
    (signal: AbortSignal) => getEscapeAlerts({ classification, acknowledged, limit }, signal),
    [classification, acknowledged, limit],
  );
  const list = valueOf(useLive(ask, 3));
  const open = list?.alerts.filter(({ status }) => status === "open") ?? [];
  return (
    <Card
      title="Escape alerts"
      action={
        <div className="row">
          <label className="check muted">
            <input
              type="checkbox"
              checked={acknowledged}
              onChange={() => amend({ alerts: acknowledged ? null : "all" })}
            />
            Show acknowledged
          </label>
          {open.length > 1 && <Acknowledge alerts={open} label="Acknowledge these" />}
        </div>
      }
    >
      {list?.alerts.length === 0 && (
        <p className="card-body muted">
          None is open. One appears when the data reaches a socket or leaves its permitted folders.
        </p>
      )}
      <ul className="divided">
        {list?.alerts.map((alert) => (
          <AlertItem key={alert.id} alert={alert} isLinked={!classification} />
        ))}
      </ul>
      {list?.alerts.length === limit && (acknowledged || list.open > limit) && (
        <footer className="row muted">
          {count(limit)} are shown, and {count(list.open)} are open.
          {limit < MOST_ALERTS && (
            <button className="button compact" onClick={() => setLimit(MOST_ALERTS)}>
              Show more
            </button>
          )}
        </footer>
      )}
    </Card>
  );
}

function AlertItem({ alert, isLinked }: { alert: Alert; isLinked: boolean }) {
  const { name, tone } = ESCAPES[alert.kind];
  const [latest] = alert.escapes;
  const message = <Sentence text={alert.message} />;
  return (
    <li className="escape-alert">
      <Badge tone={alert.status === "open" ? tone : "neutral"}>{name}</Badge>
      <div className="stack tight">
        {isLinked ? <Link to={classificationLink(alert.classification)}>{message}</Link> : message}
        <details>
          <summary className="muted small">
            {plural(alert.count, "escape")} on <Logged variant="prose" text={alert.host} /> · raised{" "}
            <Ago at={alert.first_seen} />
            {alert.count > 1 && latest && (
              <>
                {" "}
                · latest to <Logged variant="prose" text={latest.destination} limit={60} />
              </>
            )}
          </summary>
          <Escapes alert={alert} />
        </details>
        {alert.acknowledged_by && (
          <p className="muted small">
            Acknowledged by <Logged variant="prose" text={alert.acknowledged_by} />:{" "}
            <Sentence text={alert.note ?? ""} />
          </p>
        )}
      </div>
      {alert.status === "open" && <Acknowledge alerts={[alert]} label="Acknowledge" />}
    </li>
  );
}

function Escapes({ alert }: { alert: Alert }) {
  const earlier = alert.count - alert.escapes.length;
  return (
    <ul className="escapes" aria-label="Escapes">
      {alert.escapes.map(({ destination, pid, time, action, program, certainty, event }) => (
        <li key={`${pid} ${destination}`} className="row">
          <time className="muted small">{toSecond(time)}</time>
          <Logged text={destination} limit={120} />
          <span className="muted small grow">
            {action} by <Logged variant="prose" text={program ?? "a process"} limit={40} />
            {pid && `, pid ${pid}`}
          </span>
          <Doubt certainty={certainty} />
          <ProofLink event={event} />
          {event && (
            <Link className="small" to={attackLink(event)}>
              Attack graph
            </Link>
          )}
        </li>
      ))}
      {earlier > 0 && <li className="muted small">and {count(earlier)} earlier</li>}
    </ul>
  );
}

function Acknowledge({ alerts, label }: { alerts: Alert[]; label: string }) {
  if (!useCan("investigate")) return null;
  return (
    <AcknowledgeAdvisories
      ids={alerts.map(({ id }) => id)}
      label={label}
      noun="escape alert"
      send={acknowledgeEscapes}
    >
      A new escape opens a new alert.
    </AcknowledgeAdvisories>
  );
}
