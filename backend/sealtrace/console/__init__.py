"""What commands are made of: their base class, their output, and the client of a server."""
