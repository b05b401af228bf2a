"""How urgent a Sigma rule's hits are."""

from typing import Literal, get_args

Level = Literal["informational", "low", "medium", "high", "critical"]
#: From least to most urgent.
LEVELS: tuple[Level, ...] = get_args(Level)
