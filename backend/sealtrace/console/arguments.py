"""Types of arguments that several commands take."""

from argparse import ArgumentTypeError


def whole_number(argument: str) -> int:
    if argument.isascii() and argument.isdigit() and len(argument) <= 18:
        return int(argument)
    raise ArgumentTypeError(f"'{argument}' is not a whole number from 0 up")
