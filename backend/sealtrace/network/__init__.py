"""The server's addresses and certificate, and reading what strangers send to it."""
