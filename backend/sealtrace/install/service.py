"""The script and the packages that a new host fetches."""

import re
from pathlib import Path

from sealtrace.errors import NotFound
from sealtrace.folder import DataFolder

PACKAGES_FOLDER = "packages"

_SCRIPT = Path(__file__).with_name("install.sh")
_CHECKOUT = Path(__file__).parents[3]


def script() -> str:
    return _SCRIPT.read_text()


def find_package(folder: DataFolder, wanted: str) -> Path:
    """The newest version of `wanted`, such as `amd64.deb`, in the first place that has any."""
    if not re.fullmatch(r"[a-z0-9]{1,16}\.(deb|tgz)", wanted):
        raise NotFound("There is no such package; ask for one such as amd64.deb or amd64.tgz.")
    for place in _places(folder):
        if found := [path for path in place.glob(f"sealtrace-agent_*_{wanted}") if path.is_file()]:
            return max(found, key=_version)
    raise NotFound(
        f"The server has no sealtrace-agent_VERSION_{wanted}; build it with `make agent-package`, "
        f"and copy it from dist/ to {PACKAGES_FOLDER}/ in the server's data folder."
    )


def _places(folder: DataFolder) -> list[Path]:
    # Above an installed wheel, dist/ could be anyone's, and hosts run what it holds as root.
    is_checkout = (_CHECKOUT / "packaging/agent/build").exists()
    return [folder.path / PACKAGES_FOLDER, *([_CHECKOUT / "dist"] if is_checkout else [])]


def _version(package: Path) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", package.name.split("_")[1])]
