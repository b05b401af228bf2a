import { changeAuditSettings, type AuditSettings } from "../api/audits";
import { Link } from "../routing/Link";
import { plural } from "../text/format";
import { AskButton } from "../ui/AskButton";
import { Field, type Typed } from "../ui/forms";
import { Card, Facts } from "../ui/layout";
import { useCan } from "../ui/session";

/** The letters are those of the docs and the command line's help. */
export const SETTINGS = {
  replicas: { label: "Replicas of each block (r)", min: 1, step: 1 },
  challenges: { label: "Challenges a round (w)", min: 1, step: 1 },
  period: { label: "Seconds a round (T)", min: 1, step: "any" },
  timeout: { label: "Seconds to answer (µ)", min: 0.1, step: "any" },
} satisfies Record<keyof AuditSettings, object>;

export const SETTING_NAMES = Object.keys(SETTINGS) as (keyof AuditSettings)[];

export function inWords({ period, challenges, timeout, replicas }: AuditSettings) {
  return {
    "Each block": `is kept by ${plural(replicas, "peer")}`,
    "Each host": `challenges ${plural(challenges, "peer")} every ${period} s`,
    "An audit": `fails after ${timeout} s without an answer`,
  };
}

function save(typed: Typed) {
  const entries = SETTING_NAMES.map((name) => [name, Number(typed(name))]);
  return changeAuditSettings(Object.fromEntries(entries) as AuditSettings);
}

export function SettingsCard({ settings }: { settings: AuditSettings }) {
  const action = useCan("administer") && (
    <AskButton label="Change…" title="Change how hosts audit" verb="Save" onSubmit={save}>
      <div className="audit-fields">
        {SETTING_NAMES.map((name) => (
          <Field
            key={name}
            name={name}
            type="number"
            required
            defaultValue={settings[name]}
            {...SETTINGS[name]}
          />
        ))}
      </div>
      <p className="muted">Hosts learn of it at once, and the change goes into the ledger.</p>
    </AskButton>
  );
  return (
    <Card title="Settings" action={action}>
      <div className="card-body stack">
        <Facts of={inWords(settings)} />
        <Link to="/audits/planner">Are these enough? Ask the planner</Link>
      </div>
    </Card>
  );
}
