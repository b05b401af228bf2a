"""The server's side of the agents' protocol: enrolment, uploads and polls."""
