import { useState } from "react";
import { asError } from "./useAnswer";

export interface Action {
  busy: boolean;
  error: Error | undefined;
  run: (work: () => Promise<unknown>) => void;
}

/** A change that the user asks for: whether it is under way, and why it failed. */
export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  function run(work: () => Promise<unknown>) {
    setBusy(true);
    setError(undefined);
    work()
      .catch((thrown: unknown) => setError(asError(thrown)))
      .finally(() => setBusy(false));
  }
  return { busy, error, run };
}
