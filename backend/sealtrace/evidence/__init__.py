"""The sealed logs: which there are, where each ends, and whether they are unaltered."""
