import { changeAuditSettings, type AuditSettings, type Plan } from "../../api/audits";
import { amend, chosen, useParameters } from "../../routing/location";
import { brief, bytes, count, plural } from "../../text/format";
import { AskButton } from "../../ui/AskButton";
import { Badge, Notice } from "../../ui/feedback";
import { Card, Facts } from "../../ui/layout";
import { LineChart } from "../../ui/LineChart";
import { Segmented } from "../../ui/Segmented";
import { useCan } from "../../ui/session";
import { Table } from "../../ui/Table";
import { percent } from "../model";
import { inWords, SETTING_NAMES, SETTINGS } from "../SettingsCard";
import { chance } from "./chance";

const [IN_ORDER, REORDERED] = ["In order", "With reordering"];

export function ChanceCard({ plan }: { plan: Plan }) {
  const { settings, reordering, detection, network, log10_failure_probability: log10 } = plan;
  const isMet = reordering.total <= plan.target;
  const verdict = (
    <Badge tone={isMet ? "good" : "warning"}>{isMet ? "Meets" : "Misses"} your goal</Badge>
  );
  return (
    <Card title="The chance that an attack goes unseen" action={verdict}>
      <dl className="figures chances" aria-live="polite">
        <div>
          <dt>With challenges answered in order</dt>
          <dd>{chance(plan.failure_probability, log10)}</dd>
        </div>
        <div>
          <dt>If the intruder reorders them</dt>
          <dd>{chance(reordering.total, log10)}</dd>
        </div>
      </dl>
      <div className="card-body stack">
        <p>
          {log10 === null
            ? `Each block goes to ${plural(settings.replicas, "peer")}, and the intruder has only ${count(plan.compromised)}. So an honest peer always gets a copy.`
            : `The intruder can drop a block unseen only if its ${plural(settings.replicas, "replica")} all go to the ${count(plan.compromised)} compromised peers of the ${count(plan.hosts)}. It can better its odds by holding an honest challenge back for up to ${settings.timeout} s, in the hope that its helpers come first.`}{" "}
          <span className="muted">
            This assumes that it cannot steer its hosts’ trusted cores, which only SGX ensures.
          </span>
        </p>
        <Facts
          of={{
            "A silent host is noticed":
              detection.mean_seconds === null || detection.p99_seconds === null
                ? "never, as no peer is honest"
                : `after ${brief(detection.mean_seconds)} on average; 99 times in 100 within ${brief(detection.p99_seconds)}`,
            "A host is audited again": `within ${brief(settings.period)} in ${percent(plan.share_within_period)} of cases`,
            "Traffic of a host": `${bytes(Math.round(network.protocol_bytes_per_second))} a second, beside the replicas themselves`,
          }}
        />
      </div>
    </Card>
  );
}

const AXES = { replicas: "Replicas", compromised: "Compromised", timeout: "Timeout" };

export function ChartCard({ plan: { curves, settings, compromised, target } }: { plan: Plan }) {
  const by = chosen(AXES, useParameters().get("by")) ?? "replicas";
  const { x, lines } = {
    replicas: {
      x: { name: "Replicas", format: count, mark: settings.replicas },
      lines: [
        { name: IN_ORDER, points: curves.by_replicas },
        { name: REORDERED, points: curves.by_replicas_reordered },
      ],
    },
    compromised: {
      x: { name: "Compromised peers", format: count, mark: compromised },
      lines: [{ name: IN_ORDER, points: curves.by_compromised }],
    },
    timeout: {
      x: { name: "Timeout", format: brief, mark: settings.timeout },
      lines: [{ name: REORDERED, points: curves.by_timeout }],
    },
  }[by];
  const choice = (
    <Segmented<string>
      label="Along the chart"
      value={by}
      options={Object.entries(AXES).map(([value, label]) => ({ value, label }))}
      onChange={(value) => amend({ by: value })}
    />
  );
  return (
    <Card title="What changes it" hint="On a logarithmic scale. Lower is safer." action={choice}>
      <div className="card-body">
        <LineChart
          key={by}
          label={`The chance of an unseen attack, by ${x.name.toLowerCase()}`}
          width={740}
          height={280}
          x={x}
          y={{ format: chance, isLogarithmic: true, goal: target }}
          lines={lines}
        />
      </div>
    </Card>
  );
}

export function SuggestionCard({ plan, present }: { plan: Plan; present?: AuditSettings }) {
  const { suggestion, target } = plan;
  return (
    <Card
      title="Suggested settings"
      hint="The fewest replicas that meet your goal, and a shorter timeout if need be."
    >
      <div className="card-body stack">
        {suggestion ? (
          <>
            <Facts
              of={{
                ...inWords(suggestion.settings),
                "The chance": `${chance(suggestion.total_probability)}, with reordering`,
              }}
            />
            <ApplyButton
              primary
              label="Apply the suggestion…"
              of={suggestion.settings}
              present={present}
            />
          </>
        ) : (
          <Notice tone="warning">
            No settings bring the chance down to {chance(target)} with so many compromised peers.
          </Notice>
        )}
      </div>
    </Card>
  );
}

interface ApplyProps {
  label: string;
  of: AuditSettings;
  /** The fleet's, once they are known. */
  present?: AuditSettings;
  primary?: boolean;
}

export function ApplyButton({ label, of, present, primary }: ApplyProps) {
  const isAdmin = useCan("administer");
  if (!present) return null;
  const changed = SETTING_NAMES.filter((name) => of[name] !== present[name]);
  if (changed.length === 0) return <p className="muted">The fleet has these settings.</p>;
  if (!isAdmin) return <p className="muted">An admin can apply these settings.</p>;
  return (
    <div>
      <AskButton
        label={label}
        look={primary ? "primary" : ""}
        title="Apply these settings to every host"
        verb="Apply"
        onSubmit={() => changeAuditSettings(of)}
      >
        <Table label="Changes" columns={["Setting", "Now", "New"]} empty="None.">
          {changed.map((name) => (
            <tr key={name}>
              <td>{SETTINGS[name].label}</td>
              <td className="muted">{present[name]}</td>
              <td>{of[name]}</td>
            </tr>
          ))}
        </Table>
        {of.replicas > present.replicas && (
          <p>Each further replica costs a host as much disk and traffic again as its own log.</p>
        )}
      </AskButton>
    </div>
  );
}
