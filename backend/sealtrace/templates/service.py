import json
from hashlib import sha256
from pathlib import Path

from sealtrace import _engine
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.progress import Progress
from sealtrace.templates import advice, sources
from sealtrace.templates.schemas import (
    DEFAULT_OPTIONS,
    History,
    Learning,
    LearnOptions,
    TemplateDescription,
    TemplateFile,
    Trial,
)
from sealtrace.templates.sources import Source


def check(text: str | bytes, name: str = "The template file") -> TemplateFile:
    """Describe a template file, or refuse it with the line and the reason."""
    content = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    templates: list[TemplateDescription] = json.loads(_engine.describe_templates(content, name))
    return {"templates": templates, "memory": sum(template["memory"] for template in templates)}


def learn(folder: DataFolder, history: History, options: LearnOptions) -> Learning:
    options = complete(options)
    learning = learn_from(sources.of_history(folder, history), options, folder.progress)
    ledger.note(
        folder,
        "templates.learn",
        **_where(history),
        options=options,
        templates=len(learning["templates"]),
        sha256=sha256(learning["text"].encode()).hexdigest(),
    )
    return learning


def try_templates(folder: DataFolder, history: History, text: str, merge: bool = False) -> Trial:
    check(text)
    content = text.encode()
    trial = try_on(sources.of_history(folder, history), content, merge, None, folder.progress)
    digest = sha256(content).hexdigest()
    ledger.note(folder, "templates.try", **_where(history), sha256=digest, merge=merge)
    return trial


def learn_from(source: Source, options: LearnOptions, progress: Progress) -> Learning:
    with progress.task("Learning", 100, "%") as task:
        text, encoded, warnings = _engine.learn_templates(
            source, json.dumps(complete(options)), task.update
        )
    report, described = json.loads(encoded), check(text)
    return {
        **described,
        "text": text,
        "tasks": report["tasks"],
        "predicted": report["predicted"],
        "warnings": advice.warnings(report, described["templates"]) + source.warnings + warnings,
    }


def try_on(
    source: Source, templates: bytes, merge: bool, reduced: Path | None, progress: Progress
) -> Trial:
    """`templates` has passed `check`. The reduced log is written to `reduced`, which exists."""
    with progress.task("Matching", 100, "%") as task:
        counts, warnings = _engine.try_templates(source, templates, merge, reduced, task.update)
    trial: Trial = json.loads(counts)
    trial["warnings"] = source.warnings + warnings
    return trial


def complete(options: LearnOptions) -> LearnOptions:
    """With the defaults filled in, unless one is out of its range."""
    full = DEFAULT_OPTIONS | options
    for name, value, low, high in (
        ("memory", full["memory"], 0, 1 << 30),
        ("min-instances", full["min_instances"], 1, 10**12),
        ("deviations", full["deviations"], 0, 1000),
        ("headroom", full["headroom"], 0, 100_000),
    ):
        if not low <= value <= high:
            raise BadInput(f"The option `{name}` must be from {low} to {high:,}; change it.")
    return full


def _where(history: History) -> dict[str, str | None]:
    return {"host": history["host"], "from": history.get("start"), "to": history.get("end")}
