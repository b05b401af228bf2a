import { useState } from "react";
import { signIn } from "../api/people";
import type { Session } from "../api/types";
import { useAction } from "../api/useAction";
import logo from "../ui/logo.svg";
import { CodeBlock } from "../ui/CodeBlock";
import { Failure, Field, Form } from "../ui/forms";
import { useTitle } from "../ui/useTitle";
import { leaveForProvider } from "./arrival";

interface Props {
  session: Session;
  refusal: string | undefined;
  onSignedIn: (session: Session) => void;
}

export function SignInPage({ session: { oidc, passwords }, refusal, onSignedIn }: Props) {
  useTitle("Sign in");
  const action = useAction();
  const [tried, setTried] = useState(false);
  return (
    <main className="card entrance stack">
      <img src={logo} alt="" />
      <h1>Sign in to Sealtrace</h1>
      <Failure message={action.error?.message ?? (tried ? undefined : refusal)} />
      {oidc && (
        <button className="button primary" onClick={() => action.run(leaveForProvider)}>
          Sign in with {oidc}
        </button>
      )}
      {oidc && passwords && <p className="divider muted small">or</p>}
      {passwords && (
        <Form
          action={action}
          onSubmit={async (typed) => {
            setTried(true);
            onSignedIn(await signIn({ name: typed("name"), password: typed("password") }));
          }}
        >
          <Field label="Name" name="name" autoComplete="username" required autoFocus={!oidc} />
          <Field
            label="Password"
            name="password"
            type="password"
            autoComplete="current-password"
            required
          />
          <button className={oidc ? "button" : "button primary"} disabled={action.busy}>
            Sign in
          </button>
        </Form>
      )}
      {oidc || passwords ? (
        <details>
          <summary className="muted">Cannot sign in?</summary>
          <div className="stack">
            <p>An admin can send you a link to choose a new password.</p>
            <OwnerLink lead="If you run the server, run this on its machine" />
          </div>
        </details>
      ) : (
        <OwnerLink lead="Run this on the server’s machine" />
      )}
    </main>
  );
}

function OwnerLink({ lead }: { lead: string }) {
  return (
    <>
      <p>{lead}, then open the link that it prints:</p>
      <CodeBlock text="sealtrace sign-in" />
      <p className="muted">
        Each link works once. If the server was started with <code>--data</code>, name the same
        folder here.
      </p>
    </>
  );
}
