from collections.abc import Callable

import pytest
from playwright.sync_api import Page, expect

from backend.tests.support import Server
from e2e.browser.support import panel, search, sign_in, visit


@pytest.fixture(autouse=True)
def on_search_page(page: Page, loaded: Callable[[str], Server]) -> None:
    sign_in(page, loaded("intrusion"))
    visit(page, loaded("intrusion"), "/search")
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("100 of 5,545")


def test_a_bad_query_is_marked_where_it_fails(page: Page) -> None:
    search(page, 'process.name:"curl')
    expect(page.get_by_role("alert")).to_contain_text("never closed")
    expect(page.get_by_role("alert").locator("mark")).to_have_text('"')
    expect(page.get_by_label("Query")).to_have_attribute("aria-invalid", "true")

    expect(search(page, 'process.name:"curl"').first).to_contain_text("curl")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_time_range_narrows_the_search(page: Page) -> None:
    page.get_by_label("To", exact=True).fill("2001-01-01")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="No event matches")).to_be_visible()


def test_pages_turn_both_ways(page: Page) -> None:
    pages = page.get_by_role("navigation", name="Pages")
    first_time = page.locator("tbody time").first
    start = first_time.inner_text()
    pages.get_by_role("button", name="Next").click()
    expect(pages).to_contain_text("200 of 5,545")
    expect(first_time).not_to_have_text(start)
    pages.get_by_role("button", name="Previous").click()
    expect(first_time).to_have_text(start)


def test_arrow_keys_walk_the_events(page: Page) -> None:
    rows = search(page, "process.name:uname")
    rows.first.press("Enter")
    expect(panel(page, "Event")).to_contain_text("/usr/bin/uname")
    page.keyboard.press("ArrowDown")
    expect(rows.nth(1)).to_have_attribute("aria-current", "true")
