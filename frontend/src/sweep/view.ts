/** A sweep's place in the URL. The list is in the fragment, which no server limits or logs. */
import { useMemo, useSyncExternalStore } from "react";
import { address, type Parameters } from "../api/address";
import { navigate, subscribe } from "../routing/location";

/** As `MAX_LIST_BYTES` on the server. */
export const MAX_LIST_BYTES = 480 * 1024;

export function useList(): string {
  const fragment = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => listIn(fragment), [fragment]);
}

function listIn(fragment: string): string {
  return new URLSearchParams(fragment.slice(1)).get("list") ?? "";
}

export function show(changes: Parameters, { list = listIn(location.hash), replace = true } = {}) {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  const fragment = list ? `#${new URLSearchParams({ list }).toString()}` : "";
  navigate(address("/sweep", { ...current, ...changes }) + fragment, { replace });
}
