"""Tamper alerts, health warnings and maintenance windows."""
