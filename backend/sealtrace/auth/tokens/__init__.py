"""API tokens, for scripts and for the command line on another machine."""
