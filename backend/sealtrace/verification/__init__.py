"""`sealtrace verify`: every feature's check of the evidence, joined into one verdict."""
