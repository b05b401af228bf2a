import { answer, GET, type Query } from "./client";
import type { Schemas } from "./types";

export type Histogram = Schemas["Histogram"];
export type Facet = Schemas["Facet"];
export type ExportFormat = NonNullable<Query<"/api/v1/events/export">["format"]>;

/** What each question about a search shares. */
export interface Criteria {
  query: string;
  from?: string;
  to?: string;
}

export const countEvents = (query: Criteria, signal: AbortSignal) =>
  answer(GET("/api/v1/events/count", { params: { query }, signal }));

export const getHistogram = (query: Query<"/api/v1/events/histogram">, signal: AbortSignal) =>
  answer(GET("/api/v1/events/histogram", { params: { query }, signal }));

export const getFacets = (query: Query<"/api/v1/events/facets">, signal: AbortSignal) =>
  answer(GET("/api/v1/events/facets", { params: { query }, signal }));

export const getTail = (query: Query<"/api/v1/events/tail">, signal: AbortSignal) =>
  answer(GET("/api/v1/events/tail", { params: { query }, signal }));

export const getFields = (signal: AbortSignal) => answer(GET("/api/v1/fields", { signal }));

export const getFieldValues = (query: Query<"/api/v1/fields/values">, signal: AbortSignal) =>
  answer(GET("/api/v1/fields/values", { params: { query }, signal }));

export const checkQuery = (query: string, signal: AbortSignal) =>
  answer(GET("/api/v1/query-check", { params: { query: { query } }, signal }));

export function exportUrl({ column, ...rest }: Query<"/api/v1/events/export">): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(rest)) if (value) parameters.set(name, value);
  for (const name of column ?? []) parameters.append("column", name);
  return `/api/v1/events/export?${parameters.toString()}`;
}
