/** The routes for hosts, enrolment tokens and challenges. */
import { answer, GET, POST, type Query } from "./client";
import type { Schemas } from "./types";

export const getHosts = (signal: AbortSignal) => answer(GET("/api/v1/hosts", { signal }));

export const getHost = (log: string, signal: AbortSignal) =>
  answer(GET("/api/v1/hosts/{log}", { params: { path: { log } }, signal }));

export const getTimelines = (query: Query<"/api/v1/hosts/timelines">, signal: AbortSignal) =>
  answer(GET("/api/v1/hosts/timelines", { params: { query }, signal }));

export const getChallenges = (log: string, signal: AbortSignal) =>
  answer(GET("/api/v1/hosts/{log}/challenges", { params: { path: { log } }, signal }));

export const challengeHost = (log: string) =>
  answer(POST("/api/v1/hosts/{log}/challenges", { params: { path: { log } } }));

export const challengeAll = () => answer(POST("/api/v1/hosts/challenges"));

export const revokeHost = (log: string, body: Schemas["RevocationRequest"]) =>
  answer(POST("/api/v1/hosts/{log}/revoke", { params: { path: { log } }, body }));

export const getEnrolmentTokens = (signal: AbortSignal) =>
  answer(GET("/api/v1/hosts/tokens", { signal }));

export const createEnrolmentToken = (body: Schemas["TokenRequest"]) =>
  answer(POST("/api/v1/hosts/tokens", { body }));

export const revokeEnrolmentToken = (token_id: number) =>
  answer(POST("/api/v1/hosts/tokens/{token_id}/revoke", { params: { path: { token_id } } }));
