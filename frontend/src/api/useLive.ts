/** Answers that keep themselves up to date, and the knowledge of when they do not. */
import { useEffect, useState, useSyncExternalStore } from "react";
import { unreachable } from "./problem";
import { serverNow } from "./serverClock";
import { asError, type Answer, type Outcome, type Question } from "./useAnswer";

const PATIENCE_MILLISECONDS = 10_000;
const REFRESH = "sealtrace:refresh";
const STALENESS = "sealtrace:staleness";

export interface Staleness {
  /** When the answer that is still shown arrived. */
  since: number;
  error: Error;
}

const stale = new Map<AbortSignal, Staleness>();

function mark(poller: AbortSignal, staleness: Staleness | undefined) {
  if (staleness) stale.set(poller, staleness);
  else if (!stale.delete(poller)) return;
  window.dispatchEvent(new Event(STALENESS));
}

function subscribe(onChange: () => void): () => void {
  window.addEventListener(STALENESS, onChange);
  return () => window.removeEventListener(STALENESS, onChange);
}

/** Set while any live answer on the page is out of date. */
export function useStaleness(): Staleness | undefined {
  return useSyncExternalStore(subscribe, () => stale.values().next().value);
}

/** After a change, every live answer is asked for at once. */
export function refreshLive(): void {
  window.dispatchEvent(new Event(REFRESH));
}

/** Like `useAnswer`, but asks again and again while the tab is visible. */
export function useLive<T>(ask: Question<T>, seconds = 2): Answer<T> {
  const [last, setLast] = useState<{ ask: Question<T>; outcome: Outcome<T> }>();
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    let answeredAt: number | undefined;
    let turns = 0;
    async function poll() {
      clearTimeout(timer);
      if (document.hidden && turns > 0) return;
      const turn = ++turns;
      // A first answer may be slow; a server that hangs later must not leave it looking current.
      const limits = answeredAt ? [AbortSignal.timeout(PATIENCE_MILLISECONDS)] : [];
      const outcome = await ask(AbortSignal.any([signal, ...limits])).then(
        (value): Outcome<T> => ({ state: "ready", value }),
        (thrown: unknown): Outcome<T> => ({
          state: "failed",
          error: thrown instanceof DOMException ? unreachable() : asError(thrown),
        }),
      );
      if (signal.aborted || turn !== turns) return;
      if (outcome.state === "failed" && answeredAt) {
        mark(signal, { since: answeredAt, error: outcome.error });
      } else {
        if (outcome.state === "ready") answeredAt = serverNow();
        mark(signal, undefined);
        setLast({ ask, outcome });
      }
      timer = setTimeout(pollNow, seconds * 1000);
    }
    const pollNow = () => void poll();
    document.addEventListener("visibilitychange", pollNow, { signal });
    window.addEventListener(REFRESH, pollNow, { signal });
    pollNow();
    return () => {
      controller.abort();
      clearTimeout(timer);
      mark(signal, undefined);
    };
  }, [ask, seconds]);
  return { ...(last?.ask === ask ? last.outcome : { state: "loading" }), retry: refreshLive };
}

export function valueOf<T>(answer: Answer<T>): T | undefined {
  return answer.state === "ready" ? answer.value : undefined;
}
