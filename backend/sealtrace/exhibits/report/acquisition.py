"""How, when and by whom each log was acquired, and what its assurance level means."""

from sealtrace.evidence.wording import counted, name_blocks
from sealtrace.exhibits.report.blocks import (
    BREAK,
    Block,
    Text,
    code,
    fields,
    joined,
    logged,
    paragraph,
    quiet,
    section,
    strong,
    subheading,
)
from sealtrace.exhibits.report.facts import (
    Entry,
    Facts,
    ImportManifest,
    Log,
    Run,
    Verbatim,
    assurances,
    details,
    feeds,
    is_guest,
    json_object,
    sealer,
    ways_in,
)
from sealtrace.exhibits.report.phrases import entry_time, log_name, rest
from sealtrace.imports.manifests import assumptions

_MOST_LOGS, _MOST_ITEMS, _MOST_RULES = 20, 8, 12
_IN_RECORDS = "the exhibit's records have them all"
_IN_RESULT = "a verifier lists them all"
_ORIGINS = {"host": "host.enrol", "server": "import"}
_DATERS = {
    "authority": "A trusted time stamp shows that the run began while that judgement held.",
    "unknown-authority": "An unknown authority says that the run began while that judgement held.",
    "server": "That the run began while that judgement held is the operator's word.",
    "operator": "The operator chose that date, and nothing ties it to the run.",
}
_LEVELS = {
    "sgx": (
        "Sealed in an enclave (assurance level “sgx”). ",
        "The agent on the host sealed the records, and an enclave signed each block too. That is "
        "a program that an Intel processor shields from the rest of its computer. A statement "
        "signed by that processor, its quote, shows which program it was and that it made the key. "
        "Even the host's administrator cannot take that key, unless the processor has a flaw. What "
        "a host gives its enclave after a break-in is still the intruder's word.",
    ),
    "sgx-simulated": (
        "Sealed in a simulated enclave (assurance level “sgx-simulated”). ",
        "The agent on the host sealed the records with keys that it erases after use, and a "
        "simulation of an enclave, or one under a test authority, signed each block too. That "
        "proves no protection by hardware, and is worth no more than the level “software”.",
    ),
    "software": (
        "Sealed on the host (assurance level “software”). ",
        "An agent program on the host read the records and sealed them in small blocks. Each block "
        "has its own key, which the agent erases after use, so someone who later takes over the "
        "host cannot change or remove a sealed block unnoticed. The keys are protected by software "
        "alone. What a host seals after a break-in is the intruder's word.",
    ),
    "guest": (
        "Observed from outside. ",
        "By its own log, the host is a virtual machine, a guest. Its agent ran on the computer "
        "that runs it, its hypervisor, and read the guest's system calls from its memory. What is "
        "said above of the host's agent, keys and clock is therefore true of the hypervisor, which "
        "is out of reach of the guest's administrator. Names and paths are those that the guest's "
        "own kernel kept.",
    ),
    "server": (
        "Sealed at import (assurance level “server”). ",
        "Someone gave existing log files to the server, which sealed them as it received them. "
        "That shows that the records are as they were imported. It shows nothing about where the "
        "files came from or what was done to them before, and the host's name is the operator's "
        "word. Those facts need a witness.",
    ),
    "feed": (
        "Sealed on arrival (assurance level “server”). ",
        "A log shipper sent the records over the network with a credential of the named feed, and "
        "the server sealed them as they arrived. That shows that they are as they were received. "
        "It shows nothing about what was done to them on their host or on the way, and each host's "
        "name is the sender's word. Those facts need a witness. Elsewhere, such a log is counted "
        "among the imported ones.",
    ),
}


def write(facts: Facts) -> list[Block]:
    blocks = [section("How the records were acquired")]
    shown = (assurances(facts) - {"server"}) | ways_in(facts)
    shown |= {"guest" for log in facts["logs"] if is_guest(log)}
    levels = [text for level, text in _LEVELS.items() if level in shown]
    blocks += [paragraph(strong(name), meaning) for name, meaning in levels]
    # Backwards, so that the first of two counts, as it does for a verifier.
    origins = {(it["kind"], str(details(it).get("log"))): it for it in reversed(facts["custody"])}
    for position, log in enumerate(facts["logs"][:_MOST_LOGS]):
        origin = origins.get((_ORIGINS[sealer(log)], log["id"]))
        described = _describe(log, origin, feeds(facts).get(log["id"]))
        blocks += [subheading(log_name(position, log)), fields(described)]
    return blocks + rest(len(facts["logs"]), _MOST_LOGS, "log")


