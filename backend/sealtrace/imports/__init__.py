"""Importing audit logs, reporting on imports, and exporting the originals."""
