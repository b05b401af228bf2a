"""An admin chooses a time-stamp authority, and hands a stamp and the keys to a checker."""

import zipfile
from hashlib import sha256

from playwright.sync_api import expect

from backend.tests.authority import Authority, serving
from e2e.browser.support import assert_accessible, sign_in, visit
from sealtrace.fingerprints import fingerprint


def test_from_choosing_an_authority_to_handing_over_the_keys(page, server, tmp_path):
    sign_in(page, server)
    visit(page, server, "/ledger")
    page.get_by_role("link", name="Open the settings").click()
    page.get_by_role("button", name="Choose an authority").click()
    dialog = page.get_by_role("dialog")
    with serving(Authority(tmp_path)) as authority:
        dialog.get_by_label("URL").fill(authority.url)
        dialog.get_by_label("Root certificate").fill(authority.root.pem)
        dialog.get_by_role("button", name="Test the authority").click()
        expect(dialog).to_contain_text("a further certificate is missing")
        dialog.get_by_label("Further certificates").fill(authority.between[0].pem)
        dialog.get_by_role("button", name="Test the authority").click()
        expect(dialog).to_contain_text("the stamp is valid")
        assert_accessible(page)
        dialog.get_by_role("button", name="Use this authority").click()
        # The server stamps by itself.
        page.get_by_role("link", name="See the stamps").click()

    stamps = page.get_by_role("region", name="Time stamps")
    expect(stamps).to_contain_text("by Example Time Stamps")
    with page.expect_download() as saved:
        stamps.get_by_role("link", name="Save").click()
    assert zipfile.ZipFile(saved.value.path()).read("root.pem").decode() == authority.root.pem

    keys = page.get_by_role("region", name="Keys for a checker")
    with page.expect_download() as saved:
        keys.get_by_role("link", name="Save the trust file").click()
    page.reload()
    expect(keys).to_contain_text(fingerprint(sha256(saved.value.path().read_bytes()).digest()))
    assert_accessible(page)
