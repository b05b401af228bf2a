"""Reads a secret. None is ever an argument, which other users and the audit log would see."""

import sys
from getpass import getpass

from sealtrace.errors import BadInput

MAX_BYTES = 4096


def read_secret(name: str, *, twice: bool = False) -> str:
    """From the terminal without echo, or else the first line of standard input."""
    try:
        if not sys.stdin.isatty():
            secret = sys.stdin.buffer.readline(MAX_BYTES).decode().rstrip("\r\n")
        elif (secret := getpass(f"{name}: ")) and twice and getpass("Once more: ") != secret:
            raise BadInput(f"The two {name.lower()}s differ; try again.")
    except EOFError:
        secret = ""
    except UnicodeError:
        raise BadInput(f"The {name.lower()} is not UTF-8 text; give another.") from None
    if not secret:
        raise BadInput(f"No {name.lower()} was given; type it, or pipe it to standard input.")
    return secret
