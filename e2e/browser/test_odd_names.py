"""Hostile names are shown as text, each unlike any other, and can be searched for."""

import json
from collections.abc import Callable

from playwright.sync_api import Page, expect

from backend.tests.support import ROOT, Server
from e2e.browser.support import node, panel, search, sign_in, visit
from sealtrace.text import display, lossless

TRUTH = json.loads((ROOT / "samples/odd-names.truth.json").read_text())
# As the terminal shows them: the page must agree.
NAMES = [display(lossless(bytes.fromhex(name["hex"]))) for name in TRUTH["names"]]
# Only ever the new name of a hard link, so it is no event's `file.path`.
LINKED = "/srv/odd/dir a/linked.txt"


def test_each_name_can_be_pasted_and_clicked(page: Page, loaded: Callable[[str], Server]) -> None:
    server = loaded("odd-names")
    sign_in(page, server)
    visit(page, server, "/search")
    search(page, f'"{LINKED}"').first.click()
    expect(panel(page, "Event")).to_contain_text(LINKED)
    for name in (name for name in NAMES if name != LINKED):
        query = 'file.path:"{}"'.format(name.replace('"', '\\"'))
        search(page, f"{query} and process.name:*").first.click()
        its_file = panel(page, "Event").locator("section", has_text="Its file")
        shown = its_file.get_by_title("Search for this value")
        assert shown.text_content() == name
        shown.click()
        expect(page.get_by_label("Query")).to_have_value(query)
        expect(page.get_by_role("table", name="Events")).to_be_visible()


def test_the_graph_shows_names_as_text(page: Page, loaded: Callable[[str], Server]) -> None:
    server = loaded("odd-names")
    sign_in(page, server)
    visit(page, server, "/diffusion", path="/srv/odd/source.txt", view="ever", detail="more")
    expect(node(page, "File /srv/odd/source.txt")).to_be_visible()
    reversed_name = node(page, "File /srv/odd/rtl")
    expect(reversed_name.locator(".escape")).to_have_text("\\u202e")
    expect(page.locator("main img, main script")).to_have_count(0)
    assert not set(page.locator("main").text_content() or "") & set("\u202e\x1b\x1d\t\n")

    page.get_by_role("button", name="List").click()
    names = page.get_by_role("table", name="Nodes").locator(".logged")
    expect(names.first).to_be_visible()
    shortened = {name for name in NAMES if len(name) > 100}
    assert set(NAMES) - set(names.all_text_contents()) == shortened
    names.filter(has_text=LINKED).click()
    panel(page, "File").get_by_role("link", name=LINKED).click()
    expect(page.get_by_role("table", name="Events")).to_contain_text("linked.txt")


def test_a_displayed_name_starts_a_trace(page: Page, loaded: Callable[[str], Server]) -> None:
    server = loaded("odd-names")
    sign_in(page, server)
    visit(page, server, "/trace")
    for name in (name for name in NAMES if "\\" in name):
        page.get_by_label("Starting point").fill(name)
        page.get_by_label("Starting point").press("Enter")
        expect(node(page, f"File {name}")).to_be_attached()
