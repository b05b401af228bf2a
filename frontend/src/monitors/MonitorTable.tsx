import { useState } from "react";
import type { Schemas } from "../api/types";
import { Link } from "../routing/Link";
import { hostLink, searchLink } from "../routing/links";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Ago } from "../text/times";
import { Badge, type Tone } from "../ui/feedback";
import { Owner } from "./Owner";
import "./monitors.css";

type Monitor = Schemas["Monitor"];

const FIRST_RULES = 4;
const STATES: Record<Monitor["state"], [name: string, tone: Tone]> = {
  running: ["Running", "good"],
  disabled: ["Disabled", "neutral"],
  unknown: ["Not known", "warning"],
  ended: ["Ended", "neutral"],
};

export function MonitorTable({ monitors, unlisted }: Schemas["MonitorList"]) {
  const logs = [...new Set(monitors.map(({ log }) => log))];
  return (
    <div className="table-frame">
      <table className="table listing monitors" aria-label="Monitors">
        <thead>
          <tr>
            <th>Host</th>
            <th>Monitor</th>
            <th>Owner</th>
            <th>Watches</th>
            <th>State</th>
            <th className="amount">Hits</th>
            <th className="amount">Lost</th>
          </tr>
        </thead>
        {logs.map((log) => {
          const own = monitors.filter((it) => it.log === log);
          const lacking = unlisted.find((it) => it.log === log)?.monitors;
          return (
            <tbody key={log}>
              {own.map((monitor, place) => (
                <tr key={monitor.id}>
                  {place === 0 && (
                    <th scope="rowgroup" rowSpan={own.length}>
                      <Link to={hostLink(log)}>
                        <Logged variant="prose" text={monitor.host} limit={40} />
                      </Link>
                      {lacking && (
                        <p className="muted small">{plural(lacking, "earlier one")} not listed</p>
                      )}
                    </th>
                  )}
                  <Cells monitor={monitor} />
                </tr>
              ))}
            </tbody>
          );
        })}
      </table>
    </div>
  );
}

function Cells({ monitor }: { monitor: Monitor }) {
  const { executable, pid, dropped, unsealed, last_hit_at: lastHit } = monitor;
  return (
    <>
      <td className="monitor-name">
        <Link to={searchLink(monitor.query)}>
          <Logged variant="prose" text={monitor.name} />
        </Link>
        <p className="muted small">{fateOfHits(monitor)}</p>
      </td>
      <td className="unbroken">
        <Owner {...monitor} />
        {pid !== null && (
          <p className="muted small">
            {executable && (
              <Logged variant="prose" text={executable.replace(/.*\//s, "")} limit={18} />
            )}{" "}
            pid {pid}
          </p>
        )}
      </td>
      <td className="watches">
        <Watches {...monitor} />
      </td>
      <td className="monitor-state">
        <MonitorState {...monitor} />
      </td>
      <td className="amount">
        <Hits {...monitor} />
        {lastHit && (
          <p className="muted small">
            last <Ago at={lastHit} />
          </p>
        )}
      </td>
      <td className="amount">
        {dropped + unsealed === 0 && <span className="muted">0</span>}
        {dropped > 0 && (
          <p title="The monitor fell behind, and never got these events.">
            <Badge tone="warning">{count(dropped)} dropped</Badge>
          </p>
        )}
        {unsealed > 0 && (
          <p title="The monitor got these events, but they came too fast to be sealed.">
            <Badge tone="warning">{count(unsealed)} not sealed</Badge>
          </p>
        )}
      </td>
    </>
  );
}

function fateOfHits({ seal, alert, muted }: Monitor): string {
  if (!seal) return "Only counted";
  return muted ? "Sealed, muted" : alert ? "Sealed, alerts" : "Sealed";
}

export function Hits({ hits, sealed_hits: sealed, query }: Monitor) {
  if (sealed === 0) return <>{count(hits)}</>;
  return (
    <Link to={searchLink(`${query} and sealtrace.monitor.rule:*`)} title="Show the sealed hits">
      {count(hits)}
    </Link>
  );
}

function Watches({ processes, watches }: Monitor) {
  const [showsAll, setShowsAll] = useState(false);
  if (processes === null) return <span className="muted">Its specification has not arrived.</span>;
  const shown = showsAll ? watches : watches.slice(0, FIRST_RULES);
  const limit = showsAll ? undefined : 160;
  const isCut =
    shown.length < watches.length || [processes, ...shown].some((it) => it.length > 160);
  return (
    <>
      <ul>
        {shown.map((phrase, place) => (
          <li key={place}>
            <Logged variant="prose" text={phrase} limit={limit} />
          </li>
        ))}
      </ul>
      <p className="muted small">
        by <Logged variant="prose" text={processes} limit={limit} />
      </p>
      {isCut && !showsAll && (
        <button className="button compact" onClick={() => setShowsAll(true)}>
          Show all
        </button>
      )}
    </>
  );
}

export function StateBadge({ state }: Monitor) {
  const [name, tone] = STATES[state];
  return <Badge tone={tone}>{name}</Badge>;
}

function MonitorState(monitor: Monitor) {
  const { state, started_at: started, ended_at: ended, reason } = monitor;
  return (
    <>
      <StateBadge {...monitor} />
      <p className="muted small">
        {state === "unknown" && "The host is not reporting"}
        {ended && <Ago at={ended} />}
        {ended && reason && <Logged variant="prose" text={`, as ${reason}`} limit={100} />}
        {!ended && state !== "unknown" && started && (
          <>
            started <Ago at={started} />
          </>
        )}
      </p>
    </>
  );
}
