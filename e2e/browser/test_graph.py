import re
from collections.abc import Callable

import pytest
from playwright.sync_api import Page, expect

from backend.tests.support import Server
from e2e.browser.support import ARCHIVE, node, panel, sign_in, visit

SCRIPT = "File /tmp/.cache/update.sh"


@pytest.fixture
def trace(page: Page, loaded: Callable[[str], Server]) -> Page:
    """The backward trace of the stolen archive."""
    sign_in(page, loaded("intrusion"))
    visit(page, loaded("intrusion"), "/trace", direction="backward", file=ARCHIVE)
    expect(node(page, SCRIPT)).to_be_visible()
    return page


def test_nodes_and_edges_lead_to_their_sealed_lines(trace: Page) -> None:
    node(trace, "Process curl").click()
    process = panel(trace, "Process")
    expect(process).to_contain_text("http://203.0.113.7/update.sh")
    expect(process.get_by_role("list", name="Source lines")).to_contain_text("type=SYSCALL")
    expect(process).to_contain_text("says nothing about what was done to the log before")

    process.get_by_role("list", name="Edges").get_by_text("/tmp/.cache/update.sh").click()
    writes = panel(trace, "Edge").locator("section", has=trace.get_by_text("write", exact=True))
    expect(writes.get_by_role("list", name="Source lines")).to_contain_text("SYSCALL=write")
    writes.get_by_role("list", name="Events").get_by_role("button").first.click()
    expect(panel(trace, "Event").get_by_label("Fields")).to_contain_text("/usr/bin/curl")


def test_pointing_lights_the_path_to_the_start(trace: Page) -> None:
    node(trace, SCRIPT).hover()
    lit = trace.locator('.step[data-lit="true"] .step-title')
    expect(lit.first).to_have_text("update.sh")
    expect(lit.last).to_have_text("data.tar.gz")
    expect(lit.filter(has_text="salaries.csv")).to_have_count(0)


def test_no_node_is_dropped(trace: Page, loaded: Callable[[str], Server]) -> None:
    question = {"direction": "backward", "file": ARCHIVE}
    nodes = loaded("intrusion").api.get("trace", params=question).json()["nodes"]
    drawn = trace.locator("[data-step]")
    trace.get_by_label("Merge forks and pipes").uncheck()
    expect(node(trace, "Pipe")).not_to_have_count(0)
    folded = sum(int(count) for count in trace.locator(".fold-chip text").all_text_contents())
    assert drawn.count() + folded == len(nodes)

    trace.get_by_role("button", name="All", exact=True).click()
    expect(drawn).to_have_count(len(nodes))


def test_the_link_reproduces_the_view(trace: Page) -> None:
    drawn = trace.locator("[data-step]")
    before = drawn.count()
    trace.get_by_role("button", name=re.compile(r"Unfold \d+ nodes at curl")).click()
    expect(drawn).not_to_have_count(before)
    unfolded = drawn.count()
    node(trace, "Process curl").click()

    trace.reload()
    expect(drawn).to_have_count(unfolded)
    expect(panel(trace, "Process")).to_contain_text("/usr/bin/curl")
    trace.get_by_role("button", name=re.compile(r"Fold \d+ nodes at curl")).click()
    expect(drawn).to_have_count(before)


def test_the_keyboard_walks_and_zooms_the_graph(trace: Page) -> None:
    archive = node(trace, f"File {ARCHIVE}")
    archive.focus()
    trace.keyboard.press("ArrowLeft")
    trace.keyboard.press("Enter")
    expect(panel(trace, "Process")).to_contain_text("/usr/bin/gzip")
    trace.keyboard.press("Escape")
    expect(panel(trace, "Process")).to_be_hidden()

    def scale() -> float:
        return archive.evaluate("mark => mark.getScreenCTM().a")

    # The closing panel refits the picture a frame later, unless the user has zoomed by then.
    trace.keyboard.press("+")
    before = scale()
    for key in "++-":
        trace.keyboard.press(key)
    assert scale() == pytest.approx(before * 1.3, rel=0.001)
    trace.keyboard.press("0")
    assert scale() < before
    expect(archive).to_be_in_viewport(ratio=1)


def test_a_typed_address_starts_a_trace(trace: Page) -> None:
    trace.get_by_label("Starting point").fill("203.0.113.7:8443")
    trace.keyboard.press("Enter")
    expect(trace.locator('[data-start="true"] .step-title')).to_have_text("203.0.113.7:8443")
    expect(node(trace, f"File {ARCHIVE}")).to_be_attached()


def test_an_unknown_path_gets_suggestions(trace: Page) -> None:
    trace.get_by_label("Starting point").fill("/tmp/.cache/data.tar.g")
    trace.keyboard.press("Enter")
    expect(trace.get_by_role("alert")).to_contain_text(ARCHIVE)


def test_inferred_flows_are_dashed(page: Page, loaded: Callable[[str], Server]) -> None:
    server = loaded("intrusion-sparse")
    sign_in(page, server)
    visit(page, server, "/trace", direction="backward", file=ARCHIVE)
    expect(node(page, SCRIPT)).to_be_attached()
    for certainty, dashes in [("inferred", "6px, 4px"), ("observed", "none")]:
        line = page.locator(f'.link[data-certainty="{certainty}"] .link-line').first
        expect(line).to_have_css("stroke-dasharray", dashes)


def test_diffusion_has_both_views(page: Page, loaded: Callable[[str], Server]) -> None:
    sign_in(page, loaded("diffusion-mixed"))
    page.get_by_role("link", name="Diffusion", exact=True).click()
    page.get_by_label("Starting point").fill("/srv/hr/salaries.csv")
    page.keyboard.press("Enter")
    kept, deleted = node(page, "File /var/tmp/hr.tar"), node(page, "File /tmp/loop.txt")
    expect(kept).to_be_attached()
    expect(deleted).to_be_attached()

    page.get_by_role("button", name="Current").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("What still holds")
    expect(kept).to_be_attached()
    expect(deleted).not_to_be_attached()
