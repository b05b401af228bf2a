"""Gathers the sessions of one intrusion, by following what each took in and left behind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sealtrace.traces import habits
from sealtrace.traces.attack.scope import Scope
from sealtrace.traces.attack.sessions import Session, acts_of, session_of, sessions_on
from sealtrace.traces.attack.signs import Signs
from sealtrace.traces.attack.surroundings import DESCENT, Stretch, Surroundings
from sealtrace.traces.connections import Connections
from sealtrace.traces.noise import noise_of
from sealtrace.traces.peers import is_name_lookup
from sealtrace.traces.traversal import SECOND, Crossing

MOST_ROUNDS = 12
MOST_STARTS = 8
#: A session that is only probably the intruder's has this share of the weight.
_PROBABLY = 0.8
#: Each takes scans of its own.
_MOST_ORIGINS = 16
_MOST_USERS = 3
_MOST_JOBS = 50
_MOST_CARRIED = 10
#: How long after reading something an outsider may be passing it on.
_CARRYING = 60 * SECOND

#: Given a session and its edges, whether it is part of the intrusion.
Test = Callable[[Session, list[Crossing]], bool]


@dataclass
class Candidate:
    session: Session
    weight: float
    test: Test | None = None


class Gatherer:
    def __init__(self, around: Surroundings, connections: Connections) -> None:
        self.around, self.connections, self.scope = around, connections, Scope()
        self._candidates: list[Candidate] = []
        #: The edges of this round's sessions, with their weights.
        self._fresh: list[tuple[Crossing, float]] = []
        self._members: set[int] = set()
        self._signs = Signs(around, self._members)
        self._lines: set[int] = set()
        self._above: set[int] = set()
        self._origins: set[tuple[int, int]] = set()
        self._served: set[int] = set()
        self._followed: set[int] = set()

    def gather(self, starts: Mapping[int, int]) -> Scope:
        """`starts` gives the tick at which each is of interest."""
        self._begin(starts)
        for _ in range(MOST_ROUNDS):
            candidates, self._candidates = self._candidates, []
            sessions = [candidate.session for candidate in candidates]
            for candidate, acts in zip(candidates, acts_of(self.around, sessions), strict=True):
                if candidate.test is None or candidate.test(candidate.session, acts):
                    self._adopt(candidate, acts)
            fresh, self._fresh = self._fresh, []
            self._follow_inputs(fresh)
            self._follow_outputs(fresh)
            self._follow_connections(fresh)
            if not (self._candidates or self._fresh):
                break
        else:
            self.scope.limit = f"{MOST_ROUNDS} steps from one session to another"
        if self.around.cut & self._members:
            self.scope.limit = "what one session may have in an attack graph"
        return self.scope

    def _begin(self, starts: Mapping[int, int]) -> None:
        nodes = self.around.nodes
        objects = [Stretch(it, nodes[it].tick) for it in starts if nodes[it].kind != "process"]
        for start, tick in starts.items():
            if nodes[start].kind == "process":
                self._trace_back(start, tick, 1)
        for (start, _, _), links in self.around.touching(objects).items():
            self.around.learn_ends(links)
            for at_target in (True, False):
                uses = [link for link in links if (link.far == start) == at_target]
                uses.sort(key=lambda it: (self.around.is_marked(_other(it, start)), it.opens))
                for link in uses[-_MOST_USERS:]:
                    self._add([link])
                    self._trace_back(_other(link, start), link.opens, 1)
        roots = (root for candidate in self._candidates for root in candidate.session.roots)
        self.scope.root = next(roots, None)

    def _add(self, links: list[Crossing]) -> None:
        self.scope.links.update((link.key, link) for link in links)

    def _trace_back(
        self, process: int, tick: int, weight: float, through: Crossing | None = None
    ) -> None:
        """A session that is reached `through` a file must show some sign of the intruder."""
        if process in self._members or (process, tick) in self._origins:
            return
        line = [process, *(link.near for link in self.around.lineage(process))]
        for pending in self._candidates:
            if pending.test is None and (roots := set(pending.session.roots).intersection(line)):
                self._lines.update(line[: line.index(roots.pop()) + 1])
                return
        if len(self._origins) == _MOST_ORIGINS:
            self.scope.limit = f"{_MOST_ORIGINS} origins"
            return
        self._origins.add((process, tick))
        session = session_of(self.around, process, tick, is_narrow=through is not None)
        if self._above.intersection(session.roots):
            # Whoever started a service did not do all that was done through it.
            own = [it for it in session.line if it not in self._above]
            session = Session(own[-1:], line=own)
        if through:
            session.links.append(through)
        if session.socket is not None:
            (served,) = sessions_on(self.around, [session.socket])
            session.episodes += served.episodes
        self._candidates.append(
            Candidate(session, weight, self._signs.has_sign if through else None)
        )

    def _adopt(self, candidate: Candidate, acts: list[Crossing]) -> None:
        session, weight = candidate.session, candidate.weight
        family = [it for it in self.around.family(session.roots) if it in self.around.acts]
        for process in (*family, *(episode.node for episode in session.episodes)):
            self.scope.weights[process] = max(weight, self.scope.weights.get(process, 0))
            self.scope.carriers.discard(process)
        self._members.update(family)
        self._lines.update(session.line)
        self._above.update(session.above)
        self._add(acts)
        self._fresh += ((link, weight) for link in acts)
        if session.socket is None:
            self._ask_supervisor(session, weight)
        elif session.socket not in self._followed:
            self._follow_entry(session, session.socket, weight)

    def _follow_entry(self, session: Session, socket: int, weight: float) -> None:
        """Finds who made the connection, or else what that peer did on its other connections."""
        self._followed.add(socket)
        node = self.around.nodes[socket]
        joins = self.connections.other_ends([socket])
        self._add([join._replace(near=join.far, far=join.near) for join in joins])
        ends = [join.far for join in joins] + [socket] * (node.variety != "accepted")
        self.around.learn(ends)
        uses = self.around.touching(map(self.around.opening, ends), ("target",))
        calls = [link for links in uses.values() for link in links if link.action == "connect"]
        self._served.update(ends)
        self._add(calls)
        for call in calls[:_MOST_USERS]:
            self._trace_back(call.near, call.opens, weight)
        if calls:
            return
        self.scope.entries[socket] = weight
        if socket in self._served or not session.above:
            return
        servers = self._pool(session.above[0])
        since = min(self.around.nodes[it].tick for it in servers)
        returns = [it for it in self.around.returns_of(node, since) if it not in self._served]
        self._served.update([socket, *returns])
        others = sessions_on(self.around, returns)
        self.around.parents([it for other in others for it in other.above[:1]])
        for other in others:
            if other.above and (pool := self._pool(other.above[0])).keys() & servers:
                other.links += filter(None, [*pool.values(), *servers.values()])
                self._candidates.append(
                    Candidate(other, weight * _PROBABLY, self._signs.is_same_hand)
                )

    def _pool(self, server: int) -> dict[int, Crossing | None]:
        """A server, and the one that forked it as a worker, with that fork."""
        link = self.around.parents([server]).get(server)
        return {server: None, **({link.near: link} if link and link.action == "fork" else {})}

    def _ask_supervisor(self, session: Session, weight: float) -> None:
        """It may have been told to start this session, and may have started more of the kind."""
        nodes = self.around.nodes
        if not session.line or not session.above:
            return
        born = nodes[session.line[-1]].tick
        descents = self.around.lineage(session.above[0])
        program = nodes[session.above[0]].executable
        schedulers = [it for it in session.above[:2] if nodes[it].executable == program]
        self._add(descents[: len(schedulers) - 1])
        if habits.is_supervisor(nodes[schedulers[0]]):
            read = self.around.touching((Stretch(it, until=born) for it in schedulers), ("target",))
            reads = [link for links in read.values() for link in links if link.action == "read"]
            self.around.learn_ends(reads)
            tables = [it for it in reads if habits.persistence(nodes[it.near])]
            self._trace_writers([(link, weight * _PROBABLY) for link in tables])
        self._consider_jobs([Stretch(schedulers[-1], born - _CARRYING)], weight, [])

    def _consider_jobs(self, stretches: list[Stretch], weight: float, by: list[Crossing]) -> None:
        for links in self.around.touching(stretches, ("source",)).values():
            forks = [it for it in links if it.action in DESCENT and it.far not in self._members]
            for fork in forks[:_MOST_JOBS]:
                job = Session([fork.far], links=[fork, *by], above=[fork.near])
                self._candidates.append(
                    Candidate(job, weight * _PROBABLY, self._signs.is_flagged_alike)
                )

    def _follow_inputs(self, fresh: list[tuple[Crossing, float]]) -> None:
        nodes = self.around.nodes
        self._trace_writers(
            [
                (link, weight)
                for link, weight in fresh
                if habits.is_plain_file(nodes[link.near]) and link.near not in self._followed
            ]
        )

    def _trace_writers(self, inputs: list[tuple[Crossing, float]]) -> None:
        """Goes back to whoever made the code, the orders or the bundles that a session took in."""
        nodes = self.around.nodes
        made = self.around.touching((Stretch(link.near) for link, _ in inputs), ("target",))
        latest: dict[Crossing, Crossing] = {}
        for link, _ in inputs:
            writes = (it for it in reversed(made[Stretch(link.near)]) if it.carries_data)
            if last := next((it for it in writes if it.opens <= link.closes), None):
                latest[link] = last
        self.around.learn_ends(latest.values())
        for link, weight in inputs:
            file, reader, write = nodes[link.near], nodes[link.far], latest.get(link)
            if (
                write is None
                or write.near in self._members
                or habits.is_packager(nodes[write.near])
            ):
                continue
            is_code = habits.runs(reader, file, link.action) or habits.is_script(file)
            is_marked = self.around.is_marked(file.id) or self.around.is_marked(write.near)
            if is_code or is_marked or habits.is_staged(file) or habits.persistence(file):
                is_cause = is_code and reader.id in self._lines
                known = len(self._candidates)
                self._trace_back(
                    write.near, write.opens, weight if is_cause else weight * _PROBABLY, write
                )
                for candidate in self._candidates[known:]:
                    candidate.session.links.append(link)

    def _follow_outputs(self, fresh: list[tuple[Crossing, float]]) -> None:
        nodes = self.around.nodes
        made = {link.far for link, _ in fresh if link.action in ("create", "truncate")}
        outputs: dict[int, tuple[int, float]] = {}
        for link, weight in fresh:
            node = nodes[link.far]
            is_kept = habits.is_plain_file(node) and not habits.is_record(node)
            if link.action == "inject" and node.id not in self.scope.weights:
                victim = Session(episodes=[Stretch(node.id, link.opens)])
                self._candidates.append(Candidate(victim, weight))
            elif link.carries_data and (is_kept or habits.is_channel(node)):
                outputs.setdefault(node.id, (link.opens, weight))
        outputs = {node: it for node, it in outputs.items() if node not in self._followed}
        self._followed.update(outputs)
        stretches = (Stretch(node, since) for node, (since, _) in outputs.items())
        uses = [
            it for links in self.around.touching(stretches, ("source",)).values() for it in links
        ]
        self.around.learn_ends(uses)
        carried = []
        for use in (it for it in uses if it.far not in self._members):
            file, reader, weight = nodes[use.near], nodes[use.far], outputs[use.near][1]
            if habits.runs(reader, file, use.action):
                self._candidates.append(Candidate(Session([reader.id], links=[use]), weight))
            elif habits.persistence(file):
                if not noise_of(file) or habits.is_supervisor(reader):
                    self._consider_jobs([Stretch(reader.id, use.opens)], weight, [use])
            elif habits.is_script(file) or self.around.is_marked(reader.id):
                self._trace_back(reader.id, use.opens, weight * _PROBABLY, use)
            elif file.id in made or habits.is_channel(file):
                carried.append((use, weight * _PROBABLY))
        self._carry(carried)

    def _carry(self, reads: list[tuple[Crossing, float]]) -> None:
        """Follows what outsiders gave out soon after they read what the intruder had made."""
        soon = [Stretch(read.far, read.opens, read.closes + _CARRYING) for read, _ in reads]
        given = self.around.touching(soon, ("source",))
        self.around.learn_ends(link for links in given.values() for link in links)
        for (read, weight), stretch in zip(reads, soon, strict=True):
            links = [it for it in given[stretch] if it.action in ("write", "send", "create")]
            answers = [it for it in links if self.around.nodes[it.far].variety == "accepted"]
            links = [it for it in links if it not in answers[1:]][:_MOST_CARRIED]
            if read.far not in self.scope.weights:
                self.scope.weights[read.far] = weight
                self.scope.carriers.add(read.far)
            self._add([read, *links])
            self._fresh += ((link, weight) for link in links)

    def _follow_connections(self, fresh: list[tuple[Crossing, float]]) -> None:
        nodes = self.around.nodes
        called = {
            link.far: weight
            for link, weight in fresh
            if link.action == "connect" and link.far not in self._served
            if not (noise_of(nodes[link.far]) or is_name_lookup(nodes[link.far]))
        }
        self._served.update(called)
        joins = self.connections.other_ends(called)
        self._add(joins)
        accepted = {join.far: called[join.near] for join in joins}
        # A server on the same host shares its client's node.
        accepted |= {
            it: weight for it, weight in called.items() if it not in {j.near for j in joins}
        }
        self._followed.update(accepted)
        for session in sessions_on(self.around, list(accepted)):
            is_own = self._members.intersection([*session.roots, *session.above])
            if session.links and not is_own:
                self._candidates.append(Candidate(session, accepted[session.socket or 0]))


def _other(link: Crossing, end: int) -> int:
    return link.far if link.near == end else link.near
