"""Puts the packaged agent on a guest, with the probe as its source."""

import shlex

from backend.tests.fleet.agents import wait_until
from e2e.fleet.deployment import Deployment
from e2e.guest import HOST


def install_agent(site: Deployment) -> None:
    """Enrolled but not running, on a host whose kernel audits nothing."""
    site.guest.put(next((site.cli.data / "packages").glob("*.deb")), "/tmp/agent.deb")
    url = site.server.url.replace("127.0.0.1", HOST)
    site.guest.run(f"""
        auditctl -a task,never
        auditctl -e 0
        dpkg -i /tmp/agent.deb
        cd /usr/share/sealtrace-agent
        install -D -t /etc/systemd/system/sealtrace-agent.service.d probe.conf
        systemctl daemon-reload
        sealtrace-agent enrol --server {url} --token {shlex.quote(site.new_token()["token"])}
    """)


def start_probe(site: Deployment) -> None:
    site.guest.run("systemctl start sealtrace-agent || { journalctl -u sealtrace-agent; false; }")
    wait_until(lambda: site.host()["status"] == "live")
