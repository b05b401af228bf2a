"""Whether the hosts that should audit each other do."""

from sealtrace.audits import report
from sealtrace.audits.health import MORE_PEERS, too_small
from sealtrace.audits.live import Audits
from sealtrace.doctor.outcomes import Outcome, listed, ok, warning
from sealtrace.evidence.wording import counted
from sealtrace.fleet.live import Fleet
from sealtrace.folder import DataFolder


def auditing(folder: DataFolder, now: float) -> Outcome:
    audits = folder.shared(Audits)
    members = [it for it in folder.shared(Fleet).hosts() if it.log.id in audits.roster.members]
    if not members:
        return ok("No host takes part in peer audits.")
    if message := too_small(audits):
        return warning(message, MORE_PEERS)
    accusers = audits.accusers()
    ailing = [
        it.name
        for it in members
        if report.status(audits, it, accusers, now) in ("overdue", "failing")
    ]
    if ailing:
        remedy = "`sealtrace audits results --failed` says why."
        return warning(f"No audit of {listed(ailing)} has passed lately.", remedy)
    return ok(f"{counted(len(members), 'host')} audit each other, and none is overdue.")
