"""From an alert to a monitor's hit, and on to an exhibit of it in the portal."""

from pathlib import Path

from playwright.sync_api import Page, expect

from backend.tests.exhibits.checked import exhibit
from backend.tests.fleet.simulated import running_site
from backend.tests.monitors.records import KEY, MadeUp
from e2e.browser.portal import OFFLINE_PAGE, check
from e2e.browser.staged_fleet import served, sign_in_at
from e2e.browser.support import assert_accessible, open_section
from e2e.browser.test_every_page import INJECTED, MARKUP


def test_an_admin_follows_an_alert_to_its_hits(page: Page, tmp_path: Path) -> None:
    with running_site(tmp_path / "data") as site, served(site) as url:
        key, odd = MadeUp(alert=True), MadeUp("odd", owner=1001, seal=False)
        site.add_host("web01").send(key.start(), key.hit(), key.hit(command=MARKUP))
        rule = {"ops": ["write"], "path": f"/{MARKUP}", "scope": "itself"}
        site.add_host("db01").send(odd.start(rule), odd.report(hits=1200, dropped=7, lost=7))
        sign_in_at(page, site, url)
        open_section(page, "Monitors")
        monitors = page.get_by_role("table", name="Monitors", exact=True)
        counted = monitors.get_by_role("row").filter(has_text="db01")
        for text in ("bob uid 1001", f"writing /{MARKUP}", "Only counted", "1,200", "7 dropped"):
            expect(counted).to_contain_text(text)
        alerts = page.get_by_role("table", name="Monitor alerts")
        expect(alerts).to_contain_text(f"{MARKUP} read from {KEY}")
        expect(page.locator(INJECTED)).to_have_count(0)
        assert_accessible(page)
        page.get_by_role("button", name="Losing events").click()
        expect(monitors.get_by_role("rowheader")).to_have_text(["db01"])

        alerts.get_by_role("link", name="2", exact=True).click()
        expect(page.locator("main")).to_contain_text("2 events")
        page.go_back()
        for act in ("Mute", "Acknowledge"):
            alerts.get_by_role("button", name=act).click()
            page.get_by_label("Reason").fill("A backup")
            page.keyboard.press("Enter")
            expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_role("table", name="Muted")).to_contain_text("uid 1000")
        expect(page.locator("main")).to_contain_text("None is open")

        made = exhibit(site.api, tmp_path, query="process.name:cat")
        page.goto(OFFLINE_PAGE.as_uri())
    expect(check(page, made.path, made.extracted.with_name("trust.json"))).to_contain_text(
        "Verified"
    )
    records = page.get_by_role("table", name="Records")
    expect(records).to_contain_text(f"“pgp key” of uid 1000 saw cat read {KEY}")
