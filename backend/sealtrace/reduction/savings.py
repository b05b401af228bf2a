"""What templates have folded, measured in the index, beside what learning predicted."""

import time
from collections import Counter, defaultdict

from sealtrace.errors import NotFound
from sealtrace.folder import DataFolder
from sealtrace.index.asking import asking
from sealtrace.index.boots import iso_millis
from sealtrace.reduction.definitions import sealed_templates
from sealtrace.reduction.repository import members
from sealtrace.reduction.schemas import (
    HostSavings,
    ReductionSummary,
    Savings,
    SealedTemplate,
    TemplateUse,
)
from sealtrace.reduction.tallies import Tally, since
from sealtrace.text import printable

MAX_TEMPLATES = 1000


def summarise(
    folder: DataFolder, host: str | None = None, seconds: int | None = None
) -> ReductionSummary:
    with asking(folder, graph=False) as (_, warnings):
        pass
    tallies = [it for it in since(folder, millis_ago(seconds)) if host in (None, it.host)]
    by_template, by_host = defaultdict(list), defaultdict(list)
    for tally in tallies:
        by_template[tally.template].append(tally)
        by_host[tally.host].append(tally)
    busiest = sorted(by_template, key=lambda id: -sum(it.events for it in by_template[id]))
    with folder.index.cursor() as cursor:
        defined = sealed_templates(cursor, busiest[:MAX_TEMPLATES])
    if len(busiest) > MAX_TEMPLATES:
        warnings.append(f"Only the {MAX_TEMPLATES:,} busiest templates are listed; choose a host.")
    with folder.reading() as connection:
        learned = members.select().where(members.c.probability.is_not(None))
        for row in connection.execute(learned.order_by(members.c.set_id)):
            for tally in by_template.get(row.template, []):
                tally.learned_share, tally.learned_bytes = row.probability, row.bytes
    of_task: Counter[tuple[str, object]] = Counter()
    for tally in tallies:
        of_task[tally.host, _task(tally, defined)] += tally.instances + tally.deviations
    uses = []
    for name in busiest[:MAX_TEMPLATES]:
        iterations = sum(of_task[it.host, _task(it, defined)] for it in by_template[name])
        uses.append(_use(by_template[name], defined.get(name), iterations))
    return {
        "total": _savings(tallies),
        "templates": uses,
        "hosts": [HostSavings(host=name, **_savings(its)) for name, its in by_host.items()],
        "warnings": warnings,
    }


def millis_ago(seconds: int | None) -> int:
    """Without `seconds`, the start of time."""
    return max(int((time.time() - seconds) * 1000), 0) if seconds else 0


def show_template(folder: DataFolder, name: str) -> SealedTemplate:
    with asking(folder, graph=False) as (cursor, _):
        if found := sealed_templates(cursor, [name]).get(name):
            return found
    raise NotFound(f"No log defines the template {printable(name[:64])}; check the id.")


def _task(tally: Tally, defined: dict[str, SealedTemplate]) -> object:
    template = defined.get(tally.template)
    return (template["program"], template["thread"]) if template else tally.template


def _savings(tallies: list[Tally]) -> Savings:
    instances, deviations = sum(t.instances for t in tallies), sum(t.deviations for t in tallies)
    saved = [tally.bytes_saved for tally in tallies]
    return Savings(
        instances=instances,
        deviations=deviations,
        hit_rate=instances / (instances + deviations) if tallies else None,
        events=sum(tally.events for tally in tallies),
        records=sum(tally.records for tally in tallies),
        bytes_saved=None if None in saved else sum(filter(None, saved)),
        is_estimate=any(tally.unmeasured for tally in tallies),
    )


def _use(tallies: list[Tally], template: SealedTemplate | None, iterations: int) -> TemplateUse:
    savings, share, size = _savings(tallies), tallies[0].learned_share, tallies[0].learned_bytes
    predicted = None
    if share is not None and size is not None and savings["instances"]:
        # Formula 4 of the Ellipsis paper, with the mean size of what stands for an instance.
        record = sum(tally.record_bytes for tally in tallies) / savings["instances"]
        predicted = round(iterations * share * (size - record))
    return TemplateUse(
        **savings,
        id=tallies[0].template,
        program=template["program"] if template else None,
        thread=template["thread"] if template else None,
        steps=len(template["sequence"]) if template else None,
        hosts=len(tallies),
        share=savings["instances"] / iterations,
        predicted_share=share,
        predicted_bytes_saved=predicted,
        last=iso_millis(max(tally.last for tally in tallies)),
    )
