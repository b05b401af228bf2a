"""The PEP 517 build backend: maturin's, after building the web app that the package serves."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin

Settings = Mapping[str, Any] | None

FRONTEND = Path("frontend")
BUILT_PAGE = Path("backend/sealtrace/web/static/index.html")
TOOLS = {
    "cargo": "Rust, from https://rustup.rs",
    "cc": "a C compiler, such as gcc",
    "npm": "Node.js 20.19 or newer",
}


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    """The first hook that installers call, and so the place to name a missing tool."""
    _require("cargo", "cc")
    if _has_frontend_source():
        _require("npm")
    return []


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    get_requires_for_build_wheel()
    _build_web_app()
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    get_requires_for_build_wheel()
    _build_web_app()
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    _require("cargo")
    _build_web_app()
    return maturin.build_sdist(sdist_directory, config_settings)


get_requires_for_build_editable = get_requires_for_build_wheel
prepare_metadata_for_build_wheel = maturin.prepare_metadata_for_build_wheel
prepare_metadata_for_build_editable = maturin.prepare_metadata_for_build_editable


def _has_frontend_source() -> bool:
    """An sdist has the built app instead, so installing one needs no Node.js."""
    return (FRONTEND / "package.json").exists()


def _build_web_app() -> None:
    if _has_frontend_source():
        _require("npm")
        for command in ("npm ci --no-audit --no-fund", "npm run build"):
            if subprocess.run(command.split(), cwd=FRONTEND).returncode:
                raise SystemExit(f"`{command}` failed in {FRONTEND}/; its output is above.")
    if not BUILT_PAGE.exists():
        raise SystemExit(f"{BUILT_PAGE} is missing; build from a whole checkout or sdist.")


def _require(*tools: str) -> None:
    for tool in tools:
        if not shutil.which(tool):
            raise SystemExit(f"Building Sealtrace needs `{tool}`; install {TOOLS[tool]}.")
