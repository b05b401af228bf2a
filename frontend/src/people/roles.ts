import type { Role } from "../api/types";

export const ROLES: Record<Role, string> = {
  admin: "An admin does everything: hosts, alerts, settings and people.",
  analyst: "An analyst searches, traces, verifies and imports logs.",
  auditor: "An auditor reads and verifies the evidence and the ledger, and changes nothing.",
};

export const ROLE_NAMES = Object.keys(ROLES) as Role[];
