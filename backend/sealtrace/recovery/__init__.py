"""`sealtrace recover`: rebuilding a host's log from the replicas that its peers hold."""
