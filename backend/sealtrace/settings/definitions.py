"""Each setting's meaning, default and bounds."""

import re

from sealtrace.errors import BadInput
from sealtrace.rule_levels import LEVELS
from sealtrace.settings.schemas import Definition, Value

# The address goes into shell commands and mail, so it has no room for anything but a host.
_URL = re.compile(
    r"https?://(?:[A-Za-z0-9][A-Za-z0-9._-]{0,252}|\[[0-9A-Fa-f:.]{2,45}\])(?::([0-9]{1,5}))?"
)


def _integer(
    name: str,
    title: str,
    description: str,
    default: int | None,
    bounds: tuple[int, int],
    unset: str | None = None,
) -> Definition:
    unit = name.rpartition("_")[2]
    return Definition(
        name=name,
        title=title,
        description=description,
        type="integer",
        unit="MiB" if unit == "mib" else unit,
        minimum=bounds[0],
        maximum=bounds[1],
        default=default,
        unset=unset,
    )


_ALL = [
    _integer(
        "challenge_seconds",
        "Challenge interval",
        "How often each host is challenged to prove that its log is whole and current.",
        60,
        (1, 86_400),
    ),
    _integer(
        "challenge_timeout_seconds",
        "Challenge timeout",
        "How long a host has to answer a challenge that a person sent.",
        4,
        (1, 3600),
    ),
    _integer(
        "silence_seconds",
        "Silence before an alert",
        "How long a host may send no new block. An idle agent sends one every 30 seconds, "
        "so keep this well above that.",
        120,
        (1, 604_800),
    ),
    _integer(
        "stop_grace_seconds",
        "Grace after a clean stop",
        "How long a host may stay silent after its agent stopped cleanly, as in a reboot.",
        600,
        (1, 604_800),
    ),
    _integer(
        "feed_silence_minutes",
        "Silence of a feed",
        "How long Logstash or the Beats of a feed may send nothing before a health warning.",
        15,
        (1, 43_200),
        unset="never warn",
    ),
    _integer(
        "scrub_hours",
        "Scrub interval",
        "How often all stored evidence is verified again, and the index checked against it.",
        24,
        (1, 8760),
    ),
    _integer(
        "retention_days",
        "Retention",
        "Evidence older than this is deleted for good, unless a legal hold covers it.",
        None,
        (1, 36_500),
        unset="keep everything",
    ),
    _integer(
        "min_free_mib",
        "Disk reserve",
        "With less free space than this, uploads are refused and hosts keep their blocks.",
        256,
        (0, 1 << 30),
    ),
    Definition(
        name="public_url",
        title="Public address",
        description="Where hosts and people reach this server, for install commands and links.",
        type="url",
        unit=None,
        minimum=None,
        maximum=None,
        default=None,
        unset="use the address of each request",
    ),
    Definition(
        name="detection_alert_level",
        title="Lowest level to alert on",
        description="New detections of this level or above are sent to the channels.",
        type="choice",
        choices=[*LEVELS],
        unit=None,
        minimum=None,
        maximum=None,
        default="high",
        unset="send none",
    ),
]

DEFINITIONS = {definition["name"]: definition for definition in _ALL}


def find(name: str) -> Definition:
    if name not in DEFINITIONS:
        raise BadInput(f"There is no setting '{name[:64]}'; choose from {', '.join(DEFINITIONS)}.")
    return DEFINITIONS[name]


def checked(name: str, value: object) -> Value:
    """`value` as it is stored, if the setting can take it."""
    definition = find(name)
    if value is None and definition["unset"]:
        return None
    if definition["type"] == "url":
        found = _URL.fullmatch(value.removesuffix("/")) if isinstance(value, str) else None
        if found and 0 < int(found[1] or 443) < 1 << 16:
            return found[0]
        wanted = "an address without a path, like https://sealtrace.example.org:8470"
    elif choices := definition.get("choices"):
        if isinstance(value, str) and value in choices:
            return value
        wanted = f"one of {', '.join(choices)}"
    else:
        low, high = definition["minimum"] or 0, definition["maximum"] or 0
        if type(value) is int and low <= value <= high:
            return value
        wanted = f"a whole number of {definition['unit']} from {low} to {high}"
    otherwise = f", or null to {definition['unset']}" if definition["unset"] else ""
    raise BadInput(f"{name} cannot be {repr(value)[:64]}; give {wanted}{otherwise}.", setting=name)
