"""Saves a log in each form of text."""

import os
import subprocess
import tempfile
from collections.abc import Callable

from backend.tests.forms.records import TYPE_NUMBERS, Event, Record

Form = Callable[[list[Event]], bytes]


def each_line(write: Callable[[Record], bytes]) -> Form:
    return lambda events: b"".join(write(record) + b"\n" for event in events for record in event)


def when(record: Record, layout: str) -> bytes:
    return record.time.strftime(layout).encode()


def as_the_kernel_logs(record: Record) -> bytes:
    return b"audit: type=%d audit(%s): %s" % (TYPE_NUMBERS[record.kind], record.stamp, record.body)


plain = each_line(lambda record: record.line)


def paste(events: list[Event]) -> bytes:
    """Copied from a terminal on Windows, which shows nothing for the separator."""
    lines = each_line(lambda record: b"  " + record.line.replace(b"\x1d", b"") + b"\r")(events)
    return b"\xef\xbb\xbf" + lines.removesuffix(b"\r\n")


def after_crashes(events: list[Event]) -> bytes:
    return b"".join(
        b"\0" * 4096 + plain(events[at : at + 100]) for at in range(0, len(events), 100)
    )


def syslog_3164(record: Record) -> bytes:
    message = record.without_node.replace(b"\x1d", b"#035")
    return b"%s %s audispd: %s" % (when(record, "%b %e %T"), record.node, message)


def syslog_5424(record: Record) -> bytes:
    time = when(record, "%FT%T.%fZ")
    return b'<14>1 %s %s audit 7 - [origin x="\\]"] %s' % (time, record.node, record.without_node)


def audisp_syslog(record: Record) -> bytes:
    message = record.line.replace(b"\x1d", b" ")
    return b"%s relay audisp-syslog[7]: %s" % (when(record, "%FT%T.%f+00:00"), message)


def kernel_log(record: Record) -> bytes:
    prefix = b"%s %s kernel: [   12.345678] " % (when(record, "%b %e %T"), record.node)
    return prefix + as_the_kernel_logs(record)


def journal_line(record: Record) -> bytes:
    time = when(record, "%FT%T.%f+0000")
    return b"%s %s audit[7]: %s %s" % (time, record.node, record.kind, record.body)


journal_text = each_line(journal_line)

#: The forms that keep all of every record.
WHOLE_FORMS: dict[str, Form] = {
    "paste": paste,
    "after-crashes": after_crashes,
    "syslog-3164": each_line(syslog_3164),
    "syslog-5424": each_line(syslog_5424),
    "audisp-syslog": each_line(audisp_syslog),
    "grep": each_line(lambda record: b"audit/audit.log.1:" + record.line),
}

FORMS: dict[str, Form] = {
    **WHOLE_FORMS,
    "kernel-log": each_line(kernel_log),
    "journal-text": journal_text,
}


def ausearch(program: str, log: bytes, *options: str, zone: str = "UTC") -> bytes:
    with tempfile.NamedTemporaryFile() as file:
        file.write(log)
        file.flush()
        environment = {**os.environ, "TZ": zone, "LC_ALL": "C"}
        command = [program, *options, "--input", file.name]
        return subprocess.run(command, env=environment, capture_output=True).stdout
