"""Page one, for a reader who knows nothing of computers and may read no further."""

from hashlib import sha256

from sealtrace.evidence.wording import counted
from sealtrace.exhibits.report import custody, inferences, periods
from sealtrace.exhibits.report.blocks import (
    BREAK,
    Block,
    Text,
    code,
    logged,
    panel,
    paragraph,
    points,
    quiet,
    remark,
    strong,
    subheading,
)
from sealtrace.exhibits.report.facts import (
    Facts,
    is_guest,
    is_range,
    sealers,
    shown_count,
    withheld_count,
)
from sealtrace.exhibits.report.glyphs import as_prose
from sealtrace.exhibits.report.phrases import long_time, series, there_are
from sealtrace.exhibits.report.subject import Subject
from sealtrace.fingerprints import fingerprint


def write(subject: Subject, facts: Facts) -> list[Block]:
    made: Text = [
        f"Made on {long_time(subject.created_at)} by the account ",
        logged(subject.created_by, 50),
    ]
    description = as_prose(" ".join(subject.description.split()), 180)
    answers = [
        ("Have the records been changed?", _changed(facts), "Section 2"),
        ("When were they sealed?", _sealed(facts), "Section 3"),
        ("Is anything left out?", _left_out(facts), "Section 4"),
        ("Is anything inferred?", _inferred(subject, facts), "Appendices B and C"),
    ]
    return [
        Block("title", as_prose(subject.title, 110), rows=[[made]]),
        *([remark(f"The maker's description: {description}")] if description else []),
        paragraph(_introduction(facts)),
        Block(
            "answers", rows=[[[strong(ask), BREAK, quiet(at)], text] for ask, text, at in answers]
        ),
        subheading("What this exhibit does not prove"),
        points(
            [
                "That what a record says is true. Whoever controls a computer controls what it "
                "logs from then on.",
                "Which person acted. Records name accounts and programs, not people.",
                "When an event happened, which rests on the computer's own clock. Section 6 has "
                "the full list.",
            ]
        ),
        panel(
            strong("This report is not the proof. "),
            "The operator's own system wrote it. Anyone can check the exhibit file "
            "independently, with no account and no network: section 7 says how. The check must "
            "show this fingerprint of the server's key. Confirm it from a source other than this "
            "page:",
            BREAK,
            code(fingerprint(sha256(subject.server_key).digest())),
        ),
    ]


def _introduction(facts: Facts) -> Text:
    logs = facts["logs"]
    names = list(dict.fromkeys(log["host"] for log in logs if log["host"] is not None))
    hosts: list[Text] = [logged(name, 30) for name in names]
    kind = "an activity log" if len(logs) == 1 else f"{len(logs):,} activity logs"
    source: Text = kind
    if all(log["host"] is not None for log in logs):
        whose = "said to be from" if "server" in sealers(facts) else "of"
        source = [f"{kind} {whose} the computer{'s' * (len(names) > 1)} ", series(hosts, 3)]
    first = min((log["first_time"] for log in logs if log["first_time"]), default=None)
    last = max((log["last_time"] for log in logs if log["last_time"]), default=None)
    when = ""
    if first and last:
        start, end = long_time(first), long_time(last)
        (day, start_time), (last_day, end_time) = start.split(", "), end.split(", ")
        dates = f"between {start} and {end}"
        if day == last_day:
            span = f"between {start_time.removesuffix(' UTC')} and {end_time}"
            dates = f"on {day}, {f'at {end_time}' if start == end else span}"
        when = f" By their own account, these events took place {dates}."
    return [
        "This report describes an exhibit: one file that holds ",
        strong(counted(shown_count(facts), "record")),
        " from ",
        source,
        ". A record is an entry that a computer writes as something happens, such as a program "
        f"starting or a file being opened.{when} The records were ",
        strong("sealed"),
        ", that is, digitally signed so that changing even one character would show, and were "
        "kept on a server whose ",
        strong("operator"),
        " made this exhibit.",
    ]


def _changed(facts: Facts) -> Text:
    levels = sealers(facts)
    guests = [is_guest(log) for log in facts["logs"]]
    if levels == {"host"} and all(guests):
        where = "They were observed and sealed from outside, by the computer that runs this guest."
    elif levels == {"host"}:
        where = "They were sealed on the computer itself, by a program that collects its log."
    elif levels == {"server"}:
        where = (
            "They were sealed only when a copy of the log was given to the server. Nothing here "
            "shows where that copy came from, or that it was unchanged until then."
        )
    else:
        where = (
            "Some were sealed on the computer itself. Others were sealed only when a copy was "
            "given to the server, and nothing here shows that those were unchanged until then."
        )
    if any(guests) and not all(guests):
        where += " A virtual machine's were sealed from outside it, by the computer that runs it."
    if incidents := custody.count_incidents(facts):
        where += (
            f" The server recorded {counted(incidents, 'incident')} that may bear on these logs, "
            "such as an alert or a restore: see section 5."
        )
    check = "Each passed its check when this report was written."
    return [strong("Not since they were sealed."), f" {check} {where}"]


def _sealed(facts: Facts) -> Text:
    each = [period for log in facts["logs"] for period in log["periods"]]
    latest = periods.merged(each)["latest"] if each else None
    some_stamped = any(it["latest"] and it["latest"]["by"] == "authority" for it in each)
    word = (
        "An outside time stamp confirms this for only some of the records."
        if some_stamped
        else "No trusted outside time stamp confirms it."
    )
    if latest is None:
        answer = "Not proved for every record." if some_stamped else "Not proved."
        return [strong(answer), " Section 3 shows what is known of each."]
    by = strong(f"No later than {long_time(latest['time'], round_up=True)}")
    if latest["by"] != "authority":
        return [by, f", on the operator's word. {word}"]
    names = {stamp["authority"] or "" for stamp in facts["stamps"] if stamp["status"] == "valid"}
    named = series([logged(name, 40) for name in sorted(names) if name], 1)
    return [
        by,
        ", as certified by a time-stamp authority",
        [" (", named, ")"] if named else "",
        ". The operator chose that authority, and the time is as reliable as the authority is.",
    ]


def _left_out(facts: Facts) -> Text:
    withheld = withheld_count(*facts["logs"])
    gaps = sum(len(log["gaps"]) for log in facts["logs"])
    if not is_range(facts):
        answer = "Yes, possibly: this is a selection."
        text = "The operator chose these records, and the logs may hold others that matter."
    else:
        answer = "Only as declared here." if withheld or gaps else "Not within the stated range."
        text = "The exhibit accounts for every sealed record between a first and a last one."
    if withheld:
        text += f" {there_are(withheld, 'record')} withheld: the place is shown, not the content."
    if gaps:
        text += f" The records report {counted(gaps, 'gap')}, where events were or may be lost."
    return [strong(answer), f" {text}"]


def _inferred(subject: Subject, facts: Facts) -> Text:
    reconstructed = sum(log["reconstructed_events"] for log in facts["logs"])
    inferred = len(inferences.printable(subject, facts))
    if not reconstructed and not inferred:
        return [strong("No."), " Every event that this report lists was logged directly."]
    text = ""
    if reconstructed:
        text += (
            f" {there_are(reconstructed, 'event')} reconstructed from sealed summaries of "
            "repeated activity."
        )
    if inferred:
        text += f" {there_are(inferred, 'statement')} inferred by a program or an analyst."
    return [strong("Yes."), f"{text} This report keeps that apart from what was logged directly."]
