import { useState } from "react";
import { createApiToken, getApiTokens, revokeApiToken } from "../api/people";
import type { ApiToken, Role, Schemas } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { toSecond } from "../text/format";
import { zoneLabel } from "../text/zone";
import { Ask, ShownOnce } from "../ui/dialogs";
import { Awaited, Badge } from "../ui/feedback";
import { Choice, Field, type Typed } from "../ui/forms";
import { Icon } from "../ui/Icon";
import { Card } from "../ui/layout";
import { useUser } from "../ui/session";
import { ROLE_NAMES } from "./roles";

const DAY_SECONDS = 86_400;
const LIFETIMES = { "1 day": 1, "30 days": 30, "90 days": 90, "1 year": 365, "2 years": 730 };

type Step = "naming" | { made: Schemas["NewApiToken"] } | { revoking: ApiToken };

export function TokensCard({ whose }: { whose: "own" | "everyone" }) {
  const user = useUser();
  const answer = useAnswer(getApiTokens);
  const [step, setStep] = useState<Step>();
  const close = () => setStep(undefined);

  async function create(typed: Typed) {
    const made = await createApiToken({
      name: typed("name"),
      role: typed("role") as Role,
      expires_in_seconds: Number(typed("days")) * DAY_SECONDS,
    });
    setStep({ made });
    answer.retry();
  }

  return (
    <Card
      title="API tokens"
      hint={
        whose === "own"
          ? "For scripts, and for the command line on another machine."
          : "Everyone’s. People make their own on their account page."
      }
      action={
        <button className="button" onClick={() => setStep("naming")}>
          <Icon name="plus" />
          New token
        </button>
      }
    >
      <Awaited answer={answer}>
        {({ tokens }) => (
          <TokenTable
            tokens={tokens.filter((token) => whose === "everyone" || token.user === user.name)}
            showsUser={whose === "everyone"}
            onRevoke={(revoking) => setStep({ revoking })}
          />
        )}
      </Awaited>
      {step === "naming" && (
        <Ask title="New API token" verb="Make the token" onSubmit={create} onClose={close}>
          <Field
            label="What it is for"
            name="name"
            placeholder="prometheus"
            maxLength={64}
            required
          />
          <Choice
            label="Role"
            name="role"
            defaultValue={user.role === "admin" ? "auditor" : user.role}
          >
            {(user.role === "admin" ? ROLE_NAMES : [user.role]).map((role) => (
              <option key={role}>{role}</option>
            ))}
          </Choice>
          <Choice label="Expires after" name="days" defaultValue={90}>
            {Object.entries(LIFETIMES).map(([words, days]) => (
              <option key={days} value={days}>
                {words}
              </option>
            ))}
          </Choice>
        </Ask>
      )}
      {typeof step === "object" && "made" in step && (
        <ShownOnce title={`The token “${step.made.name}”`} secret={step.made.token} onClose={close}>
          <p className="muted">
            Send it as <code>Authorization: Bearer</code>, or put it in <code>SEALTRACE_TOKEN</code>{" "}
            for <code>sealtrace --server</code>.
          </p>
        </ShownOnce>
      )}
      {typeof step === "object" && "revoking" in step && (
        <Ask
          title={`Revoke “${step.revoking.name}”?`}
          verb="Revoke"
          onSubmit={() => revokeApiToken(step.revoking.id).then(close).then(answer.retry)}
          onClose={close}
        >
          <p>Whatever uses this token stops working at once. That cannot be undone.</p>
        </Ask>
      )}
    </Card>
  );
}

interface TableProps {
  tokens: ApiToken[];
  showsUser: boolean;
  onRevoke: (token: ApiToken) => void;
}

function TokenTable({ tokens, showsUser, onRevoke }: TableProps) {
  if (tokens.length === 0) return <p className="card-body muted">There are none yet.</p>;
  const isOver = (token: ApiToken) => Number(token.status !== "active");
  return (
    <div className="people-table">
      <table className="table" aria-label="API tokens">
        <thead>
          <tr>
            <th>Name</th>
            {showsUser && <th>Person</th>}
            <th>Role</th>
            <th>Last used ({zoneLabel()})</th>
            <th>Expires ({zoneLabel()})</th>
            <th aria-label="Actions" />
          </tr>
        </thead>
        <tbody>
          {[...tokens]
            .sort((one, other) => isOver(one) - isOver(other))
            .map((token) => (
              <tr key={token.id} className={isOver(token) ? "muted" : undefined}>
                <td>
                  {token.name} <code className="muted">{token.id}</code>
                </td>
                {showsUser && <td>{token.user}</td>}
                <td>{token.role}</td>
                <td>{token.used_at ? <time>{toSecond(token.used_at)}</time> : "Never"}</td>
                <td>
                  <time>{toSecond(token.expires_at)}</time>
                </td>
                <td className="number">
                  {isOver(token) ? (
                    <Badge>{token.status}</Badge>
                  ) : (
                    <button className="button compact" onClick={() => onRevoke(token)}>
                      Revoke
                    </button>
                  )}
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
