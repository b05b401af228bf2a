"""The built web app, and how its files are served."""
