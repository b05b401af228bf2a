"""Masks what is read from the evidence: an event's document, and lines as they were logged."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sealtrace.masking.fields import ARGUMENTS, FIELDS, LINES, masked_values
from sealtrace.masking.mask import PLACEHOLDER, Mask

WITHHELD = "[withheld: it may hold a masked secret]"

# A source line holds a secret in hex or in pieces, so it is withheld whole, unless of these types.
_HARMLESS = re.compile(
    r"(node=\S+ )?type=(SYSCALL|CWD|PATH|SOCKADDR|EOE|BPRM_FCAPS|FD_PAIR|MMAP|OPENAT2"
    r"|SEALTRACE_(THREAD|TASK|OBJECT|CHILD|MATCH)) msg=audit\([^\n]*"
)
# As a line, or as a monitor's record that this version cannot read.
_CAPTURED = re.compile(
    r'(node=\S+ )?type=SEALTRACE_MONITOR_DATA |\{"version": ?\d+,.*"data": ?"', re.DOTALL
)
_HEX = re.compile(r"(?:[0-9A-F]{2}){4,}")
_ARGUMENT_KEY = re.compile(r' a\d+(?:\[\d+\])?="?|"')
_PATHS = {field: field.split(".") for field in FIELDS}

Document = dict[str, Any]


def masked_document(mask: Mask, encoded: bytes) -> bytes:
    document: Document = json.loads(encoded)
    places = list(_places(document))
    values = [(field, value) for field, holder, key in places for value in _texts(holder[key])]
    shown, original = masked_values(mask, values), document["event"].get("original", [])
    is_same = shown == [value for _, value in values]
    # What a monitor captured may be a key or a document, which no pattern would find.
    if "data" in (monitor := document["sealtrace"].get("monitor", {})):
        monitor["data"], is_same = PLACEHOLDER, False
    # A JSON document may have further fields, which the event does not.
    if is_same and not any(_shows_secret(mask, line) for line in original if "{" in line[:1]):
        return encoded
    in_order = iter(shown)
    for _, holder, key in places:
        own = [next(in_order) for _ in _texts(holder[key])]
        holder[key] = own if isinstance(holder[key], list) else next(iter(own), holder[key])
    if "message" in document:
        document["message"] = _message(document["message"], values, shown)
    document["event"]["original"] = [source_line(line) for line in original]
    document["sealtrace"]["masked"] = True
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()


def source_line(line: str) -> str:
    """A line of an event that has a secret."""
    return line if _HARMLESS.fullmatch(line) else WITHHELD


def unparsed_line(mask: Mask, line: str) -> str:
    """It may be what is left of a record with a command line."""
    return WITHHELD if _shows_secret(mask, line) else line


def _shows_secret(mask: Mask, line: str) -> bool:
    if _CAPTURED.match(line):
        return True
    decoded = _HEX.sub(lambda run: bytes.fromhex(run[0]).decode(errors="replace"), line)
    words = _ARGUMENT_KEY.sub(" ", decoded).replace("\0", " ").replace(" , ", " ")
    return bool(mask.spans(line) or mask.spans(" ".join(words.split()), is_cut=True))


def _places(document: Document) -> Iterator[tuple[str, Document, str]]:
    for field, (*parents, key) in _PATHS.items():
        holder: Any = document
        for parent in parents:
            holder = holder.get(parent) if isinstance(holder, dict) else None
        if isinstance(holder, dict) and key in holder:
            yield field, holder, key


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]


def _message(message: str, values: list[tuple[str, str]], masked: list[str]) -> str:
    """It quotes a command line, or the arguments as a shell would take them, and may cut either."""
    found = [(*pair, shown) for pair, shown in zip(values, masked, strict=True)]
    arguments = [(_quoted(it), _quoted(shown)) for field, it, shown in found if field == ARGUMENTS]
    quoted = " ".join(it for it, _ in arguments), " ".join(shown for _, shown in arguments)
    lines = [(line, shown) for field, line, shown in found if field in LINES]
    for line, shown in (quoted, *lines):
        if line != shown and (start := message.find(line[: _alike(line, shown) + 1])) >= 0:
            end = start + _alike(line, message[start:])
            kept = shown if end - start == len(line) else shown[: end - start]
            message = message[:start] + kept + message[end:]
    return message


def _alike(one: str, other: str) -> int:
    """The length of their common beginning."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _quoted(argument: str) -> str:
    if argument and " " not in argument and "'" not in argument:
        return argument
    return "'" + argument.replace("'", "'\"'\"'") + "'"
