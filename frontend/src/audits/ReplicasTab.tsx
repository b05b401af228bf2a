import { useCallback } from "react";
import { getAuditReport, getReplicas, type AuditReport, type Peer } from "../api/audits";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { wholeNumber } from "../exhibits/choice";
import { HostName } from "../fleet/names";
import { Meter } from "../reduction/Meter";
import { amend, useParameters } from "../routing/location";
import { blockSpan, count, plural } from "../text/format";
import { Awaited, Badge } from "../ui/feedback";
import { Card } from "../ui/layout";
import { PageTurner } from "../ui/PageTurner";
import { useCan } from "../ui/session";
import { Table } from "../ui/Table";
import { byName, replicasLink } from "./model";
import { Paged } from "./Paged";
import { HostChoice, NoPeers, PeerStatus, POLL_SECONDS } from "./parts";
import { useRecovery } from "./recovery";

const getReport = (signal: AbortSignal) => getAuditReport(undefined, signal);

export function ReplicasTab() {
  const log = useParameters().get("host");
  return (
    <Awaited answer={useLive(getReport, POLL_SECONDS)}>
      {(report) =>
        report.hosts.length === 0 ? (
          <NoPeers />
        ) : (
          <>
            <div className="row">
              <HostChoice label="Host" any="All hosts" parameter="host" hosts={report.hosts} />
            </div>
            {log ? <OfHost key={log} log={log} /> : <OfFleet {...report} />}
          </>
        )
      }
    </Awaited>
  );
}

const sealedBy = (host: Peer) => Math.max(host.blocks, host.witnessed_blocks);
const lagOf = (host: Peer) => sealedBy(host) - host.replicated_blocks;

function OfFleet({ hosts, settings }: AuditReport) {
  return (
    <Card
      title="How far each log is replicated"
      hint={`To ${plural(settings.replicas, "peer")}. The newest blocks wait for their next audits. Choose a host to see who holds what, or to recover its log.`}
    >
      <Paged
        label="Replication"
        columns={["Host", "Status", "Blocks here", "Seen by peers", "Replicated up to", "Waiting"]}
        empty="No host takes part."
        items={hosts.toSorted((one, other) => lagOf(other) - lagOf(one) || byName(one, other))}
        size={50}
        parameter="offset"
        row={(host) => (
          <tr key={host.log}>
            <td>
              <HostName of={host} to={replicasLink(host.log)} />
            </td>
            <td>
              <PeerStatus of={host.status} />
            </td>
            <td className="muted">{count(host.blocks)}</td>
            <td className="muted">
              {count(host.witnessed_blocks)}{" "}
              {host.witnessed_blocks > host.blocks && (
                <Badge tone="warning">{count(host.witnessed_blocks - host.blocks)} not here</Badge>
              )}
            </td>
            <td className="muted unbroken">
              <Meter value={host.replicated_blocks} most={Math.max(sealedBy(host), 1)} />{" "}
              {host.replicated_blocks > 0
                ? `block ${host.replicated_blocks - 1}`
                : "no recent block"}
            </td>
            <td>{host.replicated_blocks > 0 ? plural(lagOf(host), "block") : "–"}</td>
          </tr>
        )}
      />
    </Card>
  );
}

function OfHost({ log }: { log: string }) {
  const before = wholeNumber(useParameters().get("before"));
  const ask = useCallback(
    (signal: AbortSignal) => getReplicas(log, { before, limit: 50 }, signal),
    [log, before],
  );
  const answer = useLive(ask, POLL_SECONDS);
  const map = valueOf(answer);
  const recovery = useRecovery(log);
  return (
    <>
      {recovery.outcome}
      <Card
        title="Replicas"
        subject={
          map && (
            <>
              of <HostName of={map.host} />
            </>
          )
        }
        hint="Each holder verified these blocks, and sealed that into its own log. Newest first."
        action={useCan("administer") && map && recovery.button}
      >
        <Awaited answer={answer}>
          {({ spans, replicas }) => (
            <Table
              label="Replicas"
              columns={["Blocks", "Replicas", "Held by", "Failed the audit of"]}
              empty="No peer has confirmed a replica of this log yet."
            >
              {spans.map((span) => (
                <SpanRow key={span.blocks.first} span={span} wanted={replicas} />
              ))}
            </Table>
          )}
        </Awaited>
        <footer className="row">
          <PageTurner
            isNewest={before === undefined}
            next={map?.next ?? null}
            onTurn={(block) => amend({ before: block?.toString() }, { replace: false })}
          />
        </footer>
      </Card>
    </>
  );
}

function SpanRow({ span, wanted }: { span: Schemas["ReplicaSpan"]; wanted: number }) {
  const { blocks, holders, failed } = span;
  return (
    <tr>
      <td className="unbroken">{blockSpan(blocks)}</td>
      <td>
        <Badge tone={holders.length >= wanted ? "good" : "warning"}>
          {holders.length < wanted ? `only ${holders.length} of ${wanted}` : holders.length}
        </Badge>
      </td>
      {[holders, failed].map((hosts, column) => (
        <td key={column}>
          <span className="row">
            {hosts.map((host) => (
              <HostName key={host.log} of={host} />
            ))}
          </span>
        </td>
      ))}
    </tr>
  );
}
