from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.rule_levels import Level

Value = int | str | None


class Settings(TypedDict):
    challenge_seconds: int
    challenge_timeout_seconds: int
    silence_seconds: int
    stop_grace_seconds: int
    feed_silence_minutes: int | None
    scrub_hours: int
    retention_days: int | None
    min_free_mib: int
    public_url: str | None
    detection_alert_level: Level | None


class Definition(TypedDict):
    """Enough to draw a form field. `unset` says what null means, where null is allowed."""

    name: str
    title: str
    description: str
    type: Literal["integer", "url", "choice"]
    choices: NotRequired[list[str]]
    unit: str | None
    minimum: int | None
    maximum: int | None
    default: Value
    unset: str | None


class SettingsPage(TypedDict):
    settings: Settings
    definitions: list[Definition]
