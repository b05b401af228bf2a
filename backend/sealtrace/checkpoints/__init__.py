"""Signed checkpoints of the ledger, and checking the ledger against them."""
