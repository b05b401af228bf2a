"""The `sealtrace` command."""
