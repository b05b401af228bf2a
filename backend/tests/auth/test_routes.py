"""Every route, with every kind of caller. A new route fails here until it has a row."""

import re
from hashlib import sha256

from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from backend.tests.auth.site import Site
from sealtrace import _engine


def holding(*roles: str) -> set[str]:
    return {f"{role} {way}" for role in roles for way in ("token", "cookie")}


ADMINS = {"cli-token", "owner cookie"} | holding("admin")
PEOPLE = ADMINS | holding("analyst", "auditor")
MACHINES = {"agent", "enrolment", "feed"}
ANYONE = PEOPLE | {"nobody", "junk token", "revoked token", "junk cookie"} | MACHINES

# Who gets past the door. Other people get 403, and all the rest 401.
TABLE = [
    (
        PEOPLE,
        """
        GET progress, GET overview, GET events, GET events/count, GET events/{},
        GET events/histogram, GET events/facets, GET events/tail, GET events/export,
        GET fields, GET fields/values, GET query-check, POST sweeps,
        GET trace, GET diffusion, GET edge-events, GET path, GET trace/export, GET diffusion/export,
        GET imports, GET imports/{}, GET imports/{}/unparsed,
        POST verify, GET scrub, POST ledger/checkpoints, GET ledger/key, GET ledger/consistency,
        GET hosts/{}/anchor,
        GET hosts, GET hosts/{}, GET hosts/{}/challenges, GET hosts/timelines, GET hosts/tokens,
        GET audits, GET audits/results, GET audits/replicas/{}, GET audits/plan,
        GET alerts, GET alerts/{}, GET maintenance, GET metrics,
        GET reduction, GET reduction/templates/{}, GET reduction/hosts, GET reduction/hosts/{}/acts,
        GET reduction/sets, GET reduction/sets/{}, GET reduction/sets/{}/file,
        GET deviations, GET deviations/{}, GET deviations/alerts,
        GET detections, GET detections/summary, POST detect,
        GET rules, GET rules/{}, GET exceptions,
        GET cases, GET cases/{}, GET cases/{}/timeline, GET cases/{}/activity,
        GET cases/{}/evidence, GET cases/{}/export, GET saved-searches, GET exhibits,
        GET classified, GET classified/copies, GET classified/alerts, GET sessions, GET sessions/{},
        GET monitors, GET monitors/alerts, GET monitors/mutes,
        GET stamps, POST stamps, GET stamps/{}/file, GET keys, GET keys/export,
        GET attestation/hosts, GET attestation/hosts/{}, GET attestation/policy,
        GET holds, GET settings
        """,
    ),
    (ADMINS | holding("analyst"), "POST imports"),
    (
        ADMINS | holding("analyst"),
        "POST detections/triage, POST exceptions, POST exceptions/preview, DELETE exceptions/{}",
    ),
    (
        ADMINS | holding("analyst"),
        """
        POST cases, PATCH cases/{}, POST cases/{}/hold, POST pins/lookup,
        POST cases/{}/pins, PATCH cases/{}/pins/{}, DELETE cases/{}/pins/{},
        POST cases/{}/notes, PATCH cases/{}/notes/{}, DELETE cases/{}/notes/{},
        POST exhibits, POST exhibits/preview,
        POST classified, PUT classified/{}, DELETE classified/{},
        POST classified/alerts/acknowledge, POST monitors/alerts/acknowledge,
        POST saved-searches, PATCH saved-searches/{}, DELETE saved-searches/{}
        """,
    ),
    (ADMINS | holding("auditor"), "GET ledger, GET ledger/entries/{}/proof"),
    (
        ADMINS | {"analyst cookie", "auditor cookie"},
        "GET tokens, POST tokens, POST tokens/{}/revoke, POST account/password",
    ),
    (
        ADMINS,
        """
        GET users, POST users, PATCH users/{}, POST users/{}/reset, GET oidc, PUT oidc, DELETE oidc,
        POST hosts/tokens, POST hosts/tokens/{}/revoke, POST hosts/{}/revoke,
        POST hosts/challenges, POST hosts/{}/challenges,
        PATCH audits/settings, POST audits/recover,
        POST alerts/acknowledge, POST deviations/alerts/acknowledge, PUT deviations/watch,
        POST reduction/sets, POST reduction/sets/{}/review, POST reduction/rollouts,
        POST maintenance, POST maintenance/{}/end, POST monitors/mutes, DELETE monitors/mutes/{},
        GET channels, POST channels, PATCH channels/{}, DELETE channels/{}, POST channels/{}/test,
        GET feeds, POST feeds/tokens, POST feeds/certificates, POST feeds/{}/revoke,
        GET feeds/{}/unparsed, GET forwarding, POST forwarding, PATCH forwarding/{},
        DELETE forwarding/{}, POST forwarding/{}/test,
        GET stamps/authority, PATCH stamps/authority, DELETE stamps/authority,
        POST stamps/authority/test,
        PUT attestation/policy, GET attestation/collateral, POST attestation/collateral,
        PUT attestation/collateral/source, DELETE attestation/collateral/source,
        POST rules, PATCH rules,
        POST prune, POST holds, POST holds/{}/release, POST cases/{}/release,
        POST templates/learn, POST templates/try, POST templates/check,
        GET masking, PATCH masking, POST masking/try, GET files/{}/original,
        PATCH settings, POST backup, GET doctor, POST reindex, POST scrub
        """,
    ),
    ({"cli-token"}, "POST sign-in-links"),
    ({"agent"}, "POST agent/blocks, POST agent/poll"),
    ({"feed"}, "POST feeds/events"),
    ({"enrolment"}, "POST agent/enrol, GET agent/install.sh, GET agent/download/{}"),
    (
        ANYONE,
        """
        GET health, GET openapi.json, GET checkpoint, GET auth/session,
        POST auth/sign-in, POST auth/invitee, POST auth/password,
        POST auth/oidc/start, POST auth/oidc/finish,
        POST auth/sign-out
        """,  # Last, as it ends the sessions.
    ),
]
ALLOWED = {route.strip(): callers for callers, routes in TABLE for route in routes.split(",")}
# Left as it is, this one would wait for the enrolled host.
QUERIES = {"POST hosts/challenges": {"wait": "never"}}


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def cookie(browser: TestClient) -> dict[str, str]:
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}


