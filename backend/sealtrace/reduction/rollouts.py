"""Offers sets to hosts, and says what each host has really loaded."""

import secrets
from fnmatch import fnmatchcase

from sealtrace.actor import current_actor
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.fleet.hosts import in_order
from sealtrace.fleet.live import Fleet, LiveHost
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.reduction import acts, repository
from sealtrace.reduction.offers import Offer, Offers
from sealtrace.reduction.repository import sets
from sealtrace.reduction.schemas import (
    HostOffer,
    HostRollout,
    RolloutList,
    RolloutRequest,
    RolloutState,
    SealedAct,
    SealedActs,
)
from sealtrace.reduction.sets import find_set
from sealtrace.text import printable


def roll_out(folder: DataFolder, request: RolloutRequest) -> RolloutList:
    """The answer has only the chosen hosts."""
    fleet, offers, number = folder.shared(Fleet), folder.shared(Offers), request["set"]
    hosts = _chosen(_serving(fleet), request["hosts"])
    merge = number is not None and request.get("merge", False)
    made = [
        Offer(host.log.id, secrets.token_hex(16), number, merge, fleet.clock.now(), current_actor())
        for host in hosts
    ]
    with offers.changing:
        with folder.transaction() as connection:
            chosen = None if number is None else find_set(connection, number)
            if chosen and not chosen["reviewed_at"]:
                raise Conflict(
                    f"Nobody has reviewed set {number}; read it, then approve it on its page or "
                    f"with `sealtrace reduction review {number}`."
                )
            for host, offer in zip(hosts, made, strict=True):
                repository.replace(connection, repository.offers, **vars(offer))
                whom = {"log": offer.log, "host": host.name, "offer": offer.id}
                if chosen:
                    what = {"set": number, "sha256": chosen["sha256"], "merge": merge}
                    ledger.record(connection, "templates.offer", **whom, **what)
                else:
                    ledger.record(connection, "templates.withdraw", **whom)
        offers.by_log.update({offer.log: offer for offer in made})
    for host in hosts:
        host.wake()
    return _describe(folder, hosts)


def list_rollouts(folder: DataFolder) -> RolloutList:
    return _describe(folder, _serving(folder.shared(Fleet)))


def list_acts(folder: DataFolder, log_id: str) -> SealedActs:
    host = folder.shared(Fleet).host(log_id)
    with folder.reading() as connection:
        return {"acts": acts.of_log(connection, host.log.id)}


def _serving(fleet: Fleet) -> list[LiveHost]:
    return [host for host in in_order(fleet) if host.revocation is None]


def _chosen(hosts: list[LiveHost], patterns: list[str]) -> list[LiveHost]:
    if not patterns:
        raise BadInput("Choose at least one host, or * for all.")
    by_log = {host.log.id: [host] for host in hosts}
    chosen = set()
    for pattern in dict.fromkeys(pattern[:256].lower() for pattern in patterns):
        named = by_log.get(pattern) or [it for it in hosts if fnmatchcase(it.name.lower(), pattern)]
        if not named:
            raise NotFound(
                f"No host in service matches {printable(pattern[:64])}; "
                "`sealtrace hosts list` shows them."
            )
        chosen.update(named)
    return [host for host in hosts if host in chosen]


def _describe(folder: DataFolder, hosts: list[LiveHost]) -> RolloutList:
    offers = dict(folder.shared(Offers).by_log)
    with folder.reading() as connection:
        latest, watched = acts.latest(connection), repository.watched(connection, "host")
        of_sets = repository.watched(connection, "set")
        query = sets.select().with_only_columns(sets.c.id, sets.c.sha256)
        hashes = {row.id: row.sha256 for row in connection.execute(query)}
    described = []
    for host in hosts:
        offer, sealed = offers.get(host.log.id), latest.get(host.log.id)
        said = host.seen.report and host.seen.report.templates
        wanted = hashes.get(offer.set_id) if offer else None
        if offer and sealed and wanted and sealed["sha256"] == wanted:
            sealed["set"] = offer.set_id  # Several sets may have one text.
        active_set = sealed["set"] if sealed and sealed["active"] else None
        described.append(
            HostRollout(
                host=host.name,
                log=host.log.id,
                state=_state(host, offer, wanted, sealed),
                offer=_shown(offer) if offer else None,
                sealed=sealed,
                error=said.get("error") if said else None,
                alert_on=watched.get(host.name, []),
                set_alerts_on=of_sets.get(str(active_set), []),
            )
        )
    return {"hosts": described}


def _shown(offer: Offer) -> HostOffer:
    return HostOffer(set=offer.set_id, merge=offer.merge, at=iso_second(offer.at), by=offer.by)


def _state(
    host: LiveHost, offer: Offer | None, wanted: str | None, sealed: SealedAct | None
) -> RolloutState:
    loaded = sealed if sealed and sealed["act"] != "unload" else None
    in_force = (loaded["sha256"], loaded["merge"]) if loaded else (None, False)
    if offer is None or in_force == (wanted, offer.merge):
        return "none" if not loaded else "active" if loaded["active"] else "inactive"
    report = host.seen.report
    if report is None:
        return "sending"
    if report.templates is None:
        return "unsupported"
    if report.templates.get("offer") != offer.id:
        return "sending"
    match report.templates["state"]:
        case "offered":
            return "needs-consent"
        case "refused":
            return "refused"
    claimed = report.templates.get("sha256"), report.templates.get("merge", False)
    is_borne_out = claimed[0] == in_force[0] and (claimed == in_force or not loaded)
    return "overridden" if is_borne_out and sealed and sealed["by"] != "server" else "unconfirmed"
