"""The graph's tables in DuckDB."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sealtrace.index.database import Cursor, numbers, packed
from sealtrace.traces.schemas import Direction, NodeKind
from sealtrace.traces.traversal import Crossing

#: Two hosts' clocks may differ by this much, and their ends of a connection still be joined.
CLOCK_SKEW_MILLIS = 2000
TICKS_PER_MILLI = 1_000_000
JOIN_ACTION = "network"

_FRONTIER = f"(SELECT {numbers('$1')} AS id, {numbers('$2', 'BIGINT')} AS arrival) AS frontier"
_WANTED = f"(SELECT {numbers('$1')})"


@dataclass
class StoredNode:
    id: int
    host: str
    kind: NodeKind
    time: int
    variety: str | None
    label: str | None
    pid: int | None
    executable: str | None
    command: str | None
    user: str | None
    container: str | None
    remote: str | None
    local: str | None
    #: Every name that it had, in order, and whether it has it now.
    names: dict[str, bool] = field(default_factory=dict)
    ended: int | None = None
    #: Whether the log shows anything putting data into it.
    was_written: bool = False
    readers: int = 0

    @property
    def current_names(self) -> list[str]:
        return [name for name, is_current in self.names.items() if is_current]


def crossings(
    cursor: Cursor, direction: Direction, data_only: bool, frontier: Mapping[int, int], limit: int
) -> list[Crossing]:
    if direction == "forward":
        near, far, opens, closes = "source", "target", "start_tick", "end_tick"
    else:
        near, far, opens, closes = "target", "source", "-end_tick", "-start_tick"
    rows = cursor.execute(
        f"""
        SELECT {near}, {far}, action, min(greatest({opens}, arrival)) AS reached, carries_data,
            min(first_time), max(last_time), greatest(sum(count), 1), bool_and(inferred),
            reconstructed
        FROM edges JOIN {_FRONTIER} ON {near} = frontier.id
        WHERE {closes} >= arrival AND source <> target {"AND carries_data" if data_only else ""}
        GROUP BY {near}, {far}, action, carries_data, reconstructed
        ORDER BY reached, {near}, {far}, action, reconstructed LIMIT {limit:d}
        """,
        [packed(frontier), packed(frontier.values())],
    )
    return list(map(Crossing._make, rows.fetchall()))


def host_crossings(cursor: Cursor, frontier: Mapping[int, int], limit: int) -> list[Crossing]:
    """From a socket to the other end of its connection, on another host.

    The log lacks the connecting side's port, so ends are matched by the server's address and by
    time: an `accept` is stamped when it began to wait, and had returned by the socket's first use.
    """
    rows = cursor.execute(
        f"""
        WITH sockets AS (
            SELECT id, host, variety, time, remote, local FROM nodes JOIN boots USING (boot)
            WHERE variety IN ('connected', 'accepted') AND NOT starts_with(remote, '/')
                AND NOT regexp_matches(remote, '^(@|127\\.|\\[::1\\])')
        ), pairs AS (
            SELECT client.id AS client, server.id AS server, client.time
            FROM sockets AS client JOIN sockets AS server ON client.remote = server.local
            WHERE client.variety = 'connected' AND server.variety = 'accepted'
                AND client.host <> server.host AND server.time <= client.time + {CLOCK_SKEW_MILLIS}
                AND (client.id IN {_WANTED} OR server.id IN {_WANTED})
        ), joined AS (
            SELECT client, server, time FROM pairs JOIN edges ON server IN (source, target)
            GROUP BY ALL
            HAVING min(if(inferred, last_time, first_time)) >= time - {CLOCK_SKEW_MILLIS}
        )
        SELECT id, if(id = client, server, client) AS far, arrival, time
        FROM joined JOIN {_FRONTIER} ON id IN (client, server) ORDER BY id, far LIMIT {limit:d}
        """,
        [packed(frontier), packed(frontier.values())],
    )
    return [
        Crossing(near, far, JOIN_ACTION, arrival, True, time, time, 1, True)
        for near, far, arrival, time in rows.fetchall()
    ]


def nodes(cursor: Cursor, ids: Iterable[int]) -> dict[int, StoredNode]:
    wanted = [packed(ids)]
    of_process = ("pid", "executable", "command", "user_name", "container")
    latest = ("variety", "label", *of_process, "remote", "local")
    rows = cursor.execute(
        f"""
        SELECT id, any_value(host), any_value(kind), arg_min(time, tick),
            {", ".join(f"arg_max({column}, tick)" for column in latest)}
        FROM nodes JOIN boots USING (boot) WHERE id IN {_WANTED} GROUP BY id
        """,
        wanted,
    )
    found = {row[0]: StoredNode(*row) for row in rows.fetchall()}

    rows = cursor.execute(
        f"""
        SELECT node, path, NOT arg_max(removed, (tick, removed)) FROM names WHERE node IN {_WANTED}
        GROUP BY node, path ORDER BY min(tick), path
        """,
        wanted,
    )
    for node, path, is_current in rows.fetchall():
        found[node].names[path] = is_current

    # A file that turns up under another name after its deletion had a further link.
    rows = cursor.execute(
        f"""
        SELECT node, arg_max(time, tick) FROM ends WHERE node IN {_WANTED} GROUP BY node
        HAVING max(tick) >= (
            SELECT coalesce(max(tick), 0) FROM names WHERE names.node = ends.node AND NOT removed
        )
        """,
        wanted,
    )
    for node, time in rows.fetchall():
        if node in found:
            found[node].ended = time

    written = f"SELECT DISTINCT target FROM edges WHERE target IN {_WANTED} AND carries_data"
    for (node,) in cursor.execute(written, wanted).fetchall():
        found[node].was_written = True
    read = f"SELECT source, count(DISTINCT target) FROM edges WHERE source IN {_WANTED} GROUP BY 1"
    for node, readers in cursor.execute(read, wanted).fetchall():
        found[node].readers = readers
    return found
