/** Text that is being written. It outlasts a reload, and a look at another page. */
import { useState } from "react";
import type { Schemas } from "../api/types";
import { useUser } from "../ui/session";

/** What was typed, and the stored text from which it began. */
export type Draft = Schemas["TextChange"];

function usePrefix(): string {
  return `sealtrace.draft.${useUser().name}.`;
}

export function useDraftNames(): string[] {
  const prefix = usePrefix();
  const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(prefix));
  return keys.map((key) => key.slice(prefix.length));
}

export function useDraft(name: string): [Draft | undefined, (draft?: Draft) => void] {
  const key = usePrefix() + name;
  const [draft, setDraft] = useState(() => {
    const stored = sessionStorage.getItem(key);
    return stored ? (JSON.parse(stored) as Draft) : undefined;
  });
  function keep(next?: Draft) {
    setDraft(next);
    if (next) sessionStorage.setItem(key, JSON.stringify(next));
    else sessionStorage.removeItem(key);
  }
  return [draft, keep];
}
