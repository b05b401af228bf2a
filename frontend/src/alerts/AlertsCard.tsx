import { useCallback } from "react";
import { address } from "../api/address";
import { getAlerts } from "../api/alerts";
import type { Alert } from "../api/types";
import { useLive } from "../api/useLive";
import { Link } from "../routing/Link";
import { alertLink } from "../routing/links";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Ago } from "../text/times";
import { Awaited } from "../ui/feedback";
import { Card } from "../ui/layout";
import { AlertStatus } from "./parts";
import { VerdictBadge } from "./verdicts";
import "./alerts.css";

const LISTED = 6;

/** One host's alerts. */
export function AlertsCard({ log }: { log: string }) {
  const answer = useLive(
    useCallback((signal: AbortSignal) => getAlerts({ log, limit: LISTED }, signal), [log]),
  );
  return (
    <Card
      title="Alerts"
      action={<Link to={address("/alerts", { log, status: "all" })}>See all</Link>}
    >
      <Awaited answer={answer}>
        {({ alerts }) =>
          alerts.length > 0 ? (
            <AlertLines alerts={alerts} />
          ) : (
            <p className="card-body muted">None is open or acknowledged.</p>
          )
        }
      </Awaited>
    </Card>
  );
}

export function AlertLines({ alerts, withHosts }: { alerts: Alert[]; withHosts?: boolean }) {
  return (
    <ul className="divided">
      {alerts.map((alert) => (
        <li key={alert.id} className="row alert-line">
          <span>
            <VerdictBadge verdict={alert.verdict} />
          </span>
          <Link className="grow one-line alert-title" to={alertLink(alert.id)}>
            <Logged variant="prose" text={alert.title} />
            {withHosts && alert.host && (
              <span className="muted">
                {" · "}
                <Sentence text={alert.host} />
              </span>
            )}
          </Link>
          <span className="muted">
            <Ago at={alert.last_seen} />
          </span>
          {!withHosts && <AlertStatus alert={alert} />}
        </li>
      ))}
    </ul>
  );
}
