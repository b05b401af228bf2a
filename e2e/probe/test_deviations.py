"""What the server makes of the probe's deviations."""

import sys
from pathlib import Path

from backend.tests.fleet.agents import Agent, wait_until
from backend.tests.support import Server
from e2e.probe.test_agent import Watched, agent, watched

__all__ = ["agent", "watched"]

TEMPLATES = """version = 1

[[template]]
program = "{program}"
steps = [
  {{ call = "pwrite64", fd = 3, path = "/dev/null", size = 1, result = 1 }},
  {{ call = "write", fd = 4, peer = "127.0.0.1:{port}", size = 1, result = 1 }},
  {{ call = "clock_nanosleep" }},
]
"""
LOOP = "for _ in range(20): time.sleep(0.001); os.pwrite(3, b'a', 0); os.write(4, b'b')"


def test_a_new_peer_is_one_alert_and_the_only_change_in_its_diff(
    agent: Agent, watched: Watched, server: Server, tmp_path: Path
) -> None:
    watch = {"host": "web01", "reasons": ["call"]}
    server.api.put("deviations/watch", json=watch).raise_for_status()
    watched.run("import socket; out, usual, other = (socket.socket(type=2) for _ in range(3))")
    watched.run("usual.bind(('127.0.0.1', 0)); other.bind(('127.0.0.2', 0))")
    watched.run(f"open({str(tmp_path / 'port')!r}, 'w').write(str(usual.getsockname()[1]))")
    port, file = (tmp_path / "port").read_text(), tmp_path / "templates.toml"
    file.write_text(TEMPLATES.format(program=Path(sys.executable).resolve(), port=port))
    agent.run("templates", "load", file)
    with watched.under(agent):
        for peer in ("usual", "other"):
            watched.run(f"out.connect({peer}.getsockname())")
            watched.run(LOOP)
        watched.run("time.sleep(0.001); os.getpid()")

    # Each round but the last is ended by the next deviation, so none of them is waited for.
    wait_until(lambda: server.api.get("reduction").json()["total"]["deviations"] >= 21)
    groups = server.api.get("deviations").json()["groups"]
    [group] = [it for it in groups if it["count"] > 1]
    assert group["count"] == 19
    assert group["summary"].startswith("Unexpected write on 127.0.0.2:")
    shown = server.api.get(f"deviations/{group['id']}").json()
    assert [line["change"] for line in shown["diff"]["lines"]] == [
        *("same", "missing", "added", "same")
    ]
    assert [alert["count"] for alert in shown["alerts"]] == [19]
