"""Renders the README's pictures: `python -m e2e.browser.screenshots`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from backend.tests.support import ROOT, Cli, serving
from e2e.browser.support import ARCHIVE, chromium, node, sign_in, visit


def main() -> None:
    with TemporaryDirectory() as scratch:
        cli = Cli(Path(scratch) / "data")
        cli.run("import", ROOT / "samples/intrusion.log.xz")
        with serving(cli) as server, chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1440, "height": 800}, device_scale_factor=1.5
            )
            sign_in(page, server)
            visit(page, server, "/trace", direction="backward", file=ARCHIVE)
            expect(node(page, f"File {ARCHIVE}")).to_be_visible()
            for theme in ("light", "dark"):
                page.emulate_media(color_scheme=theme)
                picture = ROOT / f"docs/images/trace-{theme}.png"
                page.screenshot(path=picture, animations="disabled")
                print(picture)


if __name__ == "__main__":
    main()
