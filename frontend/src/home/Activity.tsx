import { address } from "../api/address";
import { getFacets, getHistogram, type Facet } from "../api/search";
import { useAnswer } from "../api/useAnswer";
import { Link } from "../routing/Link";
import { searchLink } from "../routing/links";
import { navigate } from "../routing/location";
import { Chart } from "../search/histogram/Chart";
import { barsOf, bucketName } from "../search/histogram/geometry";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { clause } from "../text/query";
import { zoneLabel, zoneName } from "../text/zone";
import { Awaited } from "../ui/feedback";
import { Card } from "../ui/layout";
import "../search/histogram/histogram.css";

/** Of each list's fields, the first that the logs have is shown: a RAW log has no names. */
const LISTS = {
  "Busiest programs": ["process.name"],
  Users: ["user.name", "user.id"],
  "Connections to": ["destination.ip"],
  "Connections from": ["source.ip"],
};

const getActivity = (signal: AbortSignal) =>
  getHistogram({ buckets: 120, zone: zoneName() }, signal);
const getCommonest = (signal: AbortSignal) =>
  getFacets({ field: Object.values(LISTS).flat(), limit: 5 }, signal);

export function Activity() {
  const histogram = useAnswer(getActivity);
  const commonest = useAnswer(getCommonest);
  const hint =
    histogram.state === "ready" &&
    `Events per ${bucketName(histogram.value.bucket_millis)}, in ${zoneLabel()}. Drag to search a period.`;
  return (
    <Card title="What is in here" hint={hint} action={<Link to="/search">Search it all</Link>}>
      <div className="activity">
        <Awaited answer={histogram}>
          {(found) => (
            <Chart
              bars={barsOf(found)}
              onChoose={(range) => navigate(address("/search", { ...range }))}
            />
          )}
        </Awaited>
      </div>
      <Awaited answer={commonest}>
        {({ facets }) => (
          <div className="commonest">
            {Object.entries(LISTS).map(([title, fields]) => (
              <Commonest
                key={title}
                title={title}
                facet={facets.find(({ field, events }) => fields.includes(field) && events > 0)}
              />
            ))}
          </div>
        )}
      </Awaited>
    </Card>
  );
}

function Commonest({ title, facet }: { title: string; facet: Facet | undefined }) {
  return (
    <section className="stack tight" aria-label={title}>
      <h3>{title}</h3>
      {!facet && <p className="muted">None is logged.</p>}
      <ol>
        {facet?.values.map(({ value, count: events }) => (
          <li key={value}>
            <Link className="row spread" to={searchLink(clause(facet.field, value))}>
              <Logged variant="prose" text={value} limit={40} />
              <span className="muted small number">{count(events)}</span>
            </Link>
          </li>
        ))}
      </ol>
    </section>
  );
}
