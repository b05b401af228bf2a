"""Learning templates from logs, trying them on logs, and checking template files."""
