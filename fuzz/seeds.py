"""Writes each fuzz target's first inputs: small pieces of the sample logs, in every form."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from backend.tests.attestation.quotes import Machine
from backend.tests.forms import documents, texts
from backend.tests.forms.records import Event, read_events

ROOT = Path(__file__).parents[1]
SAMPLES = ["odd-names", "diffusion-mixed", "intrusion"]
EXHIBIT_VECTORS = ROOT / "enclave-verifier/exhibit-vectors"
LONGEST_SEED = 16384
TEMPLATES = b"""version = 1
[[template]]
program = "/c"
duration = "20 ms"
steps = [{ call = "write", fd = 3, object = "unknown", result = 8 }, { call = "nanosleep" }]
"""


def pieces() -> Iterator[list[Event]]:
    """Each kind of event once a sample, with the events that follow it."""
    for name in SAMPLES:
        events = read_events(lzma.decompress((ROOT / f"samples/{name}.log.xz").read_bytes()))
        seen: set[tuple[bytes, ...]] = set()
        for at, event in enumerate(events):
            shape = tuple(record.kind + record.fields.get(b"syscall", b"") for record in event)
            if shape not in seen:
                seen.add(shape)
                yield events[at : at + 4]


def containers(log: bytes) -> Iterator[bytes]:
    yield from (log, log.decode(errors="replace").encode("utf-16"), log.replace(b"\n", b"\r"))
    yield from (gzip.compress(log), bz2.compress(log), lzma.compress(log, preset=0))
    yield stored_zstd_frame(log)
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(zipped := io.BytesIO(), "w", method) as archive:
            archive.writestr("audit.log", log)
            archive.writestr("audit.log.1.gz", gzip.compress(log))
        yield zipped.getvalue()
    for layout in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        member = tarfile.TarInfo("long/" * 30 + "audit.log")
        member.size = len(log)
        with tarfile.open(fileobj=(tarred := io.BytesIO()), mode="w", format=layout) as tar:
            tar.addfile(member, io.BytesIO(log))
        yield from (tarred.getvalue(), gzip.compress(tarred.getvalue()))


def stored_zstd_frame(data: bytes) -> bytes:
    last_raw_block = (len(data) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x00\x58" + last_raw_block + data


def blocks() -> Iterator[bytes]:
    for vector in (ROOT / "enclave-verifier/vectors").glob("*.json"):
        yield from map(bytes.fromhex, json.loads(vector.read_text()).get("blocks", []))


def probe_block() -> bytes:
    """A base, a task, an object, a template, a call, a snapshot and a match."""
    template, place = "ab" * 32, "0000880e"
    records = [
        (0, "0001078080a0bbd29df1fa31"),
        (0, "01008101820100" + "00" * 25),
        (0, "020000004da4830200000000062f6f7574203000"),
        (3, f"{template}027b7d"),
        (1, f"{place}00be8080800c0101e601640106000680401000011000"),
        (2, f"{place}000a010161012f010001060002010001"),
        (4, f"{place}00be8080800c{template}0e01060002"),
    ]
    return b"".join(bytes([kind, len(text) // 2]) + bytes.fromhex(text) for kind, text in records)


def loop() -> bytes:
    """Follows `TEMPLATES`, but for one `dup2`."""
    call = "arch=c000003e syscall={} success=yes exit=8 a0=3 a1=0 a2=8 a3=0 items=0"
    caller = 'ppid=1 pid=7 auid=0 comm="c" exe="/c" key=(null)'
    return "".join(
        f"type=SYSCALL msg=audit(1.000:{serial}): {call.format(number)} {caller}\n"
        f"type=PROCTITLE msg=audit(1.000:{serial}): proctitle=63\n"
        for serial, number in enumerate([35, 1, 35, 1, 35, 33, 35, 1, 35])
    ).encode()


def exhibits() -> Iterator[bytes]:
    for path in [*EXHIBIT_VECTORS.glob("*/exhibit.zip"), *EXHIBIT_VECTORS.glob("*/trust.json")]:
        yield path.read_bytes()


def exhibit_parts() -> Iterator[bytes]:
    """Each sound vector with its first log, as `exhibit_parts.rs` takes it apart."""
    for path in EXHIBIT_VECTORS.glob("*/expect.json"):
        if json.loads(path.read_text())["result"]["verdict"] not in (
            "verified",
            "operator-attested",
        ):
            continue
        with zipfile.ZipFile(path.with_name("exhibit.zip")) as exhibit:
            claim = json.loads(exhibit.read("manifest.json"))["logs"][0]
            key, ledger = exhibit.read("signature.bin")[18:50], exhibit.read("ledger.json")
            log = exhibit.read(claim["entry"])
        first, last = (
            (claim["range"]["first"], claim["range"]["last"]) if claim["range"] else (1, 0)
        )
        counts = [min(count, 255) for count in (claim["records"], claim["withheld"], first, last)]
        yield key + bytes(counts) + ledger + b"\0" + log


def quotes() -> Iterator[bytes]:
    """As `attestation.rs` takes them apart."""
    for machine in Machine(1 << 31), Machine(1 << 31, svn=4, revoked=("signer", "pck")):
        quote, collateral = machine.quote(b""), json.dumps(machine.collateral()).encode()
        start = machine.now.to_bytes(4) + bytes.fromhex(machine.root_sha256)
        yield start + len(quote).to_bytes(2) + quote + collateral


def monitors() -> Iterator[bytes]:
    """The example specifications, a choice of processes, a request and an event."""
    yield from map(Path.read_bytes, (ROOT / "collectors/monitor/examples").glob("*.toml"))
    yield b'processes = { euid = 0, or = [{ not = { pid = 1 } }, true] }\n[[process]]\non = "exec"'
    yield bytes.fromhex(
        "000100 010000006e 080307000000 01000000 00020000002f6102 02000000 7f000000 0001"
        "00100000 00e1f50500000000 0100"
    )
    yield bytes.fromhex("0201000000 03 02000000 02000000 0000 02010000 07000000 020000002f61")


def write(folder: Path, seeds: Iterable[bytes]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, seed in enumerate(sorted(set(seeds))):
        (folder / str(number)).write_bytes(seed[:LONGEST_SEED])


def main(folder: Path) -> None:
    ausearch = subprocess.check_output([ROOT / "e2e/ausearch.sh"], text=True).strip()
    every = list(pieces())
    logs = [texts.plain(piece) for piece in every]
    wrapped = [form(piece) for piece in every[::8] for form in texts.FORMS.values()]
    interpreted = [texts.ausearch(ausearch, log, "-i") for log in logs]
    exports = [form(piece[:1]) for piece in every[::3] for form in documents.FORMS.values()]
    write(folder / "lines", logs)
    write(folder / "wrappings", wrapped + interpreted + [texts.journal_text(every[-1])])
    write(folder / "json", (line for export in exports for line in export.splitlines()))
    whole_exports = [form(every[-1][:1]) for form in documents.LAYOUTS.values()]
    write(folder / "containers", [*containers(texts.plain(every[-1])), *whole_exports])
    write(folder / "attestation", quotes())
    write(folder / "evidence", blocks())
    anchor = (ROOT / "enclave-verifier/anchor/tests/swtpm.hex").read_text()
    write(folder / "anchor", [bytes.fromhex(anchor)])
    write(folder / "exhibit", exhibits())
    write(folder / "exhibit_parts", exhibit_parts())
    peers = (ROOT / "enclave-verifier/audit/vectors.txt").read_text().splitlines()
    write(folder / "peers", (bytes.fromhex(line.split()[1]) for line in peers))
    write(folder / "monitor", monitors())
    write(folder / "probe", [probe_block()])
    # These two take changes to a sound guest.
    write(folder / "guest_kernel", (bytes([form]) for form in range(5)))
    write(folder / "guest_readers", [bytes(11), bytes(range(44))])
    write(folder / "templates", [TEMPLATES])
    write(folder / "reducer", (TEMPLATES + b"\0" + loop() + log for log in logs[::8]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
