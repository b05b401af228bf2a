import { useState } from "react";
import { address } from "../api/address";
import type { EventDocument } from "../api/types";
import { PinButton } from "../cases/Pin";
import { Link } from "../routing/Link";
import { attackLink } from "../routing/links";
import { useParameters, usePath } from "../routing/location";
import { clause } from "../text/query";
import { Icon } from "../ui/Icon";
import { summarise } from "./fields";

const AROUND_MILLISECONDS = 30_000;

/** What to do with an event: see the attack that it is part of, keep it, or take it along. */
export function EventActions({ event }: { event: EventDocument }) {
  const { id, inGraph } = summarise(event);
  return (
    <div className="row">
      {inGraph && (
        <Link className="button primary" to={attackLink(id)}>
          <Icon name="trace" />
          Attack graph
        </Link>
      )}
      <PinButton item={{ kind: "event", event: id }} />
      <CopyButton event={event} />
    </div>
  );
}

function CopyButton({ event }: { event: EventDocument }) {
  const [outcome, setOutcome] = useState<"Copied" | "Not allowed">();
  function copy() {
    void navigator.clipboard
      .writeText(JSON.stringify(event, null, 2))
      .then(
        () => setOutcome("Copied"),
        () => setOutcome("Not allowed"),
      )
      .then(() => setTimeout(() => setOutcome(undefined), 1500));
  }
  if (!isSecureContext) return null;
  return (
    <button
      className="button"
      title="Copy as JSON"
      aria-label={outcome ?? "Copy as JSON"}
      aria-live="polite"
      onClick={copy}
    >
      <Icon name={outcome === "Copied" ? "check" : "copy"} />
      {outcome ?? "JSON"}
    </button>
  );
}

/** Other searches that open at this event. */
export function Context({ event }: { event: EventDocument }) {
  const { id, time, end, host, fields } = summarise(event);
  const parameters = useParameters();
  const isSearching = usePath() === "/search";
  const kept = (name: string) => (isSearching ? parameters.get(name) : null);
  const view = { event: id, columns: kept("columns"), facets: kept("facets") };

  const near = (at: string, by: number) => new Date(Math.max(Date.parse(at) + by, 0)).toJSON();
  const around = {
    query: host && clause("host.name", host),
    from: near(time, -AROUND_MILLISECONDS),
    to: near(end || time, AROUND_MILLISECONDS),
  };
  const process = fields.get("process.entity_id")?.[0];
  return (
    <div className="row" role="group" aria-label="Events in context">
      <Link
        className="button compact"
        title="All that its host did within 30 seconds"
        to={address("/search", { ...around, ...view })}
      >
        <Icon name="clock" />
        Around this
      </Link>
      {process && (
        <Link
          className="button compact"
          title="All events of its process"
          to={address("/search", { query: clause("process.entity_id", process), ...view })}
        >
          <Icon name="list" />
          Same process
        </Link>
      )}
      {fields.has("auditd.session") && (
        <Link
          className="button compact"
          title="The login in which it happened"
          to={address("/sessions", { event: id })}
        >
          <Icon name="user" />
          Its session
        </Link>
      )}
    </div>
  );
}
