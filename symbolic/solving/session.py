"""All that changes as queries are asked: the solver process, the memos and the count of work.

What a session has been asked before makes it faster, and changes neither an answer nor a count.
"""

import json
import math
import os
import select
import subprocess
import sys
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from symbolic.solving.answers import OutOfWork
from symbolic.solving.solver_process import Reply

T = TypeVar("T")


class Session:
    command = (sys.executable, "-P", str(Path(__file__).with_name("solver_process.py")))

    def __init__(self) -> None:
        self.spent = 0
        self._stop_at: float = math.inf
        self._memos: dict[Hashable, tuple[Any, int]] = {}
        self._children: dict[int, subprocess.Popen[str]] = {}  # by owner: a fork starts its own
        weakref.finalize(self, _stop, self._children)

    @property
    def left(self) -> float:
        """Of the tightest budget now in force."""
        return self._stop_at - self.spent

    def charge(self, work: int) -> None:
        if work > self.left:
            self.spent = int(self._stop_at)
            raise OutOfWork
        self.spent += work

    @contextmanager
    def budget(self, work: float) -> Iterator[None]:
        outer, self._stop_at = self._stop_at, min(self._stop_at, self.spent + work)
        try:
            yield
        finally:
            self._stop_at = outer

    @contextmanager
    def free_of_charge(self) -> Iterator[None]:
        """For shared facts. Were they charged, only the first to need one would pay."""
        outer, self._stop_at = (self.spent, self._stop_at), math.inf
        try:
            yield
        finally:
            self.spent, self._stop_at = outer

    def recall(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute it once, and charge what that cost every time."""
        if key in self._memos:
            self.charge(self._memos[key][1])
        else:
            before = self.spent
            self._memos[key] = compute(), self.spent - before
        value: T = self._memos[key][0]
        return value

    def exchange(self, request: dict[str, Any], seconds: float) -> Reply:
        pipe, owner = subprocess.PIPE, os.getpid()
        if owner not in self._children:
            self._children[owner] = subprocess.Popen(
                self.command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
        child, reply = self._children[owner], None
        assert child.stdin and child.stdout
        try:
            print(json.dumps(request), file=child.stdin, flush=True)
            if select.select([child.stdout], [], [], seconds)[0]:
                reply = Reply(*json.loads(child.stdout.readline()))
            return reply or Reply("timeout")
        except (OSError, ValueError):
            return Reply("it crashed or ran out of memory")
        finally:
            if not reply:  # a late reply must never be read as the answer to the next query
                _stop(self._children)


def _stop(children: dict[int, "subprocess.Popen[str]"]) -> None:
    if child := children.pop(os.getpid(), None):
        child.kill()
        child.communicate()
