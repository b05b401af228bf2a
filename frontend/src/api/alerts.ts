/** The routes for alerts, maintenance windows and delivery channels. */
import { answer, DELETE, GET, PATCH, POST, type Query } from "./client";
import type { Schemas } from "./types";

export const getAlerts = (query: Query<"/api/v1/alerts">, signal: AbortSignal) =>
  answer(GET("/api/v1/alerts", { params: { query }, signal }));

/** The counts of open alerts, and the health warnings. */
export const getStanding = (signal: AbortSignal) => getAlerts({ limit: 0, warnings: true }, signal);

export const getAlert = (alert: number, signal: AbortSignal) =>
  answer(GET("/api/v1/alerts/{alert}", { params: { path: { alert } }, signal }));

export const acknowledge = (body: Schemas["AcknowledgeManyRequest"]) =>
  answer(POST("/api/v1/alerts/acknowledge", { body }));

export const getWindows = (signal: AbortSignal) => answer(GET("/api/v1/maintenance", { signal }));

export const addWindow = (body: Schemas["WindowRequest"]) =>
  answer(POST("/api/v1/maintenance", { body }));

export const endWindow = (window: number) =>
  answer(POST("/api/v1/maintenance/{window}/end", { params: { path: { window } } }));

export const getChannels = (signal: AbortSignal) => answer(GET("/api/v1/channels", { signal }));

export const addChannel = (body: Schemas["ChannelRequest"]) =>
  answer(POST("/api/v1/channels", { body }));

export const changeChannel = (name: string, body: Schemas["ChannelChange"]) =>
  answer(PATCH("/api/v1/channels/{name}", { params: { path: { name } }, body }));

export const removeChannel = (name: string) =>
  answer(DELETE("/api/v1/channels/{name}", { params: { path: { name } } }));

export const testChannel = (name: string) =>
  answer(POST("/api/v1/channels/{name}/test", { params: { path: { name } } }));
