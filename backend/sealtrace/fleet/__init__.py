"""The hosts that run an agent: enrolling them, and taking their blocks."""
