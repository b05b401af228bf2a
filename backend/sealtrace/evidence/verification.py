"""Checks every stored byte against the logs' keys and heads. The index plays no part."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from sealtrace import _engine
from sealtrace.errors import BadInput
from sealtrace.evidence import findings, repository
from sealtrace.evidence.models import Log
from sealtrace.evidence.schemas import VERDICTS, Finding, LogVerdict, Verdict, Verification
from sealtrace.fleet.repository import Agent, list_agents
from sealtrace.folder import DataFolder
from sealtrace.progress import Task
from sealtrace.text import lossless


def verify(folder: DataFolder) -> Verification:
    # In this order, an import that ends meanwhile is still seen as staged, or as committed.
    names = sorted(entry.name for entry in folder.evidence_path.iterdir())
    staged = _engine.staged_logs(folder.evidence_path)
    with folder.reading() as connection:
        logs = repository.list_all(connection)
        agents = {agent.log: agent for agent in list_agents(connection)}

    result = Verification(verdict="intact", blocks=0, records=0, findings=[], notes=[], logs=[])
    with folder.progress.task("Verifying", sum(map(_size, logs)), "bytes") as task:
        for log in logs:
            _add_log(result, folder, log, agents.get(log.id), task)

    known = {log.id for log in logs}.union(staged)
    for name in names:
        if name.removesuffix(".staged") in known or not (folder.evidence_path / name).exists():
            continue
        if re.fullmatch("[0-9a-f]{64}", name):
            result["findings"].append(findings.unknown_log(name))
        else:
            shown = lossless(os.fsencode(name))
            result["notes"].append(f"evidence/{shown} is not evidence, and was not checked.")

    result["findings"].sort(key=lambda finding: -VERDICTS.index(finding["verdict"]))
    result["verdict"] = _worst(result["findings"])
    return result


def _add_log(
    result: Verification, folder: DataFolder, log: Log, agent: Agent | None, task: Task
) -> None:
    start = task.state["done"]
    try:
        report = json.loads(
            _engine.verify_log(
                folder.evidence_path, log.id, log.head, lambda done: task.update(start + done)
            )
        )
    except BadInput:
        result["findings"].append(findings.damaged_head(log))
        return
    task.update(start + log.stored_bytes)
    explained = findings.LogFindings(log, report, agent)
    found = list(explained)
    result["findings"] += found
    result["notes"] += explained.notes()
    result["blocks"] += log.blocks
    result["records"] += log.records
    result["logs"].append(
        LogVerdict(
            id=log.id,
            origin=log.origin,
            host=log.host,
            assurance=log.assurance,
            verdict=_worst(found),
            blocks=log.blocks,
            records=log.records,
            last_block_id=log.last_id,
            provable=[findings.span(blocks) for blocks in report["provable"]],
        )
    )


def _size(log: Log) -> int:
    # A damaged head becomes a finding when its turn comes.
    with suppress(ValueError, KeyError, TypeError, OverflowError):
        return log.stored_bytes
    return 0


def _worst(found: Iterable[Finding]) -> Verdict:
    return VERDICTS[max((VERDICTS.index(finding["verdict"]) for finding in found), default=0)]
