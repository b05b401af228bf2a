/** All that the search page shows is decided by its URL. */
import type { Parameters } from "../api/address";
import { amend } from "../routing/location";
import {
  decodeFilters,
  encodeFilters,
  isFieldName,
  withFilter,
  type Filter,
} from "./filters/filters";

export type Order = "oldest" | "newest";

export interface View {
  query: string;
  filters: Filter[];
  from: string;
  to: string;
  /** After the time, which is always shown. */
  columns: string[];
  facets: string[];
  order: Order;
  tail: boolean;
  /** The id of the selected event. */
  event: string;
}

export const USUAL_COLUMNS = ["host.name", "user.name", "process.name", "message"];
export const USUAL_FACETS = [
  "host.name",
  "event.action",
  "process.name",
  "user.name",
  "event.outcome",
  "file.path",
  "destination.ip",
];
export const MOST_FIELDS = 20;

/** An empty parameter is left out of an address, and so could not say "none". */
const NONE = "-";

function readNames(text: string | null, usual: string[]): string[] {
  return text ? [...new Set(text.split(",").filter(isFieldName))].slice(0, MOST_FIELDS) : usual;
}

function writeNames(names: string[], usual: string[]): string {
  return names.join() === usual.join() ? "" : names.join() || NONE;
}

export function readView(parameters: URLSearchParams): View {
  const read = (name: string) => parameters.get(name) ?? "";
  return {
    query: read("query"),
    filters: decodeFilters(read("filter")) ?? [],
    from: read("from"),
    to: read("to"),
    columns: readNames(parameters.get("columns"), USUAL_COLUMNS),
    facets: readNames(parameters.get("facets"), USUAL_FACETS),
    order: read("order") === "newest" ? "newest" : "oldest",
    tail: read("tail") === "on",
    event: read("event"),
  };
}

export function parametersOf({
  filters,
  columns,
  facets,
  order,
  tail,
  ...texts
}: View): Parameters {
  return {
    ...texts,
    filter: encodeFilters(filters),
    columns: writeNames(columns, USUAL_COLUMNS),
    facets: writeNames(facets, USUAL_FACETS),
    order: order === "newest" ? order : "",
    tail: tail ? "on" : "",
  };
}

export function currentView(): View {
  return readView(new URLSearchParams(location.search));
}

/** Each change is a step that Back undoes. */
export function changeView(changes: Partial<View>): void {
  const before = currentView();
  const after = parametersOf({ ...before, ...changes });
  amend(after, { replace: JSON.stringify(after) === JSON.stringify(parametersOf(before)) });
}

/** Walking through a hundred events must not cost a hundred steps back. */
export function selectEvent(event: string): void {
  amend({ event });
}

export function addFilter(filter: Filter): void {
  changeView({ filters: withFilter(currentView().filters, filter) });
}

export function toggleField(list: "columns" | "facets", field: string): void {
  const names = currentView()[list];
  if (names.includes(field)) {
    changeView({ [list]: names.filter((name) => name !== field) });
  } else {
    // A new facet goes where it is seen, and a new column before the sentence that fills the row.
    const at = list === "facets" ? 0 : names.length - Number(names.at(-1) === "message");
    changeView({ [list]: names.toSpliced(at, 0, field) });
  }
}

export function moveColumn(field: string, to: number): void {
  const others = currentView().columns.filter((name) => name !== field);
  changeView({ columns: others.toSpliced(to, 0, field) });
}
