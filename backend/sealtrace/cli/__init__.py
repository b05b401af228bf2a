"""The `sealtrace` command: it finds the chosen command among the features, and runs it."""
