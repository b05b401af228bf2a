"""What the server's admin and the host's admin are both told."""

from sealtrace.fleet.schemas import HostProblem


def conflict(block: int) -> HostProblem:
    message = (
        f"The host's key signed two different histories at block {block}, as a cloned or "
        "rolled-back state folder does, and the server keeps both; "
        "find out why, then enrol with a new state folder."
    )
    return {"code": "conflict", "block": block, "message": message}


def missing_blocks(block: int) -> HostProblem:
    message = (
        f"The server needs block {block} next, and the host's spool no longer has it; restore "
        "the spool or a later backup of the server, or enrol with a new state folder."
    )
    return {"code": "missing-blocks", "block": block, "message": message}
