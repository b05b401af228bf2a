"""Checks of the server, its hosts and its people."""

import json
import resource

from cryptography import x509

from sealtrace.alerts.review import list_alerts
from sealtrace.alerts.service import warnings
from sealtrace.auth.users.access import has_admin
from sealtrace.clock import iso_second
from sealtrace.delivery.service import list_channels
from sealtrace.doctor.outcomes import DAY, Outcome, failed, listed, ok, warning
from sealtrace.evidence.wording import counted
from sealtrace.fleet.hosts import list_hosts
from sealtrace.fleet.schemas import Host
from sealtrace.folder import SERVER_FILE, DataFolder

EXPIRY_DAYS = 30
CLOCK_SECONDS = 5
# Each host has two connections, and its log's files are open for writing and for indexing.
FILES_A_HOST = 4
FILES_BESIDES = 256


def certificate(folder: DataFolder, now: float) -> Outcome:
    if not _is_served(folder):
        return ok("No server is running, so no certificate is in use.")
    pem = json.loads((folder.path / SERVER_FILE).read_bytes())["certificate"]
    if not pem:
        return ok("The server speaks plain HTTP, on loopback or behind a proxy.")
    expiry = x509.load_pem_x509_certificate(pem.encode()).not_valid_after_utc.timestamp()
    remedy = "Renew it and restart the server. A restart renews the server's own certificate."
    if expiry < now:
        return failed(f"The certificate expired at {iso_second(expiry)}.", remedy)
    message = f"The certificate is valid until {iso_second(expiry)}."
    return warning(message, remedy) if expiry - now < EXPIRY_DAYS * DAY else ok(message)


def hosts(folder: DataFolder, _now: float) -> Outcome:
    active = _active_hosts(folder)
    if not active:
        return ok("No host is enrolled.")
    if not _is_served(folder):
        return warning(
            f"No server is running for the {counted(len(active), 'enrolled host')}.",
            "Start `sealtrace serve` before their spools fill.",
        )
    if quiet := [host["name"] for host in active if host["status"] in ("late", "silent")]:
        return warning(
            f"No new block has come from {listed(quiet)}.",
            "Run `sealtrace-agent status` on each, or retire a host that is gone.",
        )
    return ok(f"No host is late or silent, of {len(active):,}.")


def clocks(folder: DataFolder, _now: float) -> Outcome:
    offsets = [(host["name"], host["clock_offset_seconds"]) for host in _active_hosts(folder)]
    off = [f"{name} ({by:+,.0f} s)" for name, by in offsets if by and abs(by) > CLOCK_SECONDS]
    if off:
        return warning(
            f"The server's clock differs from that of {listed(off)}.",
            "Run NTP on the hosts and the server, or events of different hosts sort wrongly.",
        )
    return ok(f"No host's clock is known to be off by more than {CLOCK_SECONDS} s.")


def alerts(folder: DataFolder, _now: float) -> Outcome:
    counts = {verdict: n for verdict, n in list_alerts(folder, limit=0)["open"].items() if n}
    if not counts:
        return ok("No alert is open.")
    message = f"Open alerts: {', '.join(f'{verdict} ({n:,})' for verdict, n in counts.items())}."
    remedy = "Read them with `sealtrace alerts list`, and acknowledge each with a reason."
    return warning(message, remedy) if set(counts) == {"gaps"} else failed(message, remedy, True)


def health(folder: DataFolder, _now: float) -> Outcome:
    if titles := sorted({standing["title"] for standing in warnings(folder)}):
        return warning(f"{listed(titles)}.", "See `sealtrace alerts list --warnings`.")
    return ok("No health warning stands.")


def delivery(folder: DataFolder, _now: float) -> Outcome:
    enabled = [channel for channel in list_channels(folder)["channels"] if channel["enabled"]]
    if failing := [channel["name"] for channel in enabled if channel["error"]]:
        outcome = failed if len(failing) == len(enabled) else warning
        return outcome(
            f"Alerts are not reaching {listed(failing)}.",
            "`sealtrace channels list` says why, and `sealtrace channels test NAME` tries one.",
        )
    if enabled:
        return ok(f"Alerts go to {listed([channel['name'] for channel in enabled])}.")
    if _active_hosts(folder):
        return warning("No channel tells anyone of an alert.", "Run `sealtrace channels add`.")
    return ok("There is no channel, and no host to alert about.")


def open_files(folder: DataFolder, _now: float) -> Outcome:
    count = len(_active_hosts(folder))
    needed = FILES_BESIDES + FILES_A_HOST * count
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # A server raises its own limit towards the hard one.
    whose, limit = ("The server's", soft) if _is_served(folder) else ("This shell's hard", hard)
    message = f"{whose} limit is {limit:,} open files, for {counted(count, 'host')}."
    if limit >= needed:
        return ok(message)
    return warning(message, f"Raise it above {needed:,}: LimitNOFILE in the unit, or `ulimit -n`.")


def admin(folder: DataFolder, _now: float) -> Outcome:
    with folder.reading() as connection:
        if has_admin(connection):
            return ok("An admin can sign in.")
    return warning(
        "There is no admin account, so only the data folder's owner can administer.",
        "For a shared server, run `sealtrace users add NAME --role admin`.",
    )


def _is_served(folder: DataFolder) -> bool:
    return (folder.path / SERVER_FILE).exists()


def _active_hosts(folder: DataFolder) -> list[Host]:
    return [host for host in list_hosts(folder)["hosts"] if host["revocation"] is None]
