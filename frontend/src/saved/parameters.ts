/** A saved search is the search page's URL parameters, without the selected event. */
import { address } from "../api/address";
import type { SavedSearch } from "../api/savedSearches";

type Saved = SavedSearch["parameters"];

export function savable(parameters: URLSearchParams): Saved {
  return Object.fromEntries([...parameters].filter(([name, value]) => value && name !== "event"));
}

export function isSame(one: Saved, other: Saved): boolean {
  return [...Object.keys(one), ...Object.keys(other)].every((name) => one[name] === other[name]);
}

export function savedLink({ parameters }: SavedSearch): string {
  return address("/search", parameters);
}
