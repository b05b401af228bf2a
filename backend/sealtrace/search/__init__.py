"""Finding events with the Kibana query language."""
