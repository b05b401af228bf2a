"""Who may call the API: the holder of the CLI token, or a browser that signed in."""
