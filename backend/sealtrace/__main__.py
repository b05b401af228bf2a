"""`python -m sealtrace`."""

from sealtrace.cli.main import launch

launch()
