"""A map over tasks in forked workers. It knows nothing of what the tasks are.

Workers inherit the function and the tasks, so only results need to be picklable.
"""

import gc
import math
import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

from concrete.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TICK_SECONDS = 0.25
MOST_GROWTH = 1200 << 20  # bytes. Terms are never freed, so a worker that has grown by more is replaced


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_seldom() -> None:
    """Terms and parse trees live as long as the process, so scanning them again and again is wasted."""
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)


class Stopped(KeyboardInterrupt):
    """By the signal whose number it has."""


def unwind_on_signals() -> None:
    """SIGTERM and SIGHUP then act like Ctrl-C, after which no child and no scratch folder is left."""

    def stop(number: int, _: object) -> None:
        if not isinstance(sys.exception(), KeyboardInterrupt):  # else it is clearing up
            raise Stopped(number)

    for number in STOPPING:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)


def with_room(call: Callable[[], R]) -> R:
    """CPython keeps frames in chunks of 16 KB, and maps a new one each time a call crosses an edge.

    The executor does so thousands of times a second. A huge frame gets a chunk with as much again to spare.
    """
    return call()


with_room.__code__ = with_room.__code__.replace(co_stacksize=1 << 17)


def map_tasks(
    work: Callable[[T], R],
    tasks: Sequence[T],
    *,
    lost: Callable[[T, str], R],
    jobs: int | None = None,
    group: Callable[[T], Hashable] | None = None,
    tick: Callable[[], object] = lambda: None,
    seconds: float = math.inf,
) -> Generator[tuple[int, R], None, None]:
    """Each task's index and result, as they come. Closing the generator stops the workers.

    If `work` crashes, dies or takes more than `seconds`, `lost(task, why)` stands for the result.
    An InputError or OSError ends the whole map. Tasks of one `group` go to one worker, unless others idle.
    `tick` is called while waiting: a progress display needs no thread, which would be unsafe to fork.
    """
    if jobs is not None and (type(jobs) is not int or jobs < 1):
        raise InputError(f"jobs: expected a whole number from 1, got {jobs!r}")
    groups: dict[Hashable, deque[int]] = {}
    for index, task in enumerate(tasks):
        groups.setdefault(group(task) if group else None, deque()).append(index)
    queues = list(groups.values())
    workers: list[_Worker] = []

    def start(worker: _Worker) -> None:
        """On the next task: of this worker's group, else of a new one, else of the longest."""
        if not worker.queue and (waiting := list(filter(None, queues))):
            free = [queue for queue in waiting if all(queue is not other.queue for other in workers)]
            worker.queue = max(free or waiting, key=len)
        worker.take_next()

    try:
        while True:
            while len(workers) < min(jobs or cores(), len(tasks)) and any(queues):
                workers.append(_Worker(lambda index: work(tasks[index])))
                start(workers[-1])
            busy = {worker.pipe: worker for worker in workers if worker.task is not None}
            if not busy:
                return
            ready = wait(list(busy), _TICK_SECONDS)
            tick()
            for worker in [w for pipe, w in busy.items() if pipe in ready or w.elapsed() > seconds]:
                assert worker.task is not None
                index = worker.task
                kind, value = worker.receive() if worker.pipe.poll() else worker.give_up(seconds)
                if kind == "refused":
                    raise InputError(value)
                if kind in ("died", "last"):
                    worker.stop()
                    workers.remove(worker)
                else:
                    start(worker)
                yield index, value if kind in ("done", "last") else lost(tasks[index], value)
    finally:
        for worker in workers:
            worker.stop()


def describe_os_error(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


class _Worker:
    def __init__(self, work: Callable[[int], Any]) -> None:
        self.task: int | None = None
        self.queue: deque[int] = deque()
        self.pipe, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=with_room, args=(partial(_serve, work, theirs, os.getpid()),)
        )
        # A Ctrl-C must not reach the child before it has left the terminal's process group.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING)
        try:
            self._process.start()
            theirs.close()
        finally:
            try:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            except KeyboardInterrupt:
                self.stop()
                raise

    def take_next(self) -> None:
        self.task, self._started = self.queue.popleft() if self.queue else None, time.monotonic()
        if self.task is not None:
            with suppress(OSError):  # if it has died, `receive` says so
                self.pipe.send(self.task)

    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def give_up(self, seconds: float) -> tuple[str, Any]:
        self.stop()
        return "died", f"no result after {seconds:g} s"

    def receive(self) -> tuple[str, Any]:
        try:
            kind, value = self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
            code = self._process.exitcode or 0
            how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            return "died", f"the worker process died ({how})"
        return kind, value

    def stop(self) -> None:
        if self.pipe.closed:
            return
        if self._process.pid:
            with suppress(OSError):  # the group holds the worker's solver too
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.join()
        self.pipe.close()


def _serve(work: Callable[[int], Any], pipe: Connection, parent: int) -> None:
    os.setpgid(0, 0)
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in STOPPING[1:]:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    inherited = _peak_bytes()
    with suppress(EOFError, OSError):
        while True:
            index = pipe.recv()
            try:
                result = work(index)
                sys.stdout.flush()  # workers are killed, not asked to leave
                pipe.send(("last" if _peak_bytes() - inherited > MOST_GROWTH else "done", result))
            except InputError as error:
                pipe.send(("refused", str(error)))
            except OSError as error:
                pipe.send(("refused", describe_os_error(error)))
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{Path(frame.filename).name}:{frame.lineno}"
                pipe.send(("crashed", f"internal error at {place}: {type(error).__name__}: {error}"[:300]))


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _die_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers, so each one watches for that."""
    while os.getppid() == parent:
        time.sleep(_TICK_SECONDS)
    os.killpg(0, signal.SIGKILL)
