"""Monitors' records, written from docs/monitor-format.md alone."""

import json
from dataclasses import dataclass, field
from itertools import count
from time import time_ns
from typing import Any

REPORT, HIT = 20, 21
KEY = "/home/alice/.gnupg/secring.gpg"

Record = tuple[int, bytes]

_NAMES = {0: "root", 1000: "alice", 1001: "bob"}
_ids = (f"made-{number}" for number in count(1))


@dataclass
class MadeUp:
    name: str = "pgp key"
    owner: int = 1000
    seal: bool = True
    alert: bool = False
    id: str = field(default_factory=lambda: next(_ids))
    time: int = field(default_factory=lambda: time_ns() // 1000)

    def _record(self, kind: int, members: dict[str, Any]) -> Record:
        tag = {"id": self.id, "name": self.name, "owner": self.owner, "alert": self.alert}
        tag |= {"owner_name": _NAMES[self.owner]} if self.owner in _NAMES else {}
        return kind, json.dumps(
            {"version": 1, "time": self.time, "monitor": tag} | members
        ).encode()

    def report(self, state: str = "running", **members: Any) -> Record:
        counts = dict.fromkeys(("hits", "dropped", "unsealed", "lost", "unlisted"), 0)
        process = {"pid": 4100, "executable": "/usr/bin/sealtrace-agent", "started": self.time}
        ways = {"state": state, "seal": self.seal, "enabled": True}
        return self._record(REPORT, counts | process | ways | members)

    def start(self, *rules: dict[str, Any], processes: str = "all processes") -> Record:
        usual = [{"ops": ["read"], "path": "/home/alice/.gnupg", "scope": "tree"}]
        specification = {"processes": processes, "rules": rules or usual, "more_rules": 0}
        return self.report("started", specification=specification)

    def end(self, **members: Any) -> Record:
        return self.report("ended", reason="its owner closed it", **members)

    def hit(self, **members: Any) -> Record:
        event = {"rule": 0, "action": "read", "ops": ["read"], "path": KEY}
        actor = {"pid": 4200, "uids": [self.owner] * 4, "command": "cat"}
        return self._record(HIT, event | actor | members)
