"""`sealtrace serve`: the server's process, its connections and its timers."""
