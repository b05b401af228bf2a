"""What the features' endpoints are made of."""
