"""The sealed logs: which there are, where each ends, and what was lost or pruned of them."""
