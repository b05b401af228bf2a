/** One function for each route that the app calls, typed by the server's OpenAPI document. */
import createClient from "openapi-fetch";
import { refusal, unreachable } from "./problem";
import type { paths } from "./schema";
import { noteServerTime } from "./serverClock";

export const { GET, POST, PUT, PATCH, DELETE } = createClient<paths>();

export type Query<Path extends keyof paths> = paths[Path] extends {
  get: { parameters: { query?: infer Fields } };
}
  ? NonNullable<Fields>
  : never;

export async function answer<T>(
  request: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await request.catch(() => Promise.reject(unreachable()));
  noteServerTime(response);
  if (data === undefined) throw refusal(response.status, error);
  return data;
}

export const getProgress = (signal: AbortSignal) => answer(GET("/api/v1/progress", { signal }));

export const getOverview = (signal: AbortSignal) => answer(GET("/api/v1/overview", { signal }));

export const verify = () => answer(POST("/api/v1/verify"));

export const getImports = (signal: AbortSignal) => answer(GET("/api/v1/imports", { signal }));

export const getImport = (import_id: string, signal: AbortSignal) =>
  answer(GET("/api/v1/imports/{import_id}", { params: { path: { import_id } }, signal }));

export const getUnparsed = (
  import_id: string,
  query: Query<"/api/v1/imports/{import_id}/unparsed">,
  signal: AbortSignal,
) =>
  answer(
    GET("/api/v1/imports/{import_id}/unparsed", { params: { path: { import_id }, query }, signal }),
  );

export const originalUrl = (fileId: string) =>
  `/api/v1/files/${encodeURIComponent(fileId)}/original`;

export const searchEvents = (query: Query<"/api/v1/events">, signal: AbortSignal) =>
  answer(GET("/api/v1/events", { params: { query }, signal }));

export const getEvent = (event_id: string, signal: AbortSignal) =>
  answer(GET("/api/v1/events/{event_id}", { params: { path: { event_id } }, signal }));

export const getTrace = (query: Query<"/api/v1/trace">, signal: AbortSignal) =>
  answer(GET("/api/v1/trace", { params: { query }, signal }));

export const getDiffusion = (query: Query<"/api/v1/diffusion">, signal: AbortSignal) =>
  answer(GET("/api/v1/diffusion", { params: { query }, signal }));

export const getEdgeEvents = (query: Query<"/api/v1/edge-events">, signal: AbortSignal) =>
  answer(GET("/api/v1/edge-events", { params: { query }, signal }));
