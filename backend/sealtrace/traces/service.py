"""Each answer covers everything that was sealed before the question."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import groupby, islice

from sealtrace.evidence.service import list_logs
from sealtrace.folder import DataFolder
from sealtrace.index.asking import asking, note_question
from sealtrace.index.blind_spots import blind_spots
from sealtrace.index.boots import BootCounts, iso_millis, logged_calls, read_boots
from sealtrace.index.database import Cursor
from sealtrace.traces import repository, witnesses
from sealtrace.traces.graphs import to_graph
from sealtrace.traces.holders import still_holding
from sealtrace.traces.leads import find_leads
from sealtrace.traces.repository import CLOCK_SKEW_MILLIS, JOIN_ACTION, TICKS_PER_MILLI, StoredNode
from sealtrace.traces.schemas import Direction, EdgeEvents, Graph, HostOverview, Overview, View
from sealtrace.traces.starts import Subject, find_starts, node_number
from sealtrace.traces.traversal import ANY_TIME, MAX_NODES, Crossing, Walk, walk


def trace(folder: DataFolder, subject: Subject, direction: Direction) -> Graph:
    unrecorded = note_question(folder, "trace", direction=direction, **asdict(subject))
    with asking(folder, graph=True) as (cursor, lacks):
        boots = read_boots(cursor)
        found = _walk(cursor, boots, subject, direction, data_only=False)
        nodes = repository.nodes(cursor, found.nodes)
    return to_graph(found, nodes, direction, lacks + _notes(found, nodes, boots) + unrecorded)


def diffusion(folder: DataFolder, path: str, view: View, host: str | None = None) -> Graph:
    unrecorded = note_question(folder, "diffusion", path=path, view=view, host=host)
    with asking(folder, graph=True) as (cursor, lacks):
        boots = read_boots(cursor)
        found = _walk(cursor, boots, Subject(file=path, host=host), "forward", data_only=True)
        nodes = repository.nodes(cursor, found.nodes)
    notes = lacks + _notes(found, nodes, boots) + unrecorded
    if view == "current":
        found = still_holding(found, nodes)
        nodes = {node: nodes[node] for node in found.nodes}
    return to_graph(found, nodes, "forward", notes, current_names=view == "current")


def edge_events(
    folder: DataFolder,
    source: str,
    target: str,
    action: str,
    limit: int,
    reconstructed: bool = False,
) -> EdgeEvents:
    ends = node_number(source), node_number(target)
    with asking(folder, graph=True) as (cursor, _):
        find = witnesses.reconstructed_events if reconstructed else witnesses.observed_events
        events, total = find(cursor, *ends, action, limit)
    return {"events": events, "total": total}


def overview(folder: DataFolder) -> Overview:
    with asking(folder, graph=True) as (cursor, _):
        boots, leads = read_boots(cursor), find_leads(cursor)
    logs = list_logs(folder)
    hosts = []
    for name, group in groupby(boots, lambda boot: boot.host):
        own = list(group)
        levels = {log.assurance for log in logs if any(boot.share(log.number) for boot in own)}
        hosts.append(
            HostOverview(
                name=name,
                events=sum(boot.counts["events"] for boot in own),
                first=iso_millis(min(boot.counts["first"] for boot in own)),
                last=iso_millis(max(boot.counts["last"] for boot in own)),
                assurance=sorted(levels),
            )
        )
    return Overview(
        events=sum(host["events"] for host in hosts),
        first=min((host["first"] for host in hosts), default=None),
        last=max((host["last"] for host in hosts), default=None),
        hosts=hosts,
        leads=leads,
    )


def _walk(
    cursor: Cursor, boots: list[BootCounts], subject: Subject, direction: Direction, data_only: bool
) -> Walk:
    has_other_hosts = len({boot.host for boot in boots}) > 1
    joined: set[tuple[int, int]] = set()

    def edges(frontier: Mapping[int, int], limit: int) -> list[Crossing]:
        found = repository.crossings(cursor, direction, data_only, frontier, limit)
        for join in repository.host_crossings(cursor, frontier, limit) if has_other_hosts else []:
            # Each crossing allows for the skew, so going to and fro would go back in time.
            if (join.far, join.near) not in joined:
                joined.add((join.near, join.far))
                arrival = max(join.arrival - CLOCK_SKEW_MILLIS * TICKS_PER_MILLI, ANY_TIME)
                found.append(join._replace(arrival=arrival))
        return found

    starts = find_starts(cursor, subject, direction)
    result = walk(dict(islice(starts.items(), MAX_NODES)), direction, edges)
    if len(starts) > MAX_NODES:
        result.limit = f"{MAX_NODES:,} nodes"
    return result


def _notes(found: Walk, nodes: Mapping[int, StoredNode], boots: list[BootCounts]) -> list[str]:
    hosts = sorted({node.host for node in nodes.values()})
    notes: list[str] = []
    for host in hosts:
        own = [boot for boot in boots if boot.host == host and boot.is_kernel]
        messages = [spot["message"] for spot in blind_spots(logged_calls(own))]
        if missing := sum(boot.counts["missing_serials"] for boot in own):
            messages.append(
                f"Serials are missing from the log ({missing:,}), so events may be missing here."
            )
        notes += (message if len(hosts) == 1 else f"{host}: {message}" for message in messages)
    if any(crossing.action == JOIN_ACTION for crossing in found.crossings.values()):
        notes.append(
            "Connections between hosts are matched by address and time, "
            f"allowing {CLOCK_SKEW_MILLIS / 1000:g} s between their clocks."
        )
    if any(crossing.reconstructed for crossing in found.crossings.values()):
        notes.append(
            "Reconstructed edges come from templates. Each of their calls is taken to last "
            "as long as its whole match, which can add a path but never hides one."
        )
    return notes
