"""TPM anchors: checking each one against the log and against the one before.

`intake` queues them with the log's head, `judging` works the queue off, and `fleet.anchoring`
notices when they stop. They never change a host's assurance.
"""
