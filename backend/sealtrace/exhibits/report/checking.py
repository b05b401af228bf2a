"""What the exhibit does not prove, and how to check what it does."""

import re
from hashlib import sha256

from sealtrace.exhibits.report.blocks import (
    BREAK,
    Block,
    Row,
    Text,
    code,
    logged,
    paragraph,
    points,
    section,
    steps,
    strong,
    subheading,
    table,
)
from sealtrace.exhibits.report.facts import Facts, assurances, details, is_range, withheld_count
from sealtrace.exhibits.report.phrases import MOST_ROWS, entry_time, log_name, rest
from sealtrace.exhibits.report.subject import Subject
from sealtrace.fingerprints import fingerprint

_MOST_TRUST_FILES = 3
_VERDICTS = {
    "verified": "Each shown record is as it was sealed, under keys that the trust file has.",
    "operator-attested": "The exhibit agrees with itself, but was checked without a trust file, "
    "so anyone could have made it.",
    "tampered": "Something differs from what was sealed and signed. The result names the place.",
    "cannot-verify": "The file is damaged, of another kind or too large, or its keys are not "
    "trusted. Do not rely on it.",
}


def write_limits(facts: Facts) -> list[Block]:
    logs = facts["logs"]
    latest = [period["latest"] for log in logs for period in log["periods"]]
    limits = [
        (
            True,
            "That the records are true.",
            "A seal shows that a record has not changed, not that it was right. After a "
            "break-in, what a host logs is the intruder's word.",
        ),
        (
            True,
            "Which person acted, or why.",
            "Records name accounts, programs and addresses. Others may have used them.",
        ),
        (
            not is_range(facts),
            "That nothing was left out.",
            "The operator chose these records. The logs may hold others that change their "
            "meaning, further records of the same events, or further gaps.",
        ),
        (
            is_range(facts),
            "Anything outside the range.",
            "The operator chose where it begins and ends.",
        ),
        (
            True,
            "That something did not happen.",
            "A host logs only what it is set to log, and only while logging runs.",
        ),
        (
            withheld_count(*logs) > 0,
            "What a withheld record says.",
            "It could change the meaning of those that are shown.",
        ),
        (
            "server" in assurances(facts),
            "Where an imported log came from.",
            "It may have been changed before the server got it, and the operator could have made "
            "all of it, under any host's name.",
        ),
        (
            "sgx" in assurances(facts),
            "That the enclave is the genuine program, or that SGX has no flaw.",
            "The operator named the enclave. A checker can build it, and name its measurement.",
        ),
        (
            True,
            "When an event happened.",
            "The host's clock proves nothing, and an event can precede its sealing.",
        ),
        (
            not all(bound and bound["by"] == "authority" for bound in latest),
            "When a record without a trusted time stamp was sealed.",
            "Its times are only the operator's word.",
        ),
        (
            any(log["match_records"] for log in logs),
            "The exact time of a reconstructed event.",
            "Only its summary was sealed, with a span of time for all that it stands for.",
        ),
        (
            True,
            "That the chain of custody is complete.",
            "A proof shows that an entry is in the ledger, never that another is not.",
        ),
        (
            True,
            "Whose keys these are.",
            "That rests on the trust file, which is the operator's word, and binds the operator "
            "only from the day that it was handed over.",
        ),
        (
            True,
            "Anything that only this report says.",
            "A verifier checks that the report is the one that the server signed, but does not "
            "read it. Where the two differ, the verifier's result counts.",
        ),
    ]
    return [
        section("What this exhibit does not prove"),
        points([strong(claim), f" {reason}"] for applies, claim, reason in limits if applies),
    ]


def write_steps(subject: Subject, facts: Facts) -> list[Block]:
    keys = _keys(subject, facts)
    verdicts: list[Row] = [[strong(verdict), meaning] for verdict, meaning in _VERDICTS.items()]
    return [
        section("How to check this exhibit"),
        paragraph(
            "The check needs the exhibit's zip file, as it was handed over. A printout or a copy "
            "of this report cannot be checked."
        ),
        steps(
            [
                [
                    strong("Get the trust file by another route than the exhibit."),
                    " The older it is, the better: ask for one that was lodged with counsel or an "
                    "auditor before the dispute. Confirm its fingerprint in person or by "
                    "telephone.",
                ],
                [
                    strong("Get a verifier."),
                    " There are two, which share no code: the page ",
                    code("verify.html"),
                    ", which works in a browser with no network, and the program ",
                    code("sealtrace-verify"),
                    ". If you do not trust the operator, build them from Sealtrace's source, or "
                    "write your own from its specification of the exhibit format.",
                ],
                [
                    strong("Run it."),
                    " Drop both files on the page, or type:",
                    BREAK,
                    code("sealtrace-verify exhibit.zip --trust trust.json"),
                ],
                [
                    strong("Compare."),
                    " The verdict should be “verified”, and the counts, times and fingerprints "
                    "should be those in this report. An older trust file may lack a newer host or "
                    "authority; the verifier then says so.",
                ],
                [
                    strong("Read the records from the verifier,"),
                    " not from this report. The page shows them, and adding ",
                    code("--extract records"),
                    " to the command writes them all to a folder.",
                ],
            ]
        ),
        table({"Verdict": 96, "Meaning": 0}, verdicts),
        subheading("Fingerprints to compare"),
        paragraph(
            "Read all ten groups. A forger's report would list the forger's keys, so these count "
            "only if they match the ones that you got by another route."
        ),
        table({"Of": 0, "Fingerprint": 300}, keys[:MOST_ROWS]),
        *rest(len(keys), MOST_ROWS, "fingerprint"),
    ]


def _keys(subject: Subject, facts: Facts) -> list[Row]:
    keys: list[tuple[Text, bytes]] = [("The server's key", sha256(subject.server_key).digest())]
    roots = {
        bytes(it["root_sha256"]): it["authority"] for it in facts["stamps"] if it["root_sha256"]
    }
    keys += [
        (["The root certificate behind ", logged(name, 60) if name else "a stamp"], digest)
        for digest, name in roots.items()
    ]
    exports = [
        (f"The trust file exported on {entry_time(entry)}", bytes.fromhex(digest))
        for entry in facts["custody"]
        if entry["kind"] == "keys.export"
        and re.fullmatch("[0-9a-f]{64}", digest := str(details(entry).get("sha256")))
    ]
    keys += exports[-_MOST_TRUST_FILES:]
    keys += [
        (log_name(position, log), bytes.fromhex(log["id"]))
        for position, log in enumerate(facts["logs"])
        if log["assurance"] != "server"
    ]
    return [[name, code(fingerprint(digest))] for name, digest in keys]
