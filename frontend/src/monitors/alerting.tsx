/** Alerts on monitors' hits. They never look like a verdict on the evidence. */
import { useCallback, useState } from "react";
import { acknowledgeHits, getMonitorAlerts } from "../api/monitors";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { eventLink, monitorsLink, searchLink } from "../routing/links";
import { amend, useParameters } from "../routing/location";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { AcknowledgeAdvisories } from "../ui/advisories";
import { Notice } from "../ui/feedback";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";
import { MuteButton } from "./muting";
import { Owner } from "./Owner";
import "./monitors.css";

type Alert = Schemas["MonitorAlert"];

const FIRST_ALERTS = 5;
const MOST_ALERTS = 1000;

const askCount = (signal: AbortSignal) => getMonitorAlerts({ limit: 0 }, signal);
export const useOpenMonitorAlerts = () => valueOf(useLive(askCount, 5))?.open ?? 0;

export function MonitorAlertsHint() {
  const open = useOpenMonitorAlerts();
  if (open === 0) return null;
  return (
    <Notice tone="accent">
      <p>
        <Link className="inline-link" to="/monitors">
          {plural(open, "monitor alert")}
        </Link>
        : a monitor saw what it watches for. That says nothing against the evidence, so it is not
        listed here.
      </p>
    </Notice>
  );
}

export function MonitorAlerts({ log }: { log?: string | null }) {
  const acknowledged = useParameters().get("alerts") === "all";
  const [limit, setLimit] = useState(FIRST_ALERTS);
  const ask = useCallback(
    (signal: AbortSignal) => getMonitorAlerts({ log, acknowledged, limit }, signal),
    [log, acknowledged, limit],
  );
  const list = valueOf(useLive(ask, 3));
  const open = list?.alerts.filter(({ status }) => status === "open") ?? [];
  return (
    <Card
      title="Monitor alerts"
      hint="Root’s come first. All of another user’s monitors on a host share one."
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
      {list && (
        <Table
          label="Monitor alerts"
          columns={["Host", "Owner", "Latest hit", "Hits", "Last", ""]}
          empty="None is open. A monitor that was started with --alert raises one when it is hit."
        >
          {list.alerts.map((alert) => (
            <AlertRow key={alert.id} alert={alert} />
          ))}
        </Table>
      )}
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

function AlertRow({ alert }: { alert: Alert }) {
  return (
    <tr>
      <td className="unbroken">
        <Link to={monitorsLink(alert.log, "all")}>
          <Logged variant="prose" text={alert.host} limit={30} />
        </Link>
      </td>
      <td className="unbroken">
        <Owner {...alert} />
      </td>
      <td className="latest-hit">
        <Link to={eventLink(alert.event)}>
          <Sentence text={alert.message} />
        </Link>
        {alert.acknowledged_by && (
          <p className="muted small">
            Acknowledged by <Logged variant="prose" text={alert.acknowledged_by} />:{" "}
            <Sentence text={alert.note ?? ""} />
          </p>
        )}
      </td>
      <td>
        <Link to={searchLink(alert.query)} title="Show these hits">
          {count(alert.count)}
        </Link>
      </td>
      <td className="unbroken">
        <Ago at={alert.last_seen} />
      </td>
      <td className="actions">
        <div className="row">
          {alert.owner !== 0 && <MuteButton {...alert} />}
          {alert.status === "open" && <Acknowledge alerts={[alert]} label="Acknowledge" />}
        </div>
      </td>
    </tr>
  );
}

function Acknowledge({ alerts, label }: { alerts: Alert[]; label: string }) {
  if (!useCan("investigate")) return null;
  const ids = alerts.map(({ id }) => id);
  return (
    <AcknowledgeAdvisories ids={ids} label={label} noun="monitor alert" send={acknowledgeHits}>
      The next hit opens a new alert.
    </AcknowledgeAdvisories>
  );
}
