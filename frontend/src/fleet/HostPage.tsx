import { useCallback } from "react";
import { AlertsCard } from "../alerts/AlertsCard";
import { VerdictBadge } from "../alerts/verdicts";
import { Warnings } from "../alerts/Warnings";
import { getStanding } from "../api/alerts";
import { getHost } from "../api/fleet";
import { Problem } from "../api/problem";
import type { HostDetail } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { AnchorCard } from "../attestation/AnchorCard";
import { RunsCard } from "../attestation/RunsCard";
import { PeerAuditsCard } from "../audits/PeerAuditsCard";
import { useRecovery } from "../audits/recovery";
import { rangeOfHost } from "../exhibits/choice";
import { OutsideBadge } from "../events/OutsideBadge";
import { ExhibitButton } from "../exhibits/offers";
import { MonitorsCard } from "../monitors/MonitorsCard";
import { ActsCard } from "../reduction/ActsCard";
import { Link } from "../routing/Link";
import { hostEventsLink, importLink } from "../routing/links";
import { AddWindowButton } from "../settings/WindowsCard";
import { Advice } from "../text/Advice";
import { Logged } from "../text/Logged";
import { Sentence } from "../text/Sentence";
import { Moment } from "../text/times";
import { Awaited, Notice, State } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { PageHeading } from "../ui/PageHeading";
import { useCan } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { ChallengesCard } from "./ChallengesCard";
import { useChallenge } from "./challenging";
import { GuestCard } from "./GuestCard";
import { AgentCard, AssuranceCard, ProbeCard, RulesCard } from "./hostCards";
import { RetireButton, RevokeButton } from "./revocation";
import { Status, STATUSES } from "./status";
import { reaching } from "./strip/range";
import { StripCard } from "./strip/StripCard";

export function HostPage({ log }: { log: string }) {
  const answer = useLive(useCallback((signal: AbortSignal) => getHost(log, signal), [log]));
  return (
    <div className="page compact live">
      {answer.state === "failed" &&
      answer.error instanceof Problem &&
      answer.error.status === 404 ? (
        <State icon="search" tone="neutral" title="No enrolled host has this log">
          <p className="muted">
            It may be <Link to={importLink(log)}>an import</Link>, or of a host that enrolled after
            the backup that this server was restored from.
          </p>
        </State>
      ) : (
        <Awaited answer={answer}>{(host) => <Contents host={host} />}</Awaited>
      )}
    </div>
  );
}

function Contents({ host }: { host: HostDetail }) {
  const { log, name, revocation, incidents } = host;
  useTitle(name);
  const isAdmin = useCan("administer");
  const challenge = useChallenge(log);
  const recovery = useRecovery(log);
  const warnings = valueOf(useLive(getStanding))?.warnings?.filter((it) => it.log === log);
  const [, , meaning] = STATUSES[host.status];
  const actions = (
    <>
      <Link className="button" to={hostEventsLink(name)}>
        <Icon name="search" />
        Events
      </Link>
      {host.blocks > 0 && <ExhibitButton of={rangeOfHost(host)} />}
      {isAdmin && !revocation && (
        <>
          {challenge.button}
          <AddWindowButton host={name} />
          <RetireButton host={host} />
        </>
      )}
      {isAdmin && revocation?.from_block !== 0 && <RevokeButton host={host} />}
    </>
  );
  return (
    <>
      <PageHeading
        title={<Logged variant="prose" text={name} />}
        parent={{ name: "Fleet", to: "/fleet" }}
        actions={actions}
      >
        {host.open_alerts > 0 && <VerdictBadge verdict={host.verdict} />}
        {host.rules?.guest && <OutsideBadge hypervisor={host.rules.guest.hypervisor} />}
        <Status of={host.status} />
        {meaning}
      </PageHeading>
      {challenge.outcome}
      {revocation && (
        <Notice tone="neutral">
          <p>
            {revocation.from_block === null
              ? "Retired"
              : `Revoked from block ${revocation.from_block}`}{" "}
            by <Logged variant="prose" text={revocation.by} /> at <Moment at={revocation.at} />:{" "}
            <Sentence text={revocation.reason} />
          </p>
        </Notice>
      )}
      {incidents.length > 0 && (
        <Notice tone="suspect">
          <strong>This bears on the log’s verdict, whether or not it is acknowledged</strong>
          {incidents.map(({ message }, position) => (
            <Advice key={position} text={message} />
          ))}
        </Notice>
      )}
      <Warnings warnings={warnings} unstored={[]} />
      <StripCard log={log} usual={reaching(host.enrolled_at, "24h")} />
      <div className="columns">
        <div>
          <AlertsCard log={log} />
          <MonitorsCard log={log} />
          <RunsCard log={log} />
          <ChallengesCard log={log} />
          {!host.rules?.guest && <PeerAuditsCard log={log} recover={isAdmin && recovery.button} />}
          {recovery.outcome}
          {host.rules?.guest ? (
            <GuestCard {...host.rules.guest} classified={host.rule_lines} />
          ) : host.rules?.probe ? (
            <ProbeCard {...host.rules.probe} calls={host.rule_lines} />
          ) : (
            <RulesCard host={host} />
          )}
          <ActsCard log={log} host={name} />
        </div>
        <div>
          <AgentCard host={host} />
          <AssuranceCard host={host} />
          {!host.rules?.guest && <AnchorCard anchor={host.anchor} />}
        </div>
      </div>
    </>
  );
}
