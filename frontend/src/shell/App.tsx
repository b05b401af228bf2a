import { useCallback, useEffect, useMemo, useState } from "react";
import { getSession } from "../api/people";
import { ACCESS_REFUSED } from "../api/problem";
import { useAnswer } from "../api/useAnswer";
import { ImportProvider } from "../imports/ImportProvider";
import { arrive, type Arrival } from "../people/arrival";
import { SetPasswordPage } from "../people/SetPasswordPage";
import { SignInPage } from "../people/SignInPage";
import { usePath } from "../routing/location";
import { useZone } from "../text/zone";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import { Awaited } from "../ui/feedback";
import { SessionContext } from "../ui/session";
import { StaleBanner } from "../ui/StaleBanner";
import { Header } from "./Header";
import { Page } from "./Page";
import "../people/people.css";
import "./shell.css";

export function App() {
  const arrival = useAnswer(arrive);
  return (
    <div className="app">
      <Awaited answer={arrival} failure="Sealtrace did not load">
        {(first) => <Gate first={first} />}
      </Awaited>
    </div>
  );
}

function Gate({ first }: { first: Arrival }) {
  const [{ session, refusal, invitation }, setState] = useState(first);
  const refresh = useCallback(async () => {
    const latest = await getSession();
    // A refusal is stale once someone has been signed in.
    setState((old) => ({
      ...old,
      session: latest,
      refusal: old.session.user ? undefined : old.refusal,
    }));
  }, []);
  useEffect(() => {
    // Coming back to the tab finds a sign-in, or a sign-out, that happened in another.
    const listening = new AbortController();
    for (const type of [ACCESS_REFUSED, "focus"]) {
      const onChange = () => void refresh().catch(() => undefined);
      window.addEventListener(type, onChange, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [refresh]);
  const { user } = session;
  const signedIn = useMemo(() => (user ? { user, refresh } : undefined), [user, refresh]);

  if (invitation) {
    return <SetPasswordPage {...invitation} onSignedIn={(session) => setState({ session })} />;
  }
  if (!signedIn) {
    return (
      <SignInPage
        session={session}
        refusal={refusal}
        onSignedIn={(session) => setState({ session })}
      />
    );
  }
  return (
    <SessionContext value={signedIn}>
      <Workspace key={signedIn.user.name} />
    </SessionContext>
  );
}

function Workspace() {
  const path = usePath();
  const zone = useZone();
  return (
    <ImportProvider>
      <a className="button skip-link" href="#main">
        Skip to content
      </a>
      <Header />
      <StaleBanner />
      <main id="main" key={`${path} ${zone}`} className="scroll" tabIndex={-1}>
        <ErrorBoundary>
          <Page path={path} />
        </ErrorBoundary>
      </main>
    </ImportProvider>
  );
}
