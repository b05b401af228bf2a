"""Backups of a data folder, and restores that the ledger declares. See docs/operations.md."""
