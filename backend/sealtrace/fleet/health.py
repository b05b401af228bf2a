"""Health warnings: nothing is wrong with the evidence yet, but it soon could be."""

import os

from sealtrace.alerts.service import unwarn, warn
from sealtrace.errors import StorageFailure
from sealtrace.fleet.live import LiveHost
from sealtrace.folder import DataFolder
from sealtrace.settings.service import current

#: Each warning starts at its limit and ends at this share of it, so that it does not flicker.
RELIEF = 0.8
SPOOL_SHARE = 0.5
CLOCK_OFFSET_SECONDS = 30


def free_mib(folder: DataFolder) -> int:
    disk = os.statvfs(folder.evidence_path)
    return disk.f_bavail * disk.f_frsize >> 20


def is_disk_low(folder: DataFolder) -> bool:
    return free_mib(folder) < current(folder)["min_free_mib"]


def check_disk(folder: DataFolder) -> None:
    if is_disk_low(folder):
        warn(
            folder,
            "disk-low",
            f"The server's disk has less than {current(folder)['min_free_mib']:,} MiB free, so it "
            "takes no blocks. Hosts keep them for as long as their spools last.",
            "Free some space or enlarge the disk. `retention_days` prunes old evidence.",
        )
    else:
        unwarn(folder, "disk-low")


def check_host(folder: DataFolder, host: LiveHost) -> None:
    report = None if host.revocation else host.seen.report
    used = (report.spool_bytes or 0) / report.spool_limit if report and report.spool_limit else 0
    if _has_begun(folder, host, "spool-filling", used / SPOOL_SHARE):
        message = f"The host's spool is {min(used, 1):.0%} full of blocks that have not arrived."
        remedy = "Find out what holds up its uploads, or raise its `spool_mib`."
        _warn(folder, host, "spool-filling", message, remedy)
    offset = report.clock_offset if report else 0
    if _has_begun(folder, host, "clock-offset", abs(offset) / CLOCK_OFFSET_SECONDS):
        message = (
            f"The host's clock is {abs(offset):,.0f} s {'ahead of' if offset > 0 else 'behind'} "
            "the server's, and so are the times of its events. Their order is not affected."
        )
        _warn(folder, host, "clock-offset", message, "Synchronise both clocks, with NTP.")


def note_storing(folder: DataFolder, host: LiveHost, failure: StorageFailure | None) -> None:
    """A host whose blocks we fail to store is never called silent, so somebody must be told."""
    if _has_begun(folder, host, "store-failing", 1 if failure else 0) and failure:
        remedy = "Mend it before the host's spool fills; `sealtrace doctor` may say more."
        message = f"The host's blocks cannot be stored. {failure.message}"
        _warn(folder, host, "store-failing", message, remedy)


def _has_begun(folder: DataFolder, host: LiveHost, kind: str, level: float) -> bool:
    """Whether a warning is newly due, at a `level` of 1 or more. This also ends one."""
    is_on = host.warnings.get(kind)
    if level < RELIEF and is_on is not False:
        unwarn(folder, kind, host.log.id)
        host.warnings[kind] = False
    return level >= 1 and not is_on


def _warn(folder: DataFolder, host: LiveHost, kind: str, message: str, remedy: str) -> None:
    warn(folder, kind, message, remedy, host.log.id, host.name)
    host.warnings[kind] = True
