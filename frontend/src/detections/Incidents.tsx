/** What the overview and the navigation show of detections. */
import { address } from "../api/address";
import { getDetectionSummary, type Incident } from "../api/detections";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { attackLink } from "../routing/links";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Awaited } from "../ui/feedback";
import { Card } from "../ui/layout";
import { LevelBadge } from "./Level";
import { AttackButton, AttackTags, Warnings, Whereabouts } from "./parts";
import { POLL_SECONDS } from "./view";
import "./detections.css";

const LISTED = 5;

const getWorst = (signal: AbortSignal) => getDetectionSummary({ limit: LISTED }, signal);
const getGrave = (signal: AbortSignal) => getDetectionSummary({ level: "high", limit: 0 }, signal);

export function IncidentsCard() {
  const answer = useLive(getWorst, POLL_SECONDS);
  const total = valueOf(answer)?.incident_count ?? 0;
  return (
    <Card
      title="What looks bad"
      hint="Open hits of the detection rules, grouped into incidents, worst first."
      action={
        <Link to="/detections">
          {total > LISTED ? `All ${count(total)} incidents` : "Detections"}
        </Link>
      }
    >
      <Awaited answer={answer} loading="Running the rules…">
        {({ incidents, warnings, running, statuses: { confirmed = 0 } }) => (
          <ul className="divided live">
            {warnings.length > 0 && (
              <li className="stack tight">
                <Warnings of={warnings} />
              </li>
            )}
            {incidents.map((incident, place) => (
              <Item key={incident.id} incident={incident} isWorst={place === 0} />
            ))}
            {incidents.length === 0 && (
              <li className="muted">None of {plural(running, "rule")} has an open hit.</li>
            )}
            {confirmed > 0 && (
              <li>
                <Link to="/detections?status=confirmed">{plural(confirmed, "confirmed hit")}</Link>
              </li>
            )}
          </ul>
        )}
      </Awaited>
    </Card>
  );
}

function Item({ incident, isWorst }: { incident: Incident; isWorst: boolean }) {
  const { id, level, title, event, hits, rules, tactics } = incident;
  return (
    <li className="row incident">
      <LevelBadge level={level} />
      <div className="stack tight grow">
        <h3>
          <Link to={attackLink(event)}>
            <Logged variant="prose" text={title} />
          </Link>
        </h3>
        <p className="muted small">
          <Whereabouts of={incident} /> ·{" "}
          <Link to={address("/detections", { incident: id })}>
            {plural(hits, "hit")} of {plural(rules.length, "rule")}
          </Link>
        </p>
        <AttackTags tactics={tactics} />
      </div>
      <AttackButton event={event} look={isWorst ? "primary" : ""} />
    </li>
  );
}

/** For the navigation: only incidents that are high or critical. */
export function OpenIncidentCount() {
  const summary = valueOf(useLive(getGrave, 3 * POLL_SECONDS));
  if (!summary?.incident_count) return null;
  return (
    <span
      className="badge"
      data-level={summary.levels.critical ? "critical" : "high"}
      title={`${plural(summary.incident_count, "open incident")} of a high or critical level`}
    >
      {count(summary.incident_count)} <span className="visually-hidden">open</span>
    </span>
  );
}
