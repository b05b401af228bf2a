"""An exhibit is made in the app, and checked by someone who has only the files."""

import zipfile
from hashlib import sha256
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from backend.tests.audit_log import AuditLog
from backend.tests.fleet.agents import Agent, append
from backend.tests.support import PATIENCE_SECONDS, Server
from e2e.browser.portal import check
from e2e.browser.support import assert_accessible, open_section, sign_in, visit
from sealtrace.fingerprints import fingerprint

SECRET = b"--pin 8317 4420"
LOGGED_SECRET = SECRET.hex().upper()


def three_commands() -> bytes:
    log = AuditLog()
    for pid, argument in enumerate([f"a1={LOGGED_SECRET}", 'a1="wanted"', 'a1="unrelated"'], 100):
        log.process(pid).call("execve", records=[("EXECVE", f'argc=2 a0="db" {argument}')])
    return bytes(log)


def seal_on_a_host(server: Server, folder: Path) -> None:
    agent = Agent(folder / "host")
    agent.enrol(server)
    append(agent.log, three_commands())
    agent.once()


def saved(page: Page, control: Locator, folder: Path) -> Path:
    with page.expect_download() as download:
        control.press("Enter")
    download.value.save_as(file := folder / download.value.suggested_filename)
    return file


def make(page: Page, folder: Path) -> Path:
    button = page.get_by_role("button", name="Make and download")
    expect(button).to_be_enabled()
    return saved(page, button, folder)


def test_from_a_case_to_a_verdict_without_the_server(page, server, tmp_path):
    seal_on_a_host(server, tmp_path)
    server.api.post("cases", json={"title": "Card numbers"}).raise_for_status()
    query = {"query": "event.action:executed and not process.pid:102"}
    for found in server.api.get("events", params=query).json()["events"]:
        pin = {"kind": "event", "event": found["event"]["id"]}
        server.api.post("cases/1/pins", json=pin).raise_for_status()
    sign_in(page, server)
    requests: list[str] = []
    page.context.on("request", lambda sent: requests.append(sent.url))
    visit(page, server, "/cases/1")
    page.get_by_role("link", name="Make an exhibit").press("Enter")

    records = page.get_by_role("table", name="Records")
    expect(records).to_contain_text("wanted")
    page.get_by_label("Find in the records").fill("8317 4420")
    page.keyboard.press("Enter")
    expect(records.get_by_role("checkbox")).to_have_count(1)
    expect(records).to_contain_text(SECRET.decode())
    records.get_by_role("checkbox").press("Space")
    page.get_by_label("Title").fill("Exhibit A")
    page.get_by_label("Why records are withheld").fill("The PIN 8317 4420")
    expect(page.get_by_text("The text that you looked for is also in")).to_be_visible()
    expect(page.get_by_role("button", name="Make and download")).to_be_in_viewport(ratio=1)
    page.get_by_label("Why records are withheld").fill("A card's PIN")
    assert not [url for url in [*requests, page.url] if "8317+4420" in url or "8317%20" in url]
    page.reload()
    expect(records.get_by_role("checkbox", checked=True)).to_have_count(1)
    assert_accessible(page)
    exhibit = make(page, tmp_path)

    expect(page.get_by_role("heading", name="Exhibit A")).to_be_visible()
    digits = fingerprint(sha256(exhibit.read_bytes()).digest())
    expect(page.get_by_role("region", name="Handing it over")).to_contain_text(digits)
    again = saved(page, page.get_by_role("button", name="Save it again"), tmp_path / "again")
    assert again.read_bytes() == exhibit.read_bytes()
    trust = saved(page, page.get_by_role("link", name="Save the trust file"), tmp_path)
    portal = saved(page, page.get_by_role("link", name="Save the offline portal"), tmp_path)
    sealed = zipfile.ZipFile(exhibit).read("log-0.bin")
    assert b"wanted" in sealed
    assert b"unrelated" not in sealed
    assert LOGGED_SECRET.encode() not in sealed

    page.goto("about:blank")
    server.process.terminate()
    server.process.wait(PATIENCE_SECONDS)
    requests.clear()
    page.on("websocket", lambda socket: requests.append(socket.url))
    page.goto(portal.as_uri())
    expect(check(page, exhibit, trust)).to_have_attribute("data-verdict", "verified")
    expect(records).to_contain_text("wanted")
    expect(records.get_by_text("Withheld", exact=True)).to_have_count(1)
    expect(page.locator("body")).to_contain_text(digits)
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [portal.as_uri()]


