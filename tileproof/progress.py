"""Progress on standard error: a bar in a terminal, and a line for each step in a log."""

import sys
from typing import Self

from rich import progress
from rich.console import Console

from tileproof.text import inert, plain


class Progress:
    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            auto_refresh=False,  # its thread could hold a lock while a worker is forked
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._bar.add_task("", total=total)
        self._live = self._bar.console.is_interactive

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bar.stop()

    def refresh(self) -> None:
        if self._live:
            self._bar.refresh()

    def advance(self, what: str, keep: bool = False) -> None:
        """A terminal shows only the latest step, besides those to `keep`."""
        self._done, what = self._done + 1, inert(plain(what))
        self._bar.update(self._task, advance=1, description=what)
        if not self._live:
            print(f"[{self._done}/{self._total}] {what}", file=sys.stderr, flush=True)
        elif keep:
            self._bar.console.print(what, markup=False, highlight=False, emoji=False)
