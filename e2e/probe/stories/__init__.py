"""Staged, harmless stories for the guest. Each is a folder, which is copied to /opt.

`prepare` runs before the probe starts, and `play` under it. Three of them tell again what the logs
in samples/ tell, so those logs' known answers hold for them too.
"""

from pathlib import Path

from e2e.fleet.deployment import Deployment
from e2e.probe.workloads import workload

HERE = Path(__file__).parent


def prepare(site: Deployment, story: str, *programs: str) -> None:
    for file in [HERE / "cast", *(HERE / story).iterdir()]:
        site.guest.put(file, f"/opt/{story}/{file.name}", 0o755)
    for program in programs:
        site.guest.put(workload(program), f"/opt/{story}/{program}", 0o755)
    site.guest.run(f"cd /opt/{story}; . ./cast; . ./prepare")


def play(site: Deployment, story: str) -> None:
    """Returns when the server has all of it."""
    site.guest.run(f"cd /opt/{story}; . ./cast; . ./play; /bin/true end-of-{story}")
    site.await_event(f'process.args:"end-of-{story}"')
