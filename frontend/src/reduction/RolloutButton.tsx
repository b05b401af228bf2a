import { useState } from "react";
import { rollOut, watchDeviations } from "../api/reduction";
import type { Schemas } from "../api/types";
import { Link } from "../routing/Link";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { AskButton } from "../ui/AskButton";
import { Field, type Typed } from "../ui/forms";
import { WhereAlertsGo } from "./alerting";
import { toggled, USUAL_REASONS, type Rollout } from "./model";

export function RolloutButton({ set, hosts }: { set: Schemas["SetDetail"]; hosts: Rollout[] }) {
  const origin = hosts.filter(({ host }) => host === set.history?.host).map(({ log }) => log);
  const [picked, setPicked] = useState<string[]>();
  const [filter, setFilter] = useState("");
  const chosen = picked ?? origin;
  const listed = hosts.filter(({ host }) => host.toLowerCase().includes(filter.toLowerCase()));
  const logs = listed.map(({ log }) => log);
  const hasAll = logs.length > 0 && logs.every((log) => chosen.includes(log));
  const others = chosen.filter((log) => !logs.includes(log));
  async function submit(typed: Typed) {
    // First, so that no deviation comes before the alerts are on.
    if (typed("watch") && chosen.length)
      await watchDeviations({ set: set.id, reasons: USUAL_REASONS });
    await rollOut({ set: set.id, hosts: chosen, merge: Boolean(typed("merge")) });
  }
  return (
    <AskButton
      label="Roll out"
      look="primary"
      title={`Roll out set ${set.id}`}
      verb={`Offer to ${plural(chosen.length, "host")}`}
      onSubmit={submit}
    >
      {hosts.length === 0 && (
        <p>
          No host is enrolled. <Link to="/fleet/add">Add one</Link> first.
        </p>
      )}
      {hosts.length > 8 && (
        <Field
          label="Find hosts"
          type="search"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <fieldset className="stack tight choices host-choices">
        <legend>Hosts</legend>
        <label className="check">
          <input
            type="checkbox"
            checked={hasAll}
            onChange={() => setPicked(hasAll ? others : [...others, ...logs])}
          />
          <strong>{filter ? "All that match" : "All"}</strong>
        </label>
        {listed.map(({ host, log, offer }) => (
          <label key={log} className="check">
            <input
              type="checkbox"
              checked={chosen.includes(log)}
              onChange={() => setPicked(toggled(chosen, log))}
            />
            <Logged variant="prose" text={host} />
            {offer?.set && offer.set !== set.id && (
              <span className="muted small">in place of set {offer.set}</span>
            )}
          </label>
        ))}
      </fieldset>
      <div className="stack tight">
        <label className="check">
          <input type="checkbox" name="merge" />
          Merge consecutive rounds: smaller, with coarser times
        </label>
        {set.alert_on.length === 0 && (
          <label className="check">
            <input type="checkbox" name="watch" />
            Raise an alert when a task changes its calls
          </label>
        )}
        <WhereAlertsGo />
      </div>
      <p className="muted">
        A host loads them at once if its agent.toml has{" "}
        <code className="inline-code">accept_templates = true</code>. Otherwise it waits for root.
      </p>
    </AskButton>
  );
}
