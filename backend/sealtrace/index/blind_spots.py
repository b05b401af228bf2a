"""What a capture cannot show, judged by the kinds of call that it holds."""

from pathlib import Path
from typing import NamedTuple

from sealtrace.index.schemas import BlindSpot

_RULES = Path(__file__).with_name("provenance.rules")


class _Lack(NamedTuple):
    kinds: set[str]
    message: str
    #: Of the shipped rules that log these calls.
    key: str


_LACKS = [
    _Lack({"execs"}, "No program starts were logged, so commands are cut or missing.", "programs"),
    _Lack({"opens"}, "No file opens were logged, so files are missing from traces.", "files"),
    _Lack(
        {"reads"},
        "No reads were logged, so flows are inferred from how files and sockets were opened.",
        "io",
    ),
    _Lack(
        {"forks", "exits"},
        "Forks or exits were not logged, so the process tree is inferred from parent pids, "
        "and a process may have ended unseen.",
        "lifetimes",
    ),
    _Lack(
        {"closes", "dups"},
        "Closes or duplications of descriptors were not logged, so pipes are missing "
        "and redirections are inferred.",
        "descriptors",
    ),
    _Lack({"network"}, "No connections were logged, so network peers are missing.", "network"),
]

_OF_GUESTS = {
    "outside": BlindSpot(
        message="This guest was observed from outside, by its hypervisor. Its logins and other "
        "audit messages are not logged, nor what its kernel does without a system call.",
        remedy="An agent in the guest, under a name of its own, adds its audit log.",
        rules=[],
    ),
    "changes_only": BlindSpot(
        message="Only changes to what holds classified data were logged. Diffusion is whole only "
        "for the files that the tracer was given; other traces and searches lack most calls.",
        remedy="`sealtrace-agent vm --log calls` logs every call that it intercepts.",
        rules=[],
    ),
}


def blind_spots(logged: set[str]) -> list[BlindSpot]:
    rules = _RULES.read_text().splitlines()
    spots = [
        BlindSpot(
            message=_without_writes(lack.message, logged),
            remedy="If the host made such calls, these audit rules will log them from now on.",
            rules=[rule for rule in rules if rule.endswith(f" -k {lack.key}")],
        )
        for lack in _LACKS
        if not lack.kinds <= logged
    ]
    spots += [spot for kind, spot in _OF_GUESTS.items() if kind in logged]
    if "io_uring" in logged:
        source = "the probe" if "probe" in logged else "Linux Audit"
        source = "the guest's tracer" if "outside" in logged else source
        spots.append(
            BlindSpot(
                message=f"A process used io_uring, whose reads and writes {source} does not log.",
                remedy="The sysctl kernel.io_uring_disabled=2 turns it off, from Linux 6.6.",
                rules=[],
            )
        )
    return spots


def _without_writes(message: str, logged: set[str]) -> str:
    return message if "writes" in logged else message.replace("No reads", "No reads or writes")
