"""Progress on standard error: a bar in a terminal, and in a log a line for each step or long silence."""

import atexit
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing import parent_process
from typing import TYPE_CHECKING, Self

from tileproof import version
from tileproof.text import inert, plain

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_BEAT, _FIRST_SILENCE, _SILENCE = 0.25, 1.5, 5.0  # seconds


class _Display:
    """Of the innermost stage. A timer drives it, since a thread could hold a lock when a worker is forked."""

    def __init__(self) -> None:
        self.stages: list[Progress] = []
        self.is_drawing = False
        self.due = version.IMPORTED + _FIRST_SILENCE
        self.bar: Bar | None = None

    def show(self, line: str | None = None, keep: bool = False) -> None:
        if self.is_drawing or parent_process():
            return
        self.is_drawing = True
        try:
            self._draw(line, keep) if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else self._log(
                line
            )
        finally:
            self.is_drawing = False

    def _log(self, line: str | None) -> None:
        if self.stages and (line or time.time() >= self.due):
            stage, self.due = self.stages[-1], time.time() + _SILENCE
            head = f"[{stage.done}/{stage.total}]"
            if line:
                print(head, line, file=sys.stderr, flush=True)
                return
            with suppress(OSError):  # the timer may have stopped a write to `sys.stderr` halfway
                os.write(2, f"{head} {stage.what}, {time.time() - version.IMPORTED:.0f} s in\n".encode())

    def _draw(self, line: str | None, keep: bool) -> None:
        self.bar = bar = self.bar or _started_bar()
        if line and keep:
            bar.console.print(line, markup=False, highlight=False, emoji=False)
        if self.stages:
            stage = self.stages[-1]
            said = stage.what + (f": {stage.latest}" if stage.latest else "")
            bar.update(
                bar.task_ids[0], total=stage.total, completed=stage.done, description=said, refresh=True
            )
        else:
            bar.stop()
            self.bar = None


def _started_bar() -> "Bar":
    from rich import console, progress  # slow to import

    bar = progress.Progress(
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    bar.start()
    return bar


_DISPLAY = _Display()


def keep_showing() -> None:
    """For a process of our own, whose timer no one else needs."""
    signal.signal(signal.SIGALRM, lambda *_: _DISPLAY.show() if _DISPLAY.stages else None)
    signal.setitimer(signal.ITIMER_REAL, _BEAT, _BEAT)
    atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)  # Python drops the handler as it exits


class Progress:
    """One stage of a run, which is `what` it does, in a `total` of steps."""

    def __init__(self, what: str, total: int) -> None:
        self.what, self.total, self.done, self.latest = inert(plain(what)), total, 0, ""

    def __enter__(self) -> Self:
        _DISPLAY.stages.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _DISPLAY.stages.remove(self)
        if _DISPLAY.bar:
            _DISPLAY.show()

    def advance(self, what: str, keep: bool = False) -> None:
        """A terminal shows only the latest step, besides those to `keep`."""
        self.done, self.latest = self.done + 1, inert(plain(what))
        _DISPLAY.show(self.latest, keep)

    def go_on(self, what: str | None = None) -> None:
        """To the next step, with no line of its own."""
        self.done, self.what = self.done + 1, what or self.what
