"""The FastAPI application, which joins the features' routes."""
