"""Accounts. They are disabled but never deleted, so a name in the ledger keeps its meaning."""
