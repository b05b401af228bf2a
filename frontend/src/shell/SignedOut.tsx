import { Sentence } from "../text/Sentence";
import { CodeBlock } from "../ui/CodeBlock";
import { Notice } from "../ui/feedback";
import { useTitle } from "../ui/useTitle";
import logo from "./logo.svg";

export function SignedOut({ refusal }: { refusal?: string }) {
  useTitle("Sign in");
  return (
    <main className="card signed-out stack">
      <img src={logo} alt="" />
      <h1>Sign in to Sealtrace</h1>
      {refusal && (
        <Notice tone="danger">
          <Sentence text={refusal} />
        </Notice>
      )}
      <p>Run this on the server’s machine, then open the link that it prints:</p>
      <CodeBlock text="sealtrace sign-in" />
      <p className="muted">
        Each link works once. If the server was started with <code>--data</code>, name the same
        folder here.
      </p>
      <button className="button" onClick={() => location.reload()}>
        I signed in from another tab
      </button>
    </main>
  );
}
