"""Judges what the quote of each run of a trusted core proves."""
