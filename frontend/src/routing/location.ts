import { useMemo, useSyncExternalStore } from "react";
import { address, type Parameters } from "../api/address";

export function subscribe(onChange: () => void): () => void {
  window.addEventListener("popstate", onChange);
  return () => window.removeEventListener("popstate", onChange);
}

export function usePath(): string {
  return useSyncExternalStore(subscribe, () => location.pathname);
}

export function useParameters(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  window.dispatchEvent(new PopStateEvent("popstate"));
}

/** Records a change of view in the URL. Back still leads to the previous question. */
export function amend(changes: Parameters, { replace = true } = {}): void {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  navigate(address(location.pathname, { ...current, ...changes }), { replace });
}

/** The key of `choices` that a parameter names, if it names one. */
export function chosen<Key extends string>(
  choices: Record<Key, unknown>,
  value: string | null,
): Key | undefined {
  return value !== null && Object.hasOwn(choices, value) ? (value as Key) : undefined;
}
