"""`sealtrace serve`: the server process, and the web app's files."""
