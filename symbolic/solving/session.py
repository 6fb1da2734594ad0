"""The state that queries share: the solver process, the memos and the count of work.

Earlier queries make a session faster, but change neither an answer nor a count of work.
"""

import json
import math
import os
import select
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from symbolic.solving.answers import OutOfWork, Status
from symbolic.solving.solver_process import Reply

if TYPE_CHECKING:
    from symbolic.solving.second_reader import SecondReader

T = TypeVar("T")


class Session:
    command = (sys.executable, "-P", str(Path(__file__).with_name("solver_process.py")))

    def __init__(self) -> None:
        self.spent = 0
        self.reader: SecondReader | None = None  # if set, it checks every query and every model
        self._stop_at: float = math.inf
        self._memos: dict[Hashable, tuple[Any, int]] = {}
        self._children: dict[int, _Child] = {}  # by process id, as a fork starts its own
        weakref.finalize(self, _stop, self._children)

    @property
    def left(self) -> float:
        """The work that remains in the tightest budget now in force."""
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
        """Work in this block is not counted.

        It is for results that are shared, as only one user would pay.
        """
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
        """Sends one request to the solver process, starting it if need be, and waits for the reply."""
        owner, reply = os.getpid(), Reply("timeout")
        if owner not in self._children:
            self._children[owner] = _Child(self.command)
        child = self._children[owner].process
        assert child.stdin and child.stdout
        try:
            print(json.dumps(request), file=child.stdin, flush=True)
            waiting = select.poll()
            waiting.register(child.stdout, select.POLLIN)
            if waiting.poll(1000 * seconds):
                reply = Reply(*json.loads(child.stdout.readline()))
            return reply
        except (OSError, ValueError):
            return Reply("it crashed or ran out of memory")
        finally:
            if reply.status not in list(Status):  # a late reply must never answer the next query
                _stop(self._children)


class _Child:
    """The solver process, and a watcher that kills it when its lifeline, a pipe from this process, closes.

    That happens however this process ends. The solver cannot watch for itself while it is in a query.
    """

    living: ClassVar["weakref.WeakSet[_Child]"] = weakref.WeakSet()

    def __init__(self, command: Sequence[str]) -> None:
        start = partial(subprocess.Popen, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.process = start(command, stdout=subprocess.PIPE)
        # A solver process that starts other programs leads their group.
        kill = f"read _; kill -s KILL -- {self.process.pid} -{self.process.pid}"
        self._watcher = start(["/bin/sh", "-c", kill], stdout=subprocess.DEVNULL, process_group=0)
        self.living.add(self)

    @classmethod
    def let_go(cls) -> None:
        """A fork must not hold its parent's lifelines open."""
        for child in cls.living:
            assert child._watcher.stdin
            child._watcher.stdin.close()

    def stop(self) -> None:
        self._watcher.kill()
        self._watcher.communicate()
        self.process.kill()
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


os.register_at_fork(after_in_child=_Child.let_go)


def _stop(children: dict[int, _Child]) -> None:
    if child := children.pop(os.getpid(), None):
        child.stop()
