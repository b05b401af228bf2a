"""Pruning."""

from sealtrace.retention.freezer import frozen

__all__ = ["frozen"]
