"""One attempt to hand a batch to a channel."""

import logging
from dataclasses import dataclass

from sealtrace.delivery import targets
from sealtrace.delivery.batch import Batch, Refused
from sealtrace.delivery.schemas import Target
from sealtrace.text import printable

MAX_PROBLEM = 300

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """A delivered batch has a `problem` if only some recipients took it."""

    delivered: bool
    problem: str | None


def attempt(target: Target, batch: Batch) -> Outcome:
    delivered, problem = False, None
    try:
        problem = _send(target, batch)
        delivered = True
    except (Refused, OSError) as error:
        problem = str(error) or type(error).__name__
    except Exception as error:
        # The trace could quote a secret, and a channel that stops unseen is worse than a bug.
        problem = f"an unexpected {type(error).__name__}, which is a bug in Sealtrace"
        logger.error("A %s channel met %s", target["kind"], problem)
    if problem is None:
        return Outcome(delivered, None)
    if secret := targets.secret(target):
        problem = problem.replace(secret, "[secret]")
    clause = printable(problem[:MAX_PROBLEM]).rstrip(".")
    return Outcome(delivered, f"Sending to {targets.destination(target)} failed: {clause}.")


def _send(target: Target, batch: Batch) -> str | None:
    from sealtrace.delivery import mail, syslog, webhook

    if target["kind"] == "email":
        return mail.send(target, batch)
    if target["kind"] == "webhook":
        webhook.send(target, batch)
    else:
        syslog.send(target, batch)
    return None
