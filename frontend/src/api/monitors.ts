/** The routes for hosts' monitors, their alerts and the mutes. */
import { answer, DELETE, GET, POST, type Query } from "./client";
import type { Schemas } from "./types";

export const getMonitors = (query: Query<"/api/v1/monitors">, signal: AbortSignal) =>
  answer(GET("/api/v1/monitors", { params: { query }, signal }));

export const getMonitorAlerts = (query: Query<"/api/v1/monitors/alerts">, signal: AbortSignal) =>
  answer(GET("/api/v1/monitors/alerts", { params: { query }, signal }));

export const acknowledgeHits = (body: Schemas["MonitorAcknowledgement"]) =>
  answer(POST("/api/v1/monitors/alerts/acknowledge", { body }));

export const getMutes = (signal: AbortSignal) => answer(GET("/api/v1/monitors/mutes", { signal }));

export const addMute = (body: Schemas["NewMute"]) =>
  answer(POST("/api/v1/monitors/mutes", { body }));

export const removeMute = (number: number) =>
  answer(DELETE("/api/v1/monitors/mutes/{number}", { params: { path: { number } } }));
