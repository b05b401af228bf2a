"""Whether a session that only may be the intruder's shows enough to be taken for it."""

from sealtrace.traces import habits
from sealtrace.traces.attack.sessions import Session
from sealtrace.traces.attack.surroundings import Surroundings
from sealtrace.traces.peers import is_name_lookup, is_remote
from sealtrace.traces.traversal import Crossing


class Signs:
    def __init__(self, around: Surroundings, members: set[int]) -> None:
        """`members` are the intruder's processes. The caller adds to that set as it goes."""
        self.around, self._members = around, members

    def _is_flagged(self, session: Session, acts: list[Crossing]) -> bool:
        return any(map(self.around.is_marked, self.around.family(session.roots)))

    def is_flagged_alike(self, session: Session, acts: list[Crossing]) -> bool:
        return self._is_flagged(session, acts) and self._is_same_user(session)

    def has_sign(self, session: Session, acts: list[Crossing]) -> bool:
        nodes = self.around.nodes
        heard = (nodes[link.near] for link in acts if link.action == "receive")
        is_fed = any(is_remote(node) and not is_name_lookup(node) for node in heard)
        return session.socket is not None or is_fed or self._is_flagged(session, acts)

    def is_same_hand(self, session: Session, acts: list[Crossing]) -> bool:
        """Many people may share an address, and most of a server's clients run nothing."""
        return self._is_flagged(session, acts) or self._is_same_user(session)

    def _is_same_user(self, session: Session) -> bool:
        own = self._users(list(self._members))
        return bool(self._users(self.around.family(session.roots)) & ((own - {"root"}) or own))

    def _users(self, processes: list[int]) -> set[str]:
        """As whom the programs ran that these started."""
        known = [it for it in processes if it in self.around.acts]
        started = [
            it for it, link in self.around.parents(known).items() if _is_start(self.around, link)
        ]
        nodes = (self.around.nodes[it] for it in started)
        return {
            "root" if habits.is_root(node) else node.user or ""
            for node in nodes
            if not habits.is_login_server(node)
        }


def _is_start(around: Surroundings, descent: Crossing) -> bool:
    """Where forks are not logged, a new program seems to be forked as it is."""
    return around.nodes[descent.near].executable != around.nodes[descent.far].executable
