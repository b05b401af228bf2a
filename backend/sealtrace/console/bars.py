"""Progress bars on standard error. Quick work ends before any is drawn, or rich is loaded."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sealtrace.progress import TaskState
from sealtrace.text import printable

FIRST_FRAME_SECONDS = 0.4
FRAME_SECONDS = 0.15


@contextmanager
def drawing(tasks: Callable[[], list[TaskState]]) -> Iterator[None]:
    finished = threading.Event()
    painter = threading.Thread(target=_draw, args=(tasks, finished), daemon=True)
    painter.start()
    try:
        yield
    finally:
        finished.set()
        painter.join()


def _draw(tasks: Callable[[], list[TaskState]], finished: threading.Event) -> None:
    finished.wait(FIRST_FRAME_SECONDS)
    while not finished.is_set() and not tasks():
        finished.wait(FRAME_SECONDS)
    if finished.is_set():
        return
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[amount]}", markup=False),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    shown: dict[str, progress.TaskID] = {}
    with bars:
        while not finished.wait(FRAME_SECONDS):
            current = {task["name"]: task for task in tasks()}
            for name in shown.keys() - current.keys():
                bars.remove_task(shown.pop(name))
            for name, task in current.items():
                if name not in shown:
                    shown[name] = bars.add_task(printable(name), total=None, amount="")
                bars.update(
                    shown[name], completed=task["done"], total=task["total"], amount=_amount(task)
                )
            bars.refresh()


def _amount(task: TaskState) -> str:
    if task["unit"] == "bytes":
        return f"{task['done'] / 1e6:,.1f} MB"
    return printable(f"{task['done']:,} {task['unit']}")
