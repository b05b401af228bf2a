from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, expect

from backend.tests.support import Cli, Server
from e2e.browser.support import sign_in


def drop(page: Page, name: str, text: str) -> None:
    transfer = page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def test_a_file_that_is_no_log_is_refused(page: Page, server: Server) -> None:
    sign_in(page, server)
    drop(page, "recipe.txt", "Two eggs\nFlour\n")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("recipe.txt")

    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert server.api.get("events/count").json()["count"] == 0


def test_the_report_says_what_was_not_read_or_logged(
    page: Page, server: Server, sample: Callable[[str], Path]
) -> None:
    lines = sample("intrusion-sparse").read_text().replace("node=web01 ", "").split("\n")
    lines.insert(41, "<b>stray</b> \x1b[31m line")
    sign_in(page, server)
    drop(page, "audit.log", "\n".join(lines))
    page.get_by_role("dialog").get_by_label("Host").fill("shop")
    page.get_by_role("button", name="Import", exact=True).click()

    unparsed = page.get_by_role("region", name="Unparsed lines").locator("td")
    expect(unparsed).to_have_text(["audit.log", "42", "<b>stray</b> \\u001b[31m line"])
    host = page.get_by_role("region", name="Host")
    expect(host.get_by_role("heading", level=2)).to_have_text("Host shop")
    expect(host).to_contain_text("possible loss")
    expect(host.locator("pre").first).to_contain_text("-a always,exit")


def test_verify_notices_a_flipped_bit(
    page: Page, cli: Cli, server: Server, sample: Callable[[str], Path]
) -> None:
    cli.run("import", sample("diffusion-cp"))
    sign_in(page, server)
    evidence = page.get_by_role("region", name="Evidence")
    evidence.get_by_role("button", name="Verify").click()
    expect(evidence).to_contain_text("Intact")

    segment = next(cli.data.glob("evidence/*/*.seg"))
    damaged = bytearray(segment.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    segment.chmod(0o600)
    segment.write_bytes(damaged)
    evidence.get_by_role("button", name="Verify").click()
    expect(evidence.get_by_role("alert")).to_contain_text("Tampered")
    expect(evidence.get_by_role("list", name="Findings")).to_contain_text(segment.name)
