/** The case that one click pins into. Each person has their own, in all of this browser's tabs. */
import { useSyncExternalStore } from "react";
import { useUser } from "../ui/session";

const CHOSEN = "sealtrace:case-chosen";

function subscribe(onChange: () => void): () => void {
  const controller = new AbortController();
  for (const type of [CHOSEN, "storage"]) window.addEventListener(type, onChange, controller);
  return () => controller.abort();
}

export function useCurrentCase(): [id: number | undefined, choose: (id: number) => void] {
  const key = `sealtrace.case.${useUser().name}`;
  const stored = useSyncExternalStore(subscribe, () => localStorage.getItem(key));
  function choose(id: number) {
    localStorage.setItem(key, String(id));
    window.dispatchEvent(new Event(CHOSEN));
  }
  return [stored ? Number(stored) : undefined, choose];
}
