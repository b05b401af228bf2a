import { useCallback } from "react";
import { address } from "../api/address";
import { changeRules, getRule } from "../api/detections";
import type { Schemas } from "../api/types";
import { useAction } from "../api/useAction";
import { refreshLive, useLive } from "../api/useLive";
import { Link } from "../routing/Link";
import { amend } from "../routing/location";
import { count, plural } from "../text/format";
import { Logged } from "../text/Logged";
import { AskButton } from "../ui/AskButton";
import { Awaited, Notice } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Facts } from "../ui/layout";
import { Panel } from "../ui/Panel";
import { useCan } from "../ui/session";
import { LevelBadge } from "./Level";
import { AttackTags, oneLine, Sentences, Source } from "./parts";
import { POLL_SECONDS } from "./view";

type Rule = Schemas["RuleDetail"];

export function RulePanel({ id }: { id: string }) {
  const ask = useCallback((signal: AbortSignal) => getRule(id, signal), [id]);
  return (
    <Panel title="Rule" onClose={() => amend({ rule: null })}>
      <Awaited answer={useLive(ask, POLL_SECONDS)}>{(rule) => <About rule={rule} />}</Awaited>
    </Panel>
  );
}

function About({ rule }: { rule: Rule }) {
  const canRun = rule.log_source !== "";
  const hits = address("/detections", { rule: rule.id, status: "all", group: "none" });
  const prose = (text: string | null) => text && <Logged variant="prose" text={oneLine(text)} />;
  return (
    <>
      <section>
        <p className="titled panel-lead">
          {canRun && <LevelBadge level={rule.level} />}
          {prose(rule.title)}
        </p>
        {rule.failure && <Notice tone="danger">{prose(rule.failure)}</Notice>}
        {rule.noisy && (
          <Notice tone="warning">
            It has had more hits than are kept for a host in a day. Add an exception for the
            harmless ones.
          </Notice>
        )}
        {rule.description && <p>{prose(rule.description)}</p>}
        <AttackTags tactics={rule.tactics} techniques={rule.techniques} />
        <Sentences title="What it cannot see" of={rule.caveats} />
        <Sentences title="Harmless causes" of={rule.false_positives} />
        <div className="row">
          {rule.enabled && rule.hits + rule.excepted > 0 && (
            <Link className="button compact" to={hits}>
              Show {plural(rule.hits, "hit")}
              {rule.excepted > 0 && ` and ${count(rule.excepted)} excepted`}
            </Link>
          )}
          {useCan("administer") && <Changes rule={rule} canRun={canRun} />}
        </div>
      </section>
      <section>
        <Facts
          of={{
            Id: <Logged text={rule.id} />,
            [rule.origin === "shipped" ? "Shipped as" : "Installed as"]: (
              <Logged text={rule.path} />
            ),
            Author: prose(rule.author),
          }}
        />
        <div className="code-block rule-text">
          <Source text={rule.text} />
        </div>
      </section>
    </>
  );
}

function Changes({ rule, canRun }: { rule: Rule; canRun: boolean }) {
  const action = useAction();
  const toggle = () =>
    changeRules([rule.id], rule.enabled ? "disable" : "enable").then(refreshLive);
  return (
    <>
      {canRun && (
        <button className="button compact" onClick={() => action.run(toggle)}>
          {rule.enabled ? "Disable" : "Enable"}
        </button>
      )}
      {rule.origin === "installed" && (
        <AskButton
          label="Remove…"
          look="compact"
          title="Remove this rule"
          verb="Remove"
          onSubmit={() => changeRules([rule.id], "remove").then(() => amend({ rule: null }))}
        >
          <p>
            Its hits go with it. Their triage and its exceptions are kept, in case it comes back.
          </p>
        </AskButton>
      )}
      <Failure message={action.error?.message} />
    </>
  );
}
