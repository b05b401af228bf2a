import { getRules } from "../api/detections";
import type { Schemas } from "../api/types";
import { useLive, valueOf } from "../api/useLive";
import { amend, useParameters } from "../routing/location";
import { count } from "../text/format";
import { Logged } from "../text/Logged";
import { Awaited, Badge } from "../ui/feedback";
import { Segmented } from "../ui/Segmented";
import { SelectableRow } from "../ui/SelectableRow";
import { useCan } from "../ui/session";
import { Frame } from "./Frame";
import { LevelFilter, Select } from "./HitFilters";
import { InstallButton } from "./InstallButton";
import { LEVEL_NAMES, LevelBadge } from "./Level";
import { Warnings } from "./parts";
import { BulkMenu } from "./ruleActions";
import { RulePanel } from "./RulePanel";
import { tacticName } from "./view";

type Rule = Schemas["RuleSummary"];
type Unsupported = Schemas["UnsupportedRule"];

const POLL_SECONDS = 30;
/** A checkout has thousands of rules for other products. */
const MOST_ROWS = 500;

export function RulesTab() {
  const parameters = useParameters();
  const rule = parameters.get("rule");
  const answer = useLive(getRules, POLL_SECONDS);
  const listed = valueOf(answer);
  const { able = [], unable = [] } = listed ? passing(listed, parameters) : {};
  const actions = useCan("administer") && (
    <>
      <BulkMenu rules={parameters.get("show") === "unsupported" ? unable : able} />
      <InstallButton />
    </>
  );
  return (
    <Frame tab="Rules" actions={actions} panel={rule && <RulePanel id={rule} />}>
      <Awaited answer={answer}>{(value) => <Listing listed={value} />}</Awaited>
    </Frame>
  );
}

function passing({ rules, unsupported }: Schemas["RuleList"], parameters: URLSearchParams) {
  const words = (parameters.get("find") ?? "").toLowerCase().split(/\s+/);
  const has = (...texts: string[]) =>
    words.every((it) => texts.join(" ").toLowerCase().includes(it));
  const [tactic, origin] = [parameters.get("tactic"), parameters.get("origin")];
  const levels = Object.keys(LEVEL_NAMES);
  const lowest = levels.indexOf(parameters.get("level") ?? "informational");
  return {
    able: rules.filter(
      (it) =>
        has(
          it.id,
          it.title,
          it.log_source,
          ...it.tags,
          ...it.techniques.map(({ name }) => name ?? ""),
        ) &&
        levels.indexOf(it.level) <= lowest &&
        (!tactic || it.tactics.includes(tactic)) &&
        (!origin || it.origin === origin),
    ),
    unable: unsupported.filter((it) => has(it.id, it.title, it.path, it.reason)),
  };
}

function Listing({ listed }: { listed: Schemas["RuleList"] }) {
  const parameters = useParameters();
  const { able, unable } = passing(listed, parameters);
  const showsUnable = parameters.get("show") === "unsupported";
  const shown = showsUnable ? unable : able;
  const tactics = [...new Set(listed.rules.flatMap((rule) => rule.tactics))].sort();
  const origins = [
    ["shipped", "Shipped"],
    ["installed", "Installed"],
  ] as const;
  return (
    <>
      <div className="row">
        <Segmented
          label="Rules that"
          value={showsUnable ? "unsupported" : ""}
          options={[
            { value: "", label: `Can run ${count(able.length)}` },
            { value: "unsupported", label: `Cannot run ${count(unable.length)}` },
          ]}
          onChange={(show) => amend({ show })}
        />
        <input
          className="input rule-finder"
          type="search"
          aria-label="Find a rule"
          placeholder="Title, tag, technique or id"
          value={parameters.get("find") ?? ""}
          onChange={(event) => amend({ find: event.target.value })}
        />
        {!showsUnable && (
          <>
            <LevelFilter level={parameters.get("level")} />
            <Select
              label="Tactic"
              name="tactic"
              value={parameters.get("tactic")}
              choices={tactics.map((id) => [id, tacticName(id)])}
            />
            <Select
              label="Origin"
              name="origin"
              value={parameters.get("origin")}
              choices={origins}
            />
          </>
        )}
      </div>
      <Warnings of={listed.warnings} />
      <div className="card">
        {shown.length === 0 ? (
          <p className="card-body muted">
            {showsUnable && listed.unsupported.length === 0
              ? "Every rule can run."
              : "No rule passes these filters."}
          </p>
        ) : (
          <RuleTable rules={shown.slice(0, MOST_ROWS)} areUnable={showsUnable} />
        )}
        {shown.length > MOST_ROWS && (
          <footer className="muted">
            These are the first {MOST_ROWS} of {count(shown.length)}. Type a word to find the
            others.
          </footer>
        )}
      </div>
    </>
  );
}

function RuleTable({ rules, areUnable }: { rules: (Rule | Unsupported)[]; areUnable: boolean }) {
  const selected = useParameters().get("rule");
  const stop = rules.find(({ id }) => id === selected) ?? rules[0];
  return (
    <table className="table selectable rule-table" aria-label="Rules">
      <thead>
        {areUnable ? (
          <tr>
            <th className="hit-rule">Rule</th>
            <th>Why it cannot run</th>
          </tr>
        ) : (
          <tr>
            <th>Rule</th>
            <th className="rule-attack">ATT&amp;CK</th>
            <th className="rule-source">Log source</th>
            <th className="number rule-hits">Hits</th>
          </tr>
        )}
      </thead>
      <tbody>
        {rules.map((rule) => (
          <SelectableRow
            key={rule.id}
            selected={rule.id === selected}
            tabStop={rule === stop}
            onSelect={() => amend({ rule: rule.id })}
          >
            {"reason" in rule ? <UnableCells rule={rule} /> : <AbleCells rule={rule} />}
          </SelectableRow>
        ))}
      </tbody>
    </table>
  );
}

function AbleCells({ rule }: { rule: Rule }) {
  const attack = [...rule.tactics.map(tacticName), ...rule.techniques.map(({ id }) => id)];
  return (
    <>
      <td className={rule.enabled ? undefined : "muted"}>
        <LevelBadge level={rule.level} /> {!rule.enabled && <Badge>Disabled</Badge>}{" "}
        {rule.enabled && rule.failure && <Badge tone="danger">Failed</Badge>}{" "}
        {rule.enabled && rule.noisy && <Badge tone="warning">Noisy</Badge>}{" "}
        <Logged variant="prose" text={rule.title} />{" "}
        {rule.origin === "installed" && <Badge tone="accent">Installed</Badge>}
      </td>
      <td className="muted">{attack.join(", ")}</td>
      <td className="muted rule-source">{rule.log_source}</td>
      <td className={rule.hits ? "number" : "number muted"}>
        {rule.enabled ? count(rule.hits) : "–"}
      </td>
    </>
  );
}

function UnableCells({ rule }: { rule: Unsupported }) {
  return (
    <>
      <td>
        <Logged variant="prose" text={rule.title} />
      </td>
      <td className="muted">
        <Logged variant="prose" text={rule.reason} />
      </td>
    </>
  );
}
