"""The hosts that run an agent: what is known of each, and watching over them.

Requests change only `live.Fleet`, in memory. `watchdog` saves it, and decides on silence.
"""
