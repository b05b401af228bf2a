import { useEffect, useState } from "react";
import { SIGNED_OUT } from "../api/problem";
import { useAnswer } from "../api/useAnswer";
import { ImportProvider } from "../imports/ImportProvider";
import { usePath } from "../routing/location";
import { Awaited } from "../ui/feedback";
import { ErrorBoundary } from "./ErrorBoundary";
import { Header } from "./Header";
import { Page } from "./Page";
import { openSession } from "./session";
import { SignedOut } from "./SignedOut";
import "./shell.css";

export function App() {
  const session = useAnswer(openSession);
  return (
    <div className="app">
      <Awaited answer={session} failure="Sealtrace did not load">
        {({ signedIn, refusal }) => (signedIn ? <SignedIn /> : <SignedOut refusal={refusal} />)}
      </Awaited>
    </div>
  );
}

function SignedIn() {
  const path = usePath();
  const [ended, setEnded] = useState(false);
  useEffect(() => {
    const onSignedOut = () => setEnded(true);
    window.addEventListener(SIGNED_OUT, onSignedOut);
    return () => window.removeEventListener(SIGNED_OUT, onSignedOut);
  }, []);
  if (ended) return <SignedOut />;
  return (
    <ImportProvider>
      <a className="button skip-link" href="#main">
        Skip to content
      </a>
      <Header onSignedOut={() => setEnded(true)} />
      <main id="main" key={path} className="scroll" tabIndex={-1}>
        <ErrorBoundary>
          <Page path={path} />
        </ErrorBoundary>
      </main>
    </ImportProvider>
  );
}
