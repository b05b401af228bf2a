import type { Span } from "../../api/types";
import { valueOf } from "../../api/useLive";
import { Link } from "../../routing/Link";
import { alertLink, hostEventsLink } from "../../routing/links";
import { amend } from "../../routing/location";
import { count, span as timeSpan } from "../../text/format";
import { Awaited } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { around, type Period } from "./geometry";
import { RangeChoice, useTimelines, type Range } from "./range";
import { whenOf } from "./states";
import { Axis, Legend, StateName, Strip } from "./Strip";

const LISTED_SPANS = 5;

export function StripCard({ log, usual }: { log: string; usual: Range | Period }) {
  const { range, answer } = useTimelines(usual, log);
  const period = valueOf(answer);
  return (
    <Card
      title="What the host’s log proves"
      hint={period ? timeSpan(period.start, period.end) : "By the server’s clock"}
      action={<RangeChoice range={range} />}
    >
      <Awaited answer={answer}>
        {({ timelines, ...period }) =>
          timelines.map(({ name, spans }) => (
            <div key={log} className="card-body stack">
              <div>
                <Strip large host={name} spans={spans} period={period} />
                <Axis period={period} about={10} />
              </div>
              <Legend />
              <Breaks host={name} spans={spans} />
            </div>
          ))
        }
      </Awaited>
    </Card>
  );
}

/** The latest spans that are not verified. */
function Breaks({ host, spans }: { host: string; spans: Span[] }) {
  const breaks = spans
    .filter(({ state }) => state !== "verified")
    .sort((a, b) => b.end.localeCompare(a.end));
  if (breaks.length === 0) return null;
  return (
    <ul className="breaks" aria-label="Spans that are not verified">
      {breaks.slice(0, LISTED_SPANS).map((span, position) => {
        const { start, end } = around(span);
        return (
          <li key={position} className="row">
            <StateName state={span.state} />
            <span className="grow muted">{whenOf(span)}</span>
            {span.alerts.map((id) => (
              <Link key={id} to={alertLink(id)}>
                Alert {id}
              </Link>
            ))}
            <Link to={hostEventsLink(host, start, end)}>Events around then</Link>
            <button
              className="button compact"
              onClick={() => amend({ from: start, to: end, range: null }, { replace: false })}
            >
              Zoom in
            </button>
          </li>
        );
      })}
      {breaks.length > LISTED_SPANS && (
        <li className="muted">The strip shows {count(breaks.length - LISTED_SPANS)} earlier.</li>
      )}
    </ul>
  );
}
