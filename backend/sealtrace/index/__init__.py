"""The search index and graph, which are derived from the evidence and can be rebuilt from it."""
