import { address } from "../api/address";
import type { HostDetail, Schemas } from "../api/types";
import { assurance } from "../events/assurance";
import { AssuranceBadge } from "../events/Proof";
import { Link } from "../routing/Link";
import { hostLink } from "../routing/links";
import { brief, bytes, count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Ago, Moment } from "../text/times";
import { Badge } from "../ui/feedback";
import { Card, Facts } from "../ui/layout";
import { useCan } from "../ui/session";
import { clockOffset } from "./status";

export function AgentCard({ host }: { host: HostDetail }) {
  const { lag_seconds: lag, spool_bytes: spool, spool_limit: limit } = host;
  const offset = host.clock_offset_seconds;
  return (
    <Card title="Agent">
      <div className="card-body stack">
        <Facts
          of={{
            "Last block": host.last_block_at ? <Ago at={host.last_block_at} /> : "None yet",
            "Last contact": host.last_contact && <Ago at={host.last_contact} />,
            Lag: lag !== null && brief(lag),
            Rate: `${count(host.events_per_second)} events a second`,
            Stored: `${plural(host.blocks, "block")}, ${bytes(host.stored_bytes)}`,
            "Spool *": spool !== null && bytes(spool) + (limit ? ` of ${bytes(limit)}` : ""),
            "Unsent *": host.unshipped_blocks && plural(host.unshipped_blocks, "block"),
            "Clock offset *": offset !== null && clockOffset(offset),
            "Source *": host.source && <Logged variant="prose" text={host.source} />,
            "Version *": host.version && <Logged variant="prose" text={host.version} />,
          }}
        />
        <p className="muted small">* The agent’s own word, which is not signed.</p>
      </div>
    </Card>
  );
}

export function AssuranceCard({ host }: { host: HostDetail }) {
  const { log, other_enrolments: others } = host;
  return (
    <Card title="Assurance" action={<AssuranceBadge level={host.assurance} />}>
      <div className="card-body stack">
        <p>{assurance(host.assurance).meaning}</p>
        {host.rules?.guest && <p>For this guest, the agent and its key are on the hypervisor.</p>}
        <Facts
          of={{
            Enrolled: <Moment at={host.enrolled_at} />,
            Token: String(host.token_id),
            Log: <Logged text={log} />,
            "Same name": others.length > 0 && (
              <span className="row">
                {others.map((other) => (
                  <Link key={other} className="mono" to={hostLink(other)}>
                    {other.slice(0, 12)}
                  </Link>
                ))}
              </span>
            ),
          }}
        />
        {useCan("read-ledger") && <Link to={address("/ledger", { log })}>Its ledger entries</Link>}
      </div>
    </Card>
  );
}

export function RulesCard({ host: { rules, rule_lines: lines } }: { host: HostDetail }) {
  return (
    <Card title="Audit rules in force" hint="As the host last sealed them.">
      <div className="card-body stack">
        {rules ? (
          <div className="row">
            <Badge tone={rules.count ? "neutral" : "warning"}>{plural(rules.count, "rule")}</Badge>
            {rules.enabled === false && <Badge tone="danger">Auditing is off</Badge>}
            {rules.locked && <Badge tone="good">Locked until a reboot</Badge>}
            {rules.locked === false && <Badge>Not locked: root can change them</Badge>}
            {rules.lost !== null && (
              <Badge tone={rules.lost ? "warning" : "neutral"}>
                {plural(rules.lost, "record")} lost by the kernel
              </Badge>
            )}
          </div>
        ) : (
          <p className="muted">It has sealed none, so nothing shows what it was set to record.</p>
        )}
        {lines.length > 0 && (
          <ol className="code-block rule-lines" tabIndex={0} aria-label="Rules">
            {lines.map((line, position) => (
              <li key={position}>
                <Logged text={line} />
              </li>
            ))}
          </ol>
        )}
      </div>
    </Card>
  );
}

export function ProbeCard(probe: Schemas["ProbeCoverage"] & { calls: string[] }) {
  const { scope, calls, missing_hooks: missing } = probe;
  return (
    <Card title="Probe" hint="What it observes, as the host last sealed it.">
      <div className="card-body stack">
        {scope !== "host" && (
          <div>
            <Badge tone="warning">Processes outside its scope are not logged</Badge>
          </div>
        )}
        <Facts
          of={{
            Scope: scope === "host" ? "The whole host" : <Logged text={scope} />,
            [plural(calls.length, "call")]: <Logged text={calls.join(" ")} />,
            "Hooks refused": missing.length > 0 && <Logged text={missing.join(" ")} />,
          }}
        />
      </div>
    </Card>
  );
}
