from playwright.sync_api import Page, expect

from backend.tests.support import Server
from e2e.browser.support import sign_in, sign_out, visit


def test_a_stranger_is_told_how_to_sign_in(page: Page, server: Server) -> None:
    visit(page, server, "/search")
    expect(page.get_by_text("sealtrace sign-in")).to_be_visible()
    expect(page.get_by_label("Query")).to_be_hidden()


def test_a_link_works_once(page: Page, server: Server) -> None:
    assert server.sign_in_link
    page.goto(server.sign_in_link)
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    expect(page).to_have_url(f"{server.url}/")
    sign_out(page)
    expect(page.get_by_text("sealtrace sign-in")).to_be_visible()

    page.goto(server.sign_in_link)
    expect(page.get_by_role("alert")).to_contain_text("link")
    expect(page.get_by_role("heading", name="Sign in to Sealtrace")).to_be_visible()


def test_a_lost_session_is_noticed(page: Page, server: Server) -> None:
    sign_in(page, server)
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    page.context.clear_cookies()
    expect(page.get_by_role("heading", name="Sign in to Sealtrace")).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(page: Page, server: Server) -> None:
    light, dark = "rgb(246, 247, 250)", "rgb(13, 16, 23)"
    sign_in(page, server)
    body = page.locator("body")
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)

    page.get_by_role("button", name="Use the light theme").click()
    page.reload()
    expect(page.get_by_role("button", name="Use the dark theme")).to_be_visible()
    expect(body).to_have_css("background-color", light)
