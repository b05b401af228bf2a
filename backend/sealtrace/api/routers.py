"""Every feature's routes. Their paths are relative to `/api/v1`."""

from importlib import import_module

from fastapi import APIRouter

# Packages that have an `endpoints` module with a `router`.
FEATURES = [
    "api",
    "auth",
    "auth.users",
    "auth.tokens",
    "auth.oidc",
    "verification",
    "fleet",
    "audits",
    "anchors",
    "attestation",
    "alerts",
    "delivery",
    "feeds",
    "forwarding",
    "masking",
    "metrics",
    "search",
    "sweeps",
    "index",
    "scrub",
    "traces",
    "classified",
    "monitors",
    "logins",
    "detections",
    "templates",
    "imports",
    "install",
    "ledger",
    "stamps",
    "keys",
    "reduction",
    "cases",
    "exhibits",
    "saved_searches",
    "retention",
    "settings",
    "backup",
    "doctor",
]


def routers() -> list[APIRouter]:
    return [import_module(f"sealtrace.{feature}.endpoints").router for feature in FEATURES]
