"""One judgement of a run, by the code that `sealtrace-verify` uses."""

import json
from typing import NamedTuple

from sealtrace import _engine
from sealtrace.assurance.runs import Judgement
from sealtrace.assurance.schemas import AttestationPolicy


class Quote(NamedTuple):
    block: int | None
    raw: bytes


class Held(NamedTuple):
    """A piece of collateral."""

    sha256: str
    text: str


def assess(
    statement: bytes | None,
    second: int,
    policy: AttestationPolicy | None = None,
    quote: Quote | None = None,
    collateral: Held | None = None,
) -> Judgement:
    raw, text = quote.raw if quote else None, collateral.text if collateral else None
    answer = json.loads(_engine.assess_run(statement, raw, text, json.dumps(policy), second))
    return Judgement(
        assurance=answer["assurance"],
        reason=answer["reason"],
        sentence=answer["sentence"],
        found=answer["quote"],
        quote=raw,
        quote_block=quote.block if quote else None,
        collateral=collateral.sha256 if collateral else None,
        judged_at=second,
    )
