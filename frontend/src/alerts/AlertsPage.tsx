import { useCallback, useState } from "react";
import { getAlerts } from "../api/alerts";
import type { Alert } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { EscapeAlertsHint } from "../classified/alerting";
import { MonitorAlertsHint } from "../monitors/alerting";
import { DeviationAlertsHint } from "../reduction/alerting";
import { Link } from "../routing/Link";
import { alertLink } from "../routing/links";
import { amend, chosen, useParameters } from "../routing/location";
import { Advice } from "../text/Advice";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { Ago } from "../text/times";
import { Awaited, State } from "../ui/feedback";
import { ChoiceFilter, LogFilter, TextFilter } from "../ui/Filter";
import { PageHeading } from "../ui/PageHeading";
import { Pager } from "../ui/Pager";
import { Segmented } from "../ui/Segmented";
import { useCan } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { AcknowledgeButton, AlertStatus, Subject } from "./parts";
import { VerdictBadge, VERDICTS } from "./verdicts";
import { Warnings } from "./Warnings";

const PAGE_SIZE = 100;
const STATUSES = { open: "Open", acknowledged: "Acknowledged", cleared: "Cleared", all: "All" };

export function AlertsPage() {
  useTitle("Alerts");
  const parameters = useParameters();
  const status = chosen(STATUSES, parameters.get("status")) ?? "open";
  const verdict = chosen(VERDICTS, parameters.get("verdict"));
  const [host, log] = [parameters.get("host"), parameters.get("log")];
  const offset = Math.max(parseInt(parameters.get("offset") ?? "") || 0, 0);
  const answer = useLive(
    useCallback(
      (signal: AbortSignal) =>
        getAlerts({ status, verdict, host, log, offset, limit: PAGE_SIZE, warnings: true }, signal),
      [status, verdict, host, log, offset],
    ),
  );
  const list = valueOf(answer);
  // As they were when ticked: one that has recurred since is no longer ticked.
  const [ticked, setTicked] = useState<Alert[]>([]);
  const picked = (list?.alerts ?? []).filter(
    (alert) =>
      alert.status === "open" &&
      ticked.some((it) => it.id === alert.id && it.count === alert.count),
  );
  const canPick = useCan("administer") && ["open", "all"].includes(status);
  const turnTo = (to: number) => () =>
    amend({ offset: to ? String(to) : null }, { replace: false });
  return (
    <div className="page compact live">
      <PageHeading title="Alerts">
        The worst come first. None is ever deleted; one clears by itself only if its cause proves
        harmless.
      </PageHeading>
      {list && <Warnings {...list} />}
      <DeviationAlertsHint />
      <EscapeAlertsHint />
      <MonitorAlertsHint />
      <section className="card">
        <div className="toolbar row">
          <Segmented
            label="Status"
            value={status}
            options={Object.entries(STATUSES).map(([value, label]) => ({ value, label }))}
            onChange={(value) => amend({ status: value, offset: null })}
          />
          <ChoiceFilter
            label="Verdict"
            parameter="verdict"
            resets="offset"
            choices={["tampered", "suspicious", "gaps"]}
          />
          <TextFilter label="Host’s whole name" parameter="host" resets="offset" />
          <LogFilter resets="offset" />
          <span className="grow" />
          {canPick && (
            <AcknowledgeButton alerts={picked}>
              Acknowledge{picked.length > 0 && ` ${count(picked.length)}`}…
            </AcknowledgeButton>
          )}
        </div>
        <Awaited answer={answer}>
          {({ alerts, total }) =>
            alerts.length > 0 ? (
              <>
                <AlertTable
                  alerts={alerts}
                  picked={picked}
                  onPick={canPick ? setTicked : undefined}
                />
                {total > alerts.length && (
                  <footer>
                    <Pager
                      offset={offset}
                      shown={alerts.length}
                      total={total}
                      onPrevious={offset ? turnTo(Math.max(offset - PAGE_SIZE, 0)) : undefined}
                      onNext={offset + PAGE_SIZE < total ? turnTo(offset + PAGE_SIZE) : undefined}
                    />
                  </footer>
                )}
              </>
            ) : status === "open" && !(verdict || host || log || offset) ? (
              <State icon="shieldCheck" tone="good" title="No alert is open">
                <p className="muted">A new one appears here as soon as it is raised.</p>
              </State>
            ) : (
              <State icon="search" tone="neutral" title="No alert matches">
                <Link to="/alerts">Show all open alerts</Link>
              </State>
            )
          }
        </Awaited>
      </section>
    </div>
  );
}

interface TableProps {
  alerts: Alert[];
  picked: Alert[];
  onPick?: (alerts: Alert[]) => void;
}

function AlertTable({ alerts, picked, onPick }: TableProps) {
  const open = alerts.filter(({ status }) => status === "open");
  function tickBox(label: string, these: Alert[]) {
    const rest = picked.filter((alert) => !these.includes(alert));
    const isTicked = rest.length + these.length === picked.length;
    return (
      these.length > 0 && (
        <input
          type="checkbox"
          aria-label={label}
          checked={isTicked}
          onChange={() => onPick?.(isTicked ? rest : [...rest, ...these])}
        />
      )
    );
  }
  return (
    <div className="table-frame">
      <table className="table listing alert-table" aria-label="Alerts">
        <thead>
          <tr>
            {onPick && <th className="tick">{tickBox("Select all that are open", open)}</th>}
            <th className="verdict">Verdict</th>
            <th className="subject">Host</th>
            <th>What happened</th>
            <th className="number when">Last seen</th>
            <th className="status">Status</th>
          </tr>
        </thead>
        <tbody>
          {alerts.map((alert) => (
            <tr key={alert.id}>
              {onPick && (
                <td>
                  {tickBox(
                    `Select alert ${alert.id}`,
                    open.filter((it) => it === alert),
                  )}
                </td>
              )}
              <td>
                <VerdictBadge verdict={alert.verdict} />
              </td>
              <td className="one-line">
                <Subject {...alert} />
              </td>
              <td>
                <Link className="alert-title" to={alertLink(alert.id)}>
                  <Logged variant="prose" text={alert.title} />
                </Link>
                {alert.count > 1 && <span className="muted"> · {count(alert.count)} times</span>}
                <p className="muted small one-line">
                  <Advice text={alert.message} />
                </p>
              </td>
              <td className="number muted">
                <Ago at={alert.last_seen} />
              </td>
              <td>
                <AlertStatus alert={alert} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
