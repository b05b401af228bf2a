"""All that stands against a host, beyond what its stored blocks show."""

from sqlalchemy import Connection

from sealtrace.alerts import incidents
from sealtrace.anchors import repository as anchors
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import Finding


def noted_findings(connection: Connection, log: Log) -> list[Finding]:
    return [
        *incidents.lasting(connection, log.id),
        *incidents.until_return(connection, log.id),
        *incidents.of_audits(connection, log.id),
        *anchors.stopped(connection, log.id),
    ]
