import pytest

from backend.tests.in_process import admin
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.settings import service
from sealtrace.settings.definitions import DEFINITIONS, checked
from sealtrace.settings.schemas import Settings


def test_each_setting_is_defined_and_its_default_is_allowed():
    assert list(DEFINITIONS) == list(Settings.__annotations__)
    for name, definition in DEFINITIONS.items():
        assert checked(name, definition["default"]) == definition["default"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("challenge_seconds", [0, -1, 10**30, True, 1.5, "60", None, [60]]),
        ("retention_days", [0, ""]),
        (
            "public_url",
            ["a.example", "ftp://a", "https://a/b", "https://a:0", "https://a:65536", 1],
        ),
        ("public_url", ["https://a;id", "https://$(id)", "https://u:p@a", "https://a\n"]),
        ("colour", [1]),
    ],
)
def test_a_bad_value_is_refused_by_name(name, values):
    for value in values:
        with pytest.raises(BadInput, match=name):
            checked(name, value)


def test_changes_are_all_or_none_and_recorded_and_kept(tmp_path):
    with DataFolder(tmp_path / "data") as folder:
        api = admin(folder)
        refused = api.patch("settings", json={"scrub_hours": 2, "silence_seconds": 0})
        assert (refused.status_code, refused.json()["setting"]) == (400, "silence_seconds")
        changes = {"scrub_hours": 24, "public_url": "https://[::1]:8470/"}
        changed = api.patch("settings", json=changes).json()["settings"]
        (entry,) = api.get("ledger?kind=settings").json()["entries"]
    assert entry["details"] == {"name": "public_url", "old": None, "new": "https://[::1]:8470"}
    with DataFolder(tmp_path / "data") as folder:
        assert service.current(folder) == changed


def test_the_command_line(local_cli):
    assert "from 1 to 8760" in local_cli.refusal("settings", "set", "scrub_hours", "1d")
    assert not local_cli.data.exists()
    assert "is now 90" in local_cli.text("settings", "set", "retention_days", 90)
