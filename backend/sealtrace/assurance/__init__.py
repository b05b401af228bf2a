"""Which run of a trusted core sealed each stretch of a log, and the assurance that this gives."""
