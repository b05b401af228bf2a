"""What an admin can tune while the server runs."""
