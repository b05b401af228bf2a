"""A throw-away Debian guest with a real kernel, systemd, dpkg and auditd, under QEMU.

    with Guest(tmp_path, reach=[port]) as guest:
        guest.put(program, "/usr/local/bin/program", mode=0o755)
        assert "enabled 1" in guest.run("auditctl -s").out
        guest.run(f"curl http://{HOST}:{port}/")

Nothing is installed or started on this machine. `python -m e2e.guest` builds the image ahead.
"""

from e2e.guest.image import GuestError
from e2e.guest.machine import HOST, Guest, Outcome

__all__ = ["HOST", "Guest", "GuestError", "Outcome"]
