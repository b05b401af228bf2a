import { useState } from "react";
import { changePassword } from "../api/people";
import { useAction } from "../api/useAction";
import { Link } from "../routing/Link";
import { Notice } from "../ui/feedback";
import { Failure, Field, Form, type Typed } from "../ui/forms";
import { Card } from "../ui/layout";
import { useUser } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { NewPassword, typedPassword } from "./NewPassword";
import { ROLES } from "./roles";
import { TokensCard } from "./TokensCard";

export function AccountPage() {
  useTitle("Account");
  const { name, role, method } = useUser();
  const [passwordChanges, setPasswordChanges] = useState(0);
  return (
    <div className="page">
      <div className="stack tight">
        <h1>Account</h1>
        <p className="muted">
          You are signed in as <strong>{name}</strong>. {ROLES[role]}
        </p>
      </div>
      {method === "link" && (
        <Notice tone="accent">
          <p>
            You came in by a link from the data folder, and need no account. If others use this
            server too, <Link to="/people">give each person one</Link>, so that the ledger can say
            who did what.
          </p>
        </Notice>
      )}
      {method === "oidc" && (
        <Notice tone="accent">Your password and your role come from your sign-in provider.</Notice>
      )}
      {method === "password" && (
        <PasswordCard name={name} onChanged={() => setPasswordChanges(passwordChanges + 1)} />
      )}
      <TokensCard key={passwordChanges} whose="own" />
    </div>
  );
}

function PasswordCard({ name, onChanged }: { name: string; onChanged: () => void }) {
  const action = useAction();
  const [changed, setChanged] = useState(false);
  async function submit(typed: Typed) {
    setChanged(false);
    await changePassword({
      current_password: typed("current"),
      password: typedPassword(typed),
      keep_tokens: !typed("revoke"),
    });
    setChanged(true);
    onChanged();
  }
  return (
    <Card title="Password" hint="Changing it signs your other browsers out.">
      <Form action={action} onSubmit={submit} className="card-body stack password-form">
        <Field
          label="Current password"
          name="current"
          type="password"
          autoComplete="current-password"
          required
        />
        <NewPassword user={name} />
        <label className="check">
          <input type="checkbox" name="revoke" defaultChecked />
          Also revoke my API tokens
        </label>
        <Failure message={action.error?.message} />
        <div role="status" hidden={!changed}>
          <Notice tone="good">Your password is changed.</Notice>
        </div>
        <div>
          <button className="button primary" disabled={action.busy}>
            Change password
          </button>
        </div>
      </Form>
    </Card>
  );
}
