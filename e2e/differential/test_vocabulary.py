"""Call tables and classes agree with Auditbeat's beyond what the sample logs happen to hold."""

from pathlib import Path

from e2e.differential.readings import Event, read_with_auditbeat, read_with_sealtrace

ARCHES = ("c000003e", "40000003", "c00000b7", "40000028", "c0000015", "80000016")
CLASSES = ("event.action", "event.category", "event.type")

#: Auditbeat's spelling, and the kernel's.
SPELLINGS = {
    b"fadvise64_64": b"arm_fadvise64_64",
    b"fstatat64": b"newfstatat",
    b"getdents": b"getdents64",
    b"llseek": b"_llseek",
    b"madvise1": b"madvise",
    b"newfstat": b"fstat",
    b"newselect": b"_newselect",
    b"perf_counter_open": b"perf_event_open",
    b"sched_rr_get_interval64": b"sched_rr_get_interval_time64",
    b"sync_file_range": b"arm_sync_file_range",
    b"sys_kexec_load": b"kexec_load",
    b"sysctl": b"_sysctl",
    b"timerfd": b"timerfd_create",
}
#: Record types whose classes differ, as docs/fields.md lists.
RECLASSIFIED = {b"daemon_close"}


def read_pairs(records: list[str], reference: Path, folder: Path) -> list[tuple[Event, Event]]:
    """Each record, given as `TYPE BODY`, as an event of its own: ours, then Auditbeat's."""
    log = folder / "made-up.log"
    lines = (record.split(" ", 1) for record in records)
    log.write_text(
        "".join(
            f"type={kind} msg=audit(1750000000.000:{serial}): {body}\n"
            for serial, (kind, body) in enumerate(lines, 1)
        )
    )
    ours = read_with_sealtrace(log, folder / "data")
    theirs = read_with_auditbeat(log.read_bytes(), reference)
    assert len(ours) == len(theirs) == len(records)
    return [(ours[stamp], theirs[stamp]) for stamp in theirs]


def have_same_classes(ours: Event, theirs: Event) -> bool:
    return all(ours[name] == theirs[name] for name in CLASSES if name in theirs)


def test_calls(reference: Path, tmp_path: Path) -> None:
    records = [
        f'SYSCALL arch={arch} syscall={number} success=yes exit=0 ppid=1 pid=2 exe="/bin/x"'
        for arch in ARCHES
        for number in range(470)
    ]
    names, classified = [], []
    for ours, theirs in read_pairs(records, reference, tmp_path):
        (our_name,), (their_name,) = ours["auditd.data.syscall"], theirs["auditd.data.syscall"]
        assert ours["auditd.data.arch"] == theirs["auditd.data.arch"]
        if not our_name.isdigit() and not their_name.isdigit():
            names.append((their_name, our_name))
        if "event.action" in theirs and not our_name.isdigit():
            classified.append((our_name, have_same_classes(ours, theirs)))
    assert {(theirs, ours) for theirs, ours in names if theirs != ours} == SPELLINGS.items()
    assert [name for name, is_same in classified if not is_same] == []
    assert len(names) > 2000 and len(classified) > 500


def test_record_types(reference: Path, tmp_path: Path) -> None:
    numbers = [1005, 1006, *range(1100, 1300), *range(1301, 2600)]
    numbers.remove(1320)  # EOE ends an event, and is none.
    records = [f"UNKNOWN[{number}] pid=2 uid=0" for number in numbers]
    pairs = [pair for pair in read_pairs(records, reference, tmp_path) if "event.action" in pair[1]]
    assert len(pairs) > 100
    for ours, theirs in pairs:
        assert ours["auditd.message_type"] == theirs["auditd.message_type"]
    different = {
        pair[0]["auditd.message_type"][0] for pair in pairs if not have_same_classes(*pair)
    }
    assert different == RECLASSIFIED
