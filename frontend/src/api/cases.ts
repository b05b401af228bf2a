/** The routes for cases, and for what is pinned and noted in them. */
import { address } from "./address";
import { answer, DELETE, GET, PATCH, POST, type Query } from "./client";
import type { Schemas } from "./types";

export type Case = Schemas["Case"];
export type CaseDetail = Schemas["CaseDetail"];
export type CaseStatus = Case["status"];
export type Pin = Schemas["Pin"];
export type PinPlace = Schemas["PinPlace"];
export type Note = Schemas["Note"];
export type TimelineEntry = Schemas["TimelineEntry"];
export type TimelineQuery = Query<"/api/v1/cases/{case}/timeline">;
export type TagChange = Schemas["TagChange"];

const of = (id: number) => ({ path: { case: id } });

export const getCases = (query: Query<"/api/v1/cases">, signal?: AbortSignal) =>
  answer(GET("/api/v1/cases", { params: { query }, signal }));

export const createCase = (body: Schemas["NewCase"]) => answer(POST("/api/v1/cases", { body }));

export const getCase = (id: number, signal: AbortSignal) =>
  answer(GET("/api/v1/cases/{case}", { params: of(id), signal }));

export const changeCase = (id: number, body: Schemas["CaseChange"]) =>
  answer(PATCH("/api/v1/cases/{case}", { params: of(id), body }));

export const getTimeline = (id: number, query: TimelineQuery, signal: AbortSignal) =>
  answer(GET("/api/v1/cases/{case}/timeline", { params: { ...of(id), query }, signal }));

export const getActivity = (id: number, limit: number, signal: AbortSignal) =>
  answer(GET("/api/v1/cases/{case}/activity", { params: { ...of(id), query: { limit } }, signal }));

export const caseExportUrl = (id: number, format: "markdown" | "csv", scope: "pinned" | "all") =>
  address(`/api/v1/cases/${id}/export`, { format, scope });

export const holdCase = (id: number) =>
  answer(POST("/api/v1/cases/{case}/hold", { params: of(id) }));

export const releaseCase = (id: number, reason: string) =>
  answer(POST("/api/v1/cases/{case}/release", { params: of(id), body: { reason } }));

export const addPin = (id: number, body: Schemas["NewPin"]) =>
  answer(POST("/api/v1/cases/{case}/pins", { params: of(id), body }));

export const tagPin = (id: number, pin: number, body: TagChange) =>
  answer(PATCH("/api/v1/cases/{case}/pins/{pin}", { params: { path: { case: id, pin } }, body }));

export const removePin = (id: number, pin: number) =>
  answer(DELETE("/api/v1/cases/{case}/pins/{pin}", { params: { path: { case: id, pin } } }));

export const lookUpPins = (items: string[]) =>
  answer(POST("/api/v1/pins/lookup", { body: { items } }));

export const addNote = (id: number, text: string, pin?: number) =>
  answer(POST("/api/v1/cases/{case}/notes", { params: of(id), body: { text, pin } }));

export const editNote = (id: number, note: number, body: Schemas["TextChange"]) =>
  answer(
    PATCH("/api/v1/cases/{case}/notes/{note}", { params: { path: { case: id, note } }, body }),
  );

export const removeNote = (id: number, note: number) =>
  answer(DELETE("/api/v1/cases/{case}/notes/{note}", { params: { path: { case: id, note } } }));
