import { useState } from "react";
import { address } from "../api/address";
import { getExceptions, getRules, removeException } from "../api/detections";
import type { Schemas } from "../api/types";
import { useAction } from "../api/useAction";
import { useLive } from "../api/useLive";
import { Link } from "../routing/Link";
import { ruleLink } from "../routing/links";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Awaited, Badge } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";
import { ExceptionDialog } from "./ExceptionDialog";
import { Frame } from "./Frame";
import { Source } from "./parts";
import { POLL_SECONDS } from "./view";

export function ExceptionsTab() {
  const canChange = useCan("investigate");
  return (
    <Frame tab="Exceptions">
      <Awaited answer={useLive(getExceptions, POLL_SECONDS)}>
        {({ exceptions }) => (
          <Card
            title="Exceptions"
            hint="Each sets aside the past and future hits that match its query. They are still counted, and can be shown."
            action={canChange && <AddButton />}
          >
            {exceptions.length === 0 ? (
              <p className="card-body muted">
                There are none. The quickest way to write one is from a{" "}
                <Link to="/detections">hit</Link> that is harmless.
              </p>
            ) : (
              <ul className="divided">
                {exceptions.map((it) => (
                  <Item key={it.id} exception={it} canChange={canChange} />
                ))}
              </ul>
            )}
          </Card>
        )}
      </Awaited>
    </Frame>
  );
}

function AddButton() {
  const [rules, setRules] = useState<Schemas["RuleSummary"][]>();
  const action = useAction();
  async function open() {
    const listed = await getRules(new AbortController().signal);
    setRules(listed.rules.toSorted((one, other) => other.hits - one.hits));
  }
  return (
    <>
      <Failure message={action.error?.message} />
      <button className="button" onClick={() => action.run(open)}>
        Add an exception…
      </button>
      {rules && <ExceptionDialog rules={rules} onClose={() => setRules(undefined)} />}
    </>
  );
}

interface ItemProps {
  exception: Schemas["RuleException"];
  canChange: boolean;
}

function Item({ exception, canChange }: ItemProps) {
  const { id, rule, title, query, reason, expires, expired, hits } = exception;
  return (
    <li className="row exception">
      <div className="stack tight grow">
        <h3 className="row">
          <span className="muted">{id}</span>
          {rule && title ? (
            <Link to={ruleLink(rule)}>
              <Logged variant="prose" text={title} />
            </Link>
          ) : (
            <span>{rule ? "A rule that was removed" : "All rules"}</span>
          )}
          {expired && <Badge tone="warning">Expired</Badge>}
        </h3>
        <p className="code-block">
          {query === null ? (
            <span className="muted">Hidden from your role, as it may hold a secret.</span>
          ) : (
            <Source text={query} />
          )}
        </p>
        <p>
          <Logged variant="prose" text={reason} />
        </p>
        <p className="muted small">
          <Logged variant="prose" text={exception.created_by} />,{" "}
          <Moment at={exception.created_at} />
          {expires && (
            <>
              {" · covers events until "}
              <Moment at={expires} />
            </>
          )}
          {exception.masked && " · sees command lines with their secrets masked"}
        </p>
      </div>
      <Link to={address("/detections", { status: "excepted", rule, group: "rule" })}>
        {exception.has_more && "at least "}
        {plural(hits, "hit")}
      </Link>
      {canChange && (
        <AskButton
          label="Remove…"
          look="compact"
          title={`Remove exception ${id}`}
          verb="Remove"
          onSubmit={() => removeException(id)}
        >
          <p>The hits that only it covers are open again, unless they were dismissed.</p>
        </AskButton>
      )}
    </li>
  );
}
