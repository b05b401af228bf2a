"""What the middleware does for every route."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from backend.tests.auth.site import ORIGIN, Site
from sealtrace.api.limits import BODY_BYTES, nesting

TRICKY_TEXT = st.text('[]{}"\\u', max_size=6)
VALUES = st.recursive(
    TRICKY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_TEXT, inner, max_size=3),
    max_leaves=8,
)


def depth(value: object) -> int:
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@settings(max_examples=60)
@given(VALUES)
def test_nesting_ignores_brackets_in_strings(value: object) -> None:
    assert nesting(json.dumps(value).encode()) == depth(value)


def test_bodies_are_bounded(site: Site) -> None:
    def nested(levels: int) -> bytes:
        return b'{"name": "x", "more": %b%b}' % (b"[" * (levels - 1), b"]" * (levels - 1))

    for path, body, status, words in [
        ("tokens", nested(64), 200, ""),
        ("tokens", nested(65), 400, "64 levels"),
        ("tokens", b"[" * 200_000, 400, "64 levels"),
        ("tokens", '{"name": "x"}'.encode("utf-16-le"), 400, "UTF-8"),
        ("tokens", rb'{"name": "\ud800"}', 400, "Unicode"),
        ("tokens", rb'{"name": "\ud83d\udd11"}', 200, ""),
        ("tokens", b" " * (BODY_BYTES + 1), 413, "1,024 KiB"),
        ("tokens", iter([b" " * BODY_BYTES, b" "]), 413, "1,024 KiB"),
        ("auth/sign-in", b" " * 20_000, 413, "16 KiB"),
    ]:
        answer = site.owner.post(path, content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, words in answer.text) == (status, True), answer.text


def test_hsts_needs_a_name_and_a_real_certificate(site: Site) -> None:
    def has_hsts(server: Site, origin: str) -> bool:
        answer = server.browser(origin=origin).get("health", headers={"X-Forwarded-Proto": "https"})
        return "strict-transport-security" in answer.headers

    assert has_hsts(site, ORIGIN)
    assert has_hsts(Site(site.folder, behind_proxy=True), "http://sealtrace.test")
    assert not has_hsts(Site(site.folder, uses_own_tls=True), ORIGIN)
    for origin in ("http://sealtrace.test", "https://localhost:8470", "https://192.0.2.1"):
        assert not has_hsts(site, origin)
