"""Adding a host by one pasted command: the command, and the script and packages that it fetches."""

from sealtrace.install.pasted import command

__all__ = ["command"]
