"""The hosts that run an agent: enrolling them, taking their blocks, and watching over them.

Requests change only `live.Fleet`, in memory. `watchdog` saves it, and decides on silence.
"""
