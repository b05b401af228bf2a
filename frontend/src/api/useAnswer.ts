import { useEffect, useState } from "react";

export type Outcome<T> = { state: "ready"; value: T } | { state: "failed"; error: Error };
export type Answer<T> = (Outcome<T> | { state: "loading" }) & { retry: () => void };
export type Question<T> = (signal: AbortSignal) => Promise<T>;

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** Asks again whenever `ask` changes, so keep it stable. A stale answer is never returned. */
export function useAnswer<T>(ask: Question<T>): Answer<T> {
  const [attempt, setAttempt] = useState(0);
  const [last, setLast] = useState<{ ask: Question<T>; attempt: number; outcome: Outcome<T> }>();
  useEffect(() => {
    const controller = new AbortController();
    function settle(outcome: Outcome<T>) {
      if (!controller.signal.aborted) setLast({ ask, attempt, outcome });
    }
    ask(controller.signal).then(
      (value) => settle({ state: "ready", value }),
      (thrown: unknown) => settle({ state: "failed", error: asError(thrown) }),
    );
    return () => controller.abort();
  }, [ask, attempt]);
  const retry = () => setAttempt(attempt + 1);
  const isCurrent = last?.ask === ask && last.attempt === attempt;
  return isCurrent ? { ...last.outcome, retry } : { state: "loading", retry };
}
