"""An exhibit's `README.txt`, for whoever opens the zip knowing nothing of it."""

from hashlib import sha256

from sealtrace.exhibits.report.subject import Subject
from sealtrace.fingerprints import fingerprint
from sealtrace.text import printable

_TEXT = """\
This zip is a Sealtrace exhibit: log records, with proofs that they are as they were sealed.

    Title     {title}
    Made      {created_at}, by {created_by}
    Records   {records:,} shown, {withheld:,} withheld

Do not believe this file or report.pdf until you have checked the zip. Check the zip itself, as you
received it: one that was unpacked and packed again has another fingerprint.

1. Get the trust file from the server's operator, apart from this exhibit. Have its fingerprint,
   and that of the server's key, read to you. This exhibit was signed by the key

       {key}

2. Check it in either way. Neither needs a network or an account.

   - Open verify.html in a browser, and drop this zip and the trust file on it.
   - sealtrace-verify EXHIBIT.zip --trust trust.json --extract records/

   The second also writes the records as text. Both programs are part of Sealtrace's source, from
   which you can build them yourself. Its docs/exhibit-format.md is enough to write another.

3. The verdict should be "verified". Without the trust file, the best is "operator-attested",
   which anyone could have made.

{scope}

What is in it:

    report.pdf      what is shown, how it was acquired and kept, and what it does not prove
    log-N.bin       one log's records, with their proofs, seals and key chain
    ledger.json     the chain of custody, checkpoints and time stamps, with their proofs
    manifest.json   the hash of each of those files, and of this one
    signature.bin   the server's signature over the manifest

If a trusted core sealed any of the records, attestation.json has its quotes, with their collateral.
"""
_RANGE = "It is a range: between the first and the last record of each log, none is left out."
_SELECTION = "It is a selection: its records are in their logs, but others may be left out."


def readme(subject: Subject) -> bytes:
    return _TEXT.format(
        title=printable(subject.title),
        created_at=subject.created_at,
        created_by=printable(subject.created_by),
        records=sum(log.records for log in subject.logs),
        withheld=sum(log.withheld for log in subject.logs),
        key=fingerprint(sha256(subject.server_key).digest()),
        scope=_RANGE if subject.logs[0].range else _SELECTION,
    ).encode()
