import { memo, type ReactNode } from "react";
import { VerdictBadge } from "../alerts/verdicts";
import { address } from "../api/address";
import type { CoreRun } from "../api/attestation";
import type { Host, Schemas } from "../api/types";
import { Level } from "../attestation/parts";
import { Link } from "../routing/Link";
import { hostLink } from "../routing/links";
import { amend } from "../routing/location";
import { display } from "../text/display";
import { brief, bytes, count } from "../text/format";
import { Logged } from "../text/Logged";
import { Ago } from "../text/times";
import { Icon } from "../ui/Icon";
import type { Order } from "./model";
import { clockOffset, Status } from "./status";
import { Axis, Strip } from "./strip/Strip";

/** Strips change less often than the figures beside them. */
const RowStrip = memo(Strip);

interface Props {
  hosts: Host[];
  now: number;
  timelines: Schemas["Timelines"] | undefined;
  warnings: Schemas["HealthWarning"][];
  /** Each log's newest run of a trusted core. */
  runs: Map<string, CoreRun | null>;
  /** Names that more than one enrolment has. */
  shared: Set<string>;
  order: Order;
  reversed: boolean;
}

export function HostTable(props: Props) {
  const { hosts, now, timelines, warnings, runs, shared, order, reversed } = props;
  const spans = new Map(timelines?.timelines.map(({ log, spans }) => [log, spans]));
  const warned = new Set(warnings.map(({ log, kind }) => `${log ?? ""} ${kind}`));
  function heading(key: Order, name: string, hint: string, isFigure = false) {
    const isCurrent = key === order;
    const rises = ["name", "assurance"].includes(key) !== reversed;
    return (
      <th
        className={`by-${key}${isFigure ? " number" : ""}`}
        aria-sort={isCurrent ? (rises ? "ascending" : "descending") : undefined}
      >
        <button
          title={hint}
          onClick={() => amend({ sort: key, reversed: isCurrent && !reversed ? "yes" : null })}
        >
          {name}
          {isCurrent && <span aria-hidden>{rises ? " ↑" : " ↓"}</span>}
        </button>
      </th>
    );
  }
  return (
    <table className="table host-table" aria-label="Hosts">
      <thead>
        <tr>
          {heading("name", "Host", "The name that it enrolled with")}
          {heading("status", "Status", "Whether its blocks are arriving")}
          {heading("verdict", "Verdict", "The worst of its open alerts")}
          <th aria-label="What its log proves over time">
            {timelines && <Axis period={timelines} about={4} />}
          </th>
          {heading("block", "Last block", "When its newest block arrived", true)}
          {heading("lag", "Lag", "How long its newest block took to arrive", true)}
          {heading("spool", "Spool", "What it has sealed, but not yet delivered", true)}
          {heading("rate", "Events/s", "Events a second, of late", true)}
          {heading("clock", "Clock", "How far its clock is ahead of the server’s", true)}
          {heading("assurance", "Assurance", "What is proved about where it keeps its key")}
        </tr>
      </thead>
      <tbody>
        {hosts.map((host) => {
          const { log, name, lag_seconds: lag, spool_bytes: spool } = host;
          const [strip, offset] = [spans.get(log), host.clock_offset_seconds];
          return (
            <tr key={log}>
              <td>
                <Link to={hostLink(log)} title={display(name)}>
                  <Logged variant="prose" text={name} limit={shared.has(name) ? 15 : 22} />
                </Link>
                {shared.has(name) && <span className="muted small"> {log.slice(0, 6)}</span>}
                {host.rules?.guest && (
                  <div className="muted small" title="Observed from outside, by its hypervisor">
                    from outside, by{" "}
                    <Logged variant="prose" text={host.rules.guest.hypervisor} limit={12} />
                  </div>
                )}
              </td>
              <td>
                <Status of={host.status} />
              </td>
              <td>
                {host.open_alerts > 0 ? (
                  <Link className="plain-link" to={address("/alerts", { log })}>
                    <VerdictBadge verdict={host.verdict} times={host.open_alerts} />
                  </Link>
                ) : (
                  <span className="muted">No open alert</span>
                )}
              </td>
              <td>
                {timelines && strip && <RowStrip host={name} spans={strip} period={timelines} />}
              </td>
              <Figure>{host.last_block_at && <Ago at={host.last_block_at} now={now} />}</Figure>
              <Figure>{lag === null ? null : brief(lag)}</Figure>
              <Figure isWarned={warned.has(`${log} spool-filling`)}>
                {spool === null ? null : bytes(spool)}
              </Figure>
              <Figure>{count(Math.ceil(host.events_per_second))}</Figure>
              <Figure isWarned={warned.has(`${log} clock-offset`)}>
                {offset === null ? null : clockOffset(offset)}
              </Figure>
              <td>
                <Level level={host.assurance} run={runs.get(log)} />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function Figure({ isWarned, children }: { isWarned?: boolean; children: ReactNode }) {
  if (!isWarned) return <td className="number muted">{children ?? "–"}</td>;
  return (
    <td className="number">
      <span className="host-status" data-tone="warning" title="This has a health warning">
        <Icon name="alert" />
        {children}
      </span>
    </td>
  );
}
