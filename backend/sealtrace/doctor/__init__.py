"""Quick checks of a data folder and its server, each with what to do about it."""
