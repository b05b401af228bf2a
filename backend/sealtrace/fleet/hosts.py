"""The fleet at a glance."""

from sealtrace.clock import iso_second
from sealtrace.evidence import repository as logs
from sealtrace.evidence.models import Log
from sealtrace.fleet import repository, wording
from sealtrace.fleet.repository import Agent
from sealtrace.fleet.schemas import Host, HostList
from sealtrace.folder import DataFolder


def list_hosts(folder: DataFolder) -> HostList:
    """By name, then in order of enrolment."""
    with folder.reading() as connection:
        agents = {agent.log: agent for agent in repository.list_agents(connection)}
        hosts = [
            _host(log, agents[log.id]) for log in logs.list_all(connection) if log.id in agents
        ]
    return {"hosts": sorted(hosts, key=lambda host: host["name"])}


def _host(log: Log, agent: Agent) -> Host:
    problems = []
    if agent.conflict_at is not None:
        problems.append(wording.conflict(agent.conflict_at))
    if agent.missing_from is not None:
        problems.append(wording.missing_blocks(agent.missing_from))
    return Host(
        name=log.host or "",
        log=log.id,
        assurance=log.assurance,
        enrolled_at=iso_second(log.created_at),
        last_contact=iso_second(agent.last_contact) if agent.last_contact else None,
        blocks=log.blocks,
        records=log.records,
        stored_bytes=log.stored_bytes,
        problems=problems,
    )
