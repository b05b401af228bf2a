from collections.abc import Callable

from backend.tests.auth.site import Site, sign_in
from sealtrace.auth import attempts, failures
from sealtrace.auth.attempts import Attempts


def test_a_stranger_slows_an_account_but_cannot_lock_it(
    site: Site, wait: Callable[[int], None]
) -> None:
    her_browser, bobs_browser = site.add("ada", "admin"), site.add("bob", "analyst")
    for name in ("ada", "nobody"):
        guesses = [sign_in(site.browser(f"198.51.100.{n}"), name, "guess") for n in range(6)]
        assert [guess.status_code for guess in guesses] == [401] * 5 + [429]
        assert guesses[-1].headers["retry-after"] == "60"
    assert sign_in(site.browser(), "ada").status_code == 429
    assert sign_in(bobs_browser, "ada").status_code == 429
    assert sign_in(her_browser, "ada").status_code == 200
    assert [sign_in(her_browser, "ada", "guess").status_code for _ in range(6)][4:] == [401, 429]
    wait(60)
    assert [sign_in(site.browser(), "ada").status_code for _ in range(2)] == [200, 200]


def test_an_address_is_limited_and_only_a_proxy_can_name_it(
    site: Site, wait: Callable[[int], None]
) -> None:
    def guess(server: Site, number: int, forwarded: str) -> int:
        headers = {"X-Forwarded-For": forwarded}
        return sign_in(server.browser(), f"name{number}", headers=headers).status_code

    assert [guess(site, n, f"203.0.113.{n}") for n in range(21)] == [401] * 20 + [429]
    proxied = Site(site.folder, behind_proxy=True)
    spoofed = [guess(proxied, n, f"203.0.113.{n}, 2001:db8::{n}") for n in range(21)]
    assert spoofed == [401] * 20 + [429]
    assert guess(proxied, 0, "2001:db8::1, 198.51.100.7:4711") == 401

    failures.sum_up(site.folder)
    failures.sum_up(site.folder)
    assert len(site.entries("sign-in.fail")) == failures.SINGLE_ENTRIES.burst
    [flood] = site.entries("sign-in.flood")
    assert (flood["failures"], len(flood["addresses"])) == (21, failures.MAX_NAMED)


def test_a_flood_of_names_neither_fills_memory_nor_frees_an_account(
    site: Site, wait: Callable[[int], None]
) -> None:
    counters, target = site.folder.shared(Attempts), attempts.of_account("ada")
    while not counters.take(target):
        pass
    for number in range(2 * attempts.MAX_COUNTERS):
        counters.take(attempts.of_account(str(number)))
    assert len(counters._whole_again_at) <= attempts.MAX_COUNTERS
    assert counters.take(target) == 60