def test_each_other_source_and_who_is_offered_it(page, server, tmp_path):
    def from_the_export_menu() -> None:
        page.get_by_role("button", name="Export").click()
        page.get_by_role("menuitem", name="Make an exhibit").click()

    seal_on_a_host(server, tmp_path)
    log = AuditLog()
    log.process(7).call("execve", records=[("EXECVE", 'argc=2 a0="imported" a1="--token=x7"')])
    files = {"files": ("audit.log", bytes(log))}
    imported = server.api.post("imports", params={"host": "db"}, files=files).json()["id"]
    records = page.get_by_role("table", name="Records")
    offer = page.get_by_role("link", name="Make an exhibit")
    sign_in(page, server)
    open_section(page, "Exhibits")
    expect(page.get_by_role("heading", name="No exhibit has been made yet")).to_be_visible()

    visit(page, server, "/search", query="process.args:wanted")
    from_the_export_menu()
    expect(records).to_contain_text("wanted")
    expect(records).not_to_contain_text("unrelated")

    visit(page, server, "/trace", direction="backward", pid="102")
    from_the_export_menu()
    expect(records).to_contain_text("pid=102")
    expect(records).not_to_contain_text("wanted")

    visit(page, server, f"/imports/{imported}")
    offer.click()
    expect(records).to_contain_text("--token=x7")
    page.get_by_label("Withhold secrets").check()
    expect(records).not_to_contain_text("--token=x7")

    open_section(page, "Fleet")
    page.get_by_role("link", name="web01").first.click()
    offer.click()
    expect(records).to_contain_text("unrelated")
    page.get_by_label("Last record").fill("9999")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has the records 0 to")
    page.go_back()
    for text in (SECRET.decode(), "unrelated"):
        records.get_by_role("row").filter(has_text=text).get_by_role("checkbox").check()
    row = records.get_by_role("row").filter(has_text="wanted")
    page.get_by_label("Last record").fill(row.get_by_role("cell").nth(1).inner_text())
    page.keyboard.press("Enter")
    expect(records).not_to_contain_text("unrelated")
    expect(page.get_by_label("Last record")).to_be_focused()
    assert_accessible(page)
    sealed = zipfile.ZipFile(make(page, tmp_path)).read("log-0.bin")
    assert b"wanted" in sealed
    assert b"unrelated" not in sealed
    assert LOGGED_SECRET.encode() not in sealed

    invited = server.api.post("users", json={"name": "ada", "role": "auditor"})
    page.goto(invited.raise_for_status().json()["link"]["url"])
    for label in ("New password", "Once more"):
        page.get_by_label(label).fill("correct horse battery")
    page.keyboard.press("Enter")
    expect(page.get_by_title("Your account")).to_contain_text("auditor")
    open_section(page, "Exhibits")
    expect(page.get_by_role("table", name="Exhibits")).to_contain_text("Range")
    visit(page, server, f"/imports/{imported}")
    expect(page.get_by_role("link", name="Search this period")).to_be_visible()
    expect(offer).to_have_count(0)
    visit(page, server, "/search", query="process.args:wanted")
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("menuitem")).to_have_count(3)
    visit(page, server, "/exhibits/new", log=imported)
    expect(page.get_by_role("heading", name="This page is not for an auditor")).to_be_visible()
