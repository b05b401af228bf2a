import { useStaleness } from "../api/useLive";
import { Advice } from "../text/Advice";
import { Moment } from "../text/times";
import { Icon } from "./Icon";

/** While this shows, whatever has the class `live` loses its colours. */
export function StaleBanner() {
  const staleness = useStaleness();
  if (!staleness) return null;
  return (
    <div className="stale-banner" role="alert">
      <Icon name="alert" />
      <p>
        <strong>
          Not live: nothing new since <Moment at={new Date(staleness.since).toISOString()} />.
        </strong>{" "}
        <Advice text={staleness.error.message} /> This page keeps trying.
      </p>
    </div>
  );
}
