"""Checks the stored evidence again and again, and the index against it."""