def _describe(log: Log, origin: Entry | None, feed: str | None) -> list[tuple[Text, Text]]:
    is_import = log["assurance"] == "server"
    if is_import and origin and feed is not None:
        return [
            ("How", ["Sent by the feed ", logged(feed, 80), ", and sealed by the server"]),
            ("Log begun", [entry_time(origin), quiet(f" (ledger entry {origin['number']})")]),
            ("Log id", code(log["id"])),
        ]
    how = "Imported, and sealed by the server" if is_import else "Sealed by the agent on the host"
    if is_guest(log):
        how = "Observed from outside, and sealed by the agent on its hypervisor"
    rows: list[tuple[Text, Text]] = [("How", how)]
    if origin:
        act: Text = [f"{entry_time(origin)}, by ", logged(origin["actor"], 80)]
        source = quiet(f" (ledger entry {origin['number']})")
        rows.append(("Imported" if is_import else "Host enrolled", [act, source]))
    rows.append(("Log id", code(log["id"])))
    if manifest := log["manifest"]:
        return rows + _received(manifest)
    if is_import:
        return [*rows, ("Files", "The exhibit does not show the import's list of files.")]
    if log["runs"]:
        rows.append(("Assurance", f"“{log['assurance']}”, the lowest of the shown blocks"))
        rows.append(("Trusted core", _lines(list(map(_run, log["runs"])), _MOST_ITEMS, _IN_RESULT)))
    rows += [_setting(record) for record in log["settings"]]
    if unlisted := log["setting_count"] - len(log["settings"]):
        rows.append(("Settings", f"{counted(unlisted, 'further record')}: {_IN_RECORDS}."))
    if not log["setting_count"]:
        rows.append(("Settings", "The exhibit does not show what the host was set to log."))
    return rows


def _run(run: Run) -> Text:
    blocks = name_blocks({"first": run["first_block"], "last": run["last_block"]}).capitalize()
    text: list[Text] = [strong(f"{blocks}: “{run['assurance']}”. "), run["sentence"] or ""]
    if (quote := run["quote"]) and quote["enclave"]:
        text += [BREAK, quiet("Enclave "), code(quote["enclave"]["mrenclave"])]
    if quote and quote["tcb_status"]:
        status = ", ".join([quote["tcb_status"], *quote["advisories"]])
        text += [BREAK, f"As of {quote['time'][:10]}, its platform was ", logged(status, 300), ". "]
        text.append(_DATERS[quote["time_by"]] if quote["time_by"] else "")
    return text


def _received(manifest: ImportManifest) -> list[tuple[Text, Text]]:
    files: list[Text] = [
        [
            logged(file["path"]),
            f", {counted(file['size'], 'byte')}",
            BREAK,
            quiet("SHA-256 "),
            code(file["sha256"][:64]),
        ]
        for file in manifest["files"]
    ]
    options: list[Text] = [
        [f"{name.replace('_', ' ')} ", logged(value, 80)]
        for name, value in manifest["options"].items()
        if value
    ]
    skipped: list[Text] = [
        logged(f"{it['path']} {it['reason']}", 300) for it in manifest["skipped"]
    ]
    lists: dict[str, list[Text]] = {
        "Files received": files,
        "Stated at import": options,
        "Assumed or damaged": [logged(sentence, 400) for sentence in assumptions(manifest)],
        "Passed over": skipped,
    }
    return [(name, _lines(items, _MOST_ITEMS)) for name, items in lists.items() if items]


def _setting(record: Verbatim) -> tuple[Text, Text]:
    stored = "".join(record["lines"])
    text: Text
    match record["kind_name"], json_object(stored):
        case "RULES", {"rules": list(rules)}:
            label = "Audit rules"
            listed = _lines([logged(str(rule), 160) for rule in rules], _MOST_RULES)
            text = listed if rules else "None were in force."
        case "RULES", {"source": "probe", "scope": str(scope), "calls": list(calls)}:
            label = "Kernel probe"
            text = [f"Watched {counted(len(calls), 'kind')} of system call, in scope "]
            text = [text, logged(scope, 80)]
        case "RULES", {"hypervisor": str(hypervisor), "log": str(log), "classified": list(paths)}:
            label = "Guest tracer"
            extent = (
                "every call that it intercepted, and followed"
                if log == "calls"
                else "only the calls that changed what holds"
            )
            text = ["On the hypervisor ", logged(hypervisor, 80), f". It logged {extent}"]
            listed = _lines([logged(str(path), 160) for path in paths], _MOST_RULES)
            text = [text, " the data of:", BREAK, listed if paths else "no file"]
        case "REDUCTION", {"act": str(act), "by": str(by), "templates": list(templates)}:
            label = "Summarising"
            text = [logged(act, 20), " by ", logged(by, 40)]
            text = [text, f", with {counted(len(templates), 'template')}"]
        case _:
            label, text = "Setting", logged(stored, 300)
    return [label, BREAK, quiet(f"record {record['index']}")], text


def _lines(items: list[Text], most: int, where: str = _IN_RECORDS) -> Text:
    more = [quiet(f"and {len(items) - most:,} more: {where}")] if items[most:] else []
    return joined([*items[:most], *more], BREAK)