def headers_of_callers(site: Site) -> dict[str, dict[str, str]]:
    owner, credential = site.browser(), "c" * 64
    owner.post("auth/sign-in", json=site.owner.post("sign-in-links").json()).raise_for_status()
    revoked = site.owner.post("tokens", json={"name": "old"}).json()
    site.owner.post(f"tokens/{revoked['id']}/revoke").raise_for_status()
    enrolment = bearer(site.owner.post("hosts/tokens", json={"uses": 2}).json()["token"])
    host = {
        "name": "web-1",
        "key_record": _engine.TestSealer().key_record.hex(),
        "credential_sha256": sha256(credential.encode()).hexdigest(),
    }
    site.browser().post("agent/enrol", json=host, headers=enrolment).raise_for_status()
    callers = {
        "nobody": {},
        "junk token": bearer("0" * 64),
        "revoked token": bearer(revoked["token"]),
        "junk cookie": {"Cookie": f"__Host-sealtrace_session={'0' * 64}"},
        "agent": bearer(credential),
        "enrolment": enrolment,
        "feed": bearer(site.owner.post("feeds/tokens", json={"name": "beats"}).json()["token"]),
        "cli-token": {"Authorization": site.owner.headers["Authorization"]},
        "owner cookie": cookie(owner),
    }
    for role in ("admin", "analyst", "auditor"):
        browser = site.add(role, role)
        callers[f"{role} cookie"] = cookie(browser)
        callers[f"{role} token"] = bearer(
            browser.post("tokens", json={"name": "x"}).json()["token"]
        )
    return callers


def test_every_route_with_every_caller(site: Site) -> None:
    routes = {
        f"{method} {re.sub('{.*?}', '{}', route.path.removeprefix('/api/v1/'))}"
        for route in iter_route_contexts(site.app.routes)
        for method in route.methods - {"HEAD"}
    }
    assert routes == set(ALLOWED)
    callers, wrong = headers_of_callers(site), []
    assert set(callers) == ANYONE
    with site.browser() as client:
        for route, allowed in ALLOWED.items():
            method, path = route.replace("{}", "999").split()
            for caller, headers in callers.items():
                answer = client.request(method, path, headers=headers, params=QUERIES.get(route))
                status = answer.status_code
                if caller in allowed:
                    is_right = status not in (401, 403, 405) and status < 500
                else:
                    is_person = caller in PEOPLE and not allowed <= MACHINES
                    is_right = status == (403 if is_person else 401)
                if not is_right:
                    wrong.append(f"{route} by {caller}: {status} {answer.text[:200]}")
    assert wrong == []
