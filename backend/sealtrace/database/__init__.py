"""SQLite, for the state that cannot be rebuilt from evidence."""
