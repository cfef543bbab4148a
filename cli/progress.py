"""A progress bar on standard error, for work that reports how much of it is done."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from config.progress import OnProgress


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Where standard error is not a terminal, print a line at each quarter instead."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    quarters_told: dict[str, int] = {}
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task("", visible=False)

        def on_progress(what: str, done: int, total: int) -> None:
            if what not in quarters_told:
                progress.reset(task, completed=done, description=what, visible=True)
            progress.update(task, completed=done, total=total)
            quarter = 4 * done // max(total, 1)
            if not console.is_terminal and quarters_told.get(what) != quarter:
                console.out(f"{what}: {done}/{total}", highlight=False)
            quarters_told[what] = quarter

        yield on_progress
