"""The query language: text in, a typed tree out. It knows nothing of any index."""
