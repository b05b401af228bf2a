import { useRef } from "react";
import { Warnings } from "../alerts/Warnings";
import { address } from "../api/address";
import { getStanding } from "../api/alerts";
import { getAttestations } from "../api/attestation";
import { getHosts } from "../api/fleet";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { amend, chosen, useParameters } from "../routing/location";
import { bytes, count, moment, plural } from "../text/format";
import { Awaited, State } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { PageHeading } from "../ui/PageHeading";
import { useCan } from "../ui/session";
import { useShortcut } from "../ui/useShortcut";
import { useTitle } from "../ui/useTitle";
import { useChallenge } from "./challenging";
import { HostTable } from "./HostTable";
import { GROUPS, matching, ORDERS, sorted } from "./model";
import { RangeChoice, reaching, useTimelines } from "./strip/range";
import { Legend } from "./strip/Strip";
import { Tiles } from "./Tiles";

export function FleetPage() {
  useTitle("Fleet");
  return (
    <div className="page wide live">
      <Awaited answer={useLive(getHosts)}>
        {(fleet) => (fleet.hosts.length > 0 ? <Fleet {...fleet} /> : <Welcome />)}
      </Awaited>
    </div>
  );
}

function AddHostLink() {
  return (
    <Link className="button primary" to="/fleet/add">
      <Icon name="plus" />
      Add a host
    </Link>
  );
}

function Welcome() {
  return (
    <State icon="hosts" title="No host reports here yet">
      <p className="muted">
        The agent seals a host’s audit events as they happen, and sends them here. If an intruder
        then erases the log, kills the agent or rolls it back, what was sent stays provable, and you
        get an alert.
      </p>
      {useCan("administer") ? <AddHostLink /> : <p>An admin adds a host with one command.</p>}
    </State>
  );
}

function Fleet({ hosts, now }: Schemas["HostList"]) {
  const parameters = useParameters();
  const group = chosen(GROUPS, parameters.get("show")) ?? "all";
  const order = chosen(ORDERS, parameters.get("sort")) ?? "verdict";
  const [text, reversed] = [parameters.get("find") ?? "", parameters.has("reversed")];
  const oldest = hosts.reduce(
    (time, host) => (host.enrolled_at < time ? host.enrolled_at : time),
    now,
  );
  const { range, answer: timelines } = useTimelines(reaching(oldest, "24h"));
  const standing = valueOf(useLive(getStanding));
  const attested = valueOf(useLive(getAttestations, 10))?.hosts ?? [];
  const challenge = useChallenge();
  const search = useRef<HTMLInputElement>(null);
  useShortcut("/", () => search.current?.focus());

  const warnings = standing?.warnings ?? [];
  const warned = new Set(warnings.map(({ log }) => log));
  const shown = sorted(matching(hosts.filter(GROUPS[group]), text), order, reversed, warned);
  // The server lists namesakes next to each other.
  const shared = hosts.filter(({ name }, position) => name === hosts[position + 1]?.name);
  const rate = hosts.reduce((sum, host) => sum + host.events_per_second, 0);
  const stored = hosts.reduce((sum, host) => sum + host.stored_bytes, 0);
  const isAdmin = useCan("administer");
  const actions = (
    <>
      <Link className="button" to="/audits">
        Peer audits
      </Link>
      {isAdmin && challenge.button}
      {isAdmin && <AddHostLink />}
    </>
  );
  return (
    <>
      <PageHeading title="Fleet" actions={actions}>
        {plural(Math.round(rate), "event")} a second · {bytes(stored)} of evidence · as of{" "}
        {moment(now).slice(11)}
      </PageHeading>
      {challenge.outcome}
      <Tiles
        hosts={hosts}
        current={group}
        linkTo={(show) => address("/fleet", { ...Object.fromEntries(parameters), show })}
      />
      {standing && <Warnings {...standing} />}
      {timelines.state === "failed" && <Failure message={timelines.error.message} />}
      <section className="card host-list">
        <div className="toolbar row">
          <input
            ref={search}
            className="input"
            type="search"
            aria-label="Find a host"
            placeholder="Find a host (/)"
            value={text}
            onChange={(event) => amend({ find: event.target.value })}
          />
          <span className="muted grow unbroken" role="status">
            {shown.length < hosts.length && `${count(shown.length)} of ${count(hosts.length)}`}
          </span>
          <Legend />
          <RangeChoice range={range} />
        </div>
        {shown.length > 0 ? (
          <HostTable
            hosts={shown}
            now={Date.parse(now)}
            timelines={valueOf(timelines)}
            warnings={warnings}
            runs={new Map(attested.map(({ log, latest }) => [log, latest]))}
            shared={new Set(shared.map(({ name }) => name))}
            order={order}
            reversed={reversed}
          />
        ) : (
          <State icon="search" tone="neutral" title="No host matches">
            <Link to="/fleet">Show all hosts</Link>
          </State>
        )}
      </section>
    </>
  );
}
