"""Hosts that audit each other: their roster, the Global State Report and the planner."""
