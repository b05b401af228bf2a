"""Adds blocks to the logs that grow, and tells each feature that follows them."""
