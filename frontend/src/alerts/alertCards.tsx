import type { AlertDetail } from "../api/types";
import { Link } from "../routing/Link";
import { Advice } from "../text/Advice";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Moment } from "../text/times";
import { Badge } from "../ui/feedback";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";

const DELIVERY_TONES = {
  pending: "accent",
  failing: "danger",
  sent: "good",
  abandoned: "warning",
} as const;

export function HistoryCard({ alert: { history } }: { alert: AlertDetail }) {
  return (
    <Card title="History">
      <Table label="History" columns={["When", "Step", "Note"]} empty="Nothing yet.">
        {history.map(({ at, action, actor, note }, position) => (
          <tr key={position}>
            <td className="muted">
              <Moment at={at} />
            </td>
            <td className="unbroken">
              {action}
              {actor && (
                <p className="muted small">
                  by <Logged variant="prose" text={actor} />
                </p>
              )}
            </td>
            <td>
              <Advice text={note} />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

export function OccurrencesCard({ alert }: { alert: AlertDetail }) {
  const latest = `The latest ${count(alert.occurrences.length)} of ${count(alert.count)}.`;
  return (
    <Card title="Occurrences" hint={alert.more_occurrences && latest}>
      <Table label="Occurrences" columns={["Seen", "State", "What happened"]} empty="None.">
        {alert.occurrences.map(
          ({ finding, seen_at, count: times, state, explanation }, position) => (
            <tr key={position}>
              <td className="muted">
                <Moment at={seen_at} />
              </td>
              <td>{state}</td>
              <td>
                <Advice text={finding.message} /> {times > 1 && `(${count(times)} times)`}
                {explanation && (
                  <p className="muted">
                    <Advice text={explanation} />
                  </p>
                )}
              </td>
            </tr>
          ),
        )}
      </Table>
    </Card>
  );
}

export function DeliveryCard({ alert: { deliveries } }: { alert: AlertDetail }) {
  const action = useCan("administer") && <Link to="/settings?tab=delivery">Channels</Link>;
  return (
    <Card title="Delivery" action={action}>
      {deliveries.length === 0 && (
        <p className="card-body muted">Nobody was told: no channel was set to take this alert.</p>
      )}
      <ul className="divided">
        {deliveries.map(({ channel, kind, state, sent_at, error }, position) => (
          <li key={position} className="stack tight">
            <div className="row spread">
              <span>
                <strong>{channel}</strong> <span className="muted">{kind}</span>
              </span>
              <Badge tone={DELIVERY_TONES[state]}>
                {state === "failing" ? "failing, will retry" : state}
              </Badge>
            </div>
            {sent_at && (
              <p className="muted small">
                Last sent at <Moment at={sent_at} />
              </p>
            )}
            {error && (
              <p className="muted small">
                <Sentence text={error} />
              </p>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}
