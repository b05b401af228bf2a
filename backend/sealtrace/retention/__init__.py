"""Pruning old evidence, and the legal holds that spare it."""
