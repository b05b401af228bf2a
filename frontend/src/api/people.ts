/** The routes for signing in, accounts, API tokens and the OIDC provider. */
import { answer, DELETE, GET, PATCH, POST, PUT } from "./client";
import type { Schemas } from "./types";

export const getSession = (signal?: AbortSignal) => answer(GET("/api/v1/auth/session", { signal }));

export const signIn = (body: Schemas["PasswordSignIn"] | Schemas["LinkCode"]) =>
  answer(POST("/api/v1/auth/sign-in", { body }));

export const signOut = () => answer(POST("/api/v1/auth/sign-out"));

export const startOidc = () => answer(POST("/api/v1/auth/oidc/start"));

export const finishOidc = (body: Schemas["OidcAnswer"]) =>
  answer(POST("/api/v1/auth/oidc/finish", { body }));

export const getInvitee = (code: string) =>
  answer(POST("/api/v1/auth/invitee", { body: { code } }));

export const setPassword = (body: Schemas["FirstPassword"]) =>
  answer(POST("/api/v1/auth/password", { body }));

export const changePassword = (body: Schemas["PasswordChange"]) =>
  answer(POST("/api/v1/account/password", { body }));

export const getUsers = (signal: AbortSignal) => answer(GET("/api/v1/users", { signal }));

export const addUser = (body: Schemas["NewUser"]) => answer(POST("/api/v1/users", { body }));

export const changeUser = (name: string, body: Schemas["UserChange"]) =>
  answer(PATCH("/api/v1/users/{name}", { params: { path: { name } }, body }));

export const resetUser = (name: string) =>
  answer(POST("/api/v1/users/{name}/reset", { params: { path: { name } } }));

export const getApiTokens = (signal: AbortSignal) => answer(GET("/api/v1/tokens", { signal }));

export const createApiToken = (body: Schemas["ApiTokenRequest"]) =>
  answer(POST("/api/v1/tokens", { body }));

export const revokeApiToken = (token_id: string) =>
  answer(POST("/api/v1/tokens/{token_id}/revoke", { params: { path: { token_id } } }));

export const getOidc = (signal: AbortSignal) => answer(GET("/api/v1/oidc", { signal }));

export const setOidc = (body: Schemas["OidcRequest"]) => answer(PUT("/api/v1/oidc", { body }));

export const removeOidc = () => answer(DELETE("/api/v1/oidc"));
