/** The routes for templates, their rollout, and deviations. */
import { answer, GET, POST, PUT, type Query } from "./client";
import type { Schemas } from "./types";

export const getReduction = (query: Query<"/api/v1/reduction">, signal: AbortSignal) =>
  answer(GET("/api/v1/reduction", { params: { query }, signal }));

export const getTemplate = (template: string, signal: AbortSignal) =>
  answer(GET("/api/v1/reduction/templates/{template}", { params: { path: { template } }, signal }));

export const getSets = (signal: AbortSignal) => answer(GET("/api/v1/reduction/sets", { signal }));

export const getSet = (number: number, signal: AbortSignal) =>
  answer(GET("/api/v1/reduction/sets/{number}", { params: { path: { number } }, signal }));

export const setFileUrl = (number: number) => `/api/v1/reduction/sets/${number}/file`;

export const addSet = (body: Schemas["NewSet"]) => answer(POST("/api/v1/reduction/sets", { body }));

export const reviewSet = (number: number, drop: string[]) =>
  answer(
    POST("/api/v1/reduction/sets/{number}/review", {
      params: { path: { number } },
      body: { drop },
    }),
  );

export const getRollouts = (signal: AbortSignal) =>
  answer(GET("/api/v1/reduction/hosts", { signal }));

export const rollOut = (body: Schemas["RolloutRequest"]) =>
  answer(POST("/api/v1/reduction/rollouts", { body }));

export const getActs = (log: string, signal: AbortSignal) =>
  answer(GET("/api/v1/reduction/hosts/{log}/acts", { params: { path: { log } }, signal }));

export const getDeviations = (query: Query<"/api/v1/deviations">, signal: AbortSignal) =>
  answer(GET("/api/v1/deviations", { params: { query }, signal }));

export const getDeviation = (group: string, event: string | null, signal: AbortSignal) =>
  answer(
    GET("/api/v1/deviations/{group}", { params: { path: { group }, query: { event } }, signal }),
  );

export const watchDeviations = (body: Schemas["WatchRequest"]) =>
  answer(PUT("/api/v1/deviations/watch", { body }));

export const getDeviationAlerts = (
  query: Query<"/api/v1/deviations/alerts">,
  signal: AbortSignal,
) => answer(GET("/api/v1/deviations/alerts", { params: { query }, signal }));

export const acknowledgeDeviations = (body: Schemas["DeviationAcknowledgement"]) =>
  answer(POST("/api/v1/deviations/alerts/acknowledge", { body }));
