"""The server's own Merkle log of custody actions and logs' heads. See docs/ledger.md."""
