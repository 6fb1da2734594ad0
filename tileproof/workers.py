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
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

from concrete.errors import InputError
from tileproof.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
INTERRUPTED = "the run was interrupted"
_TICK_SECONDS = 0.25
_ECHO_SECONDS = 0.5  # `timeout` signals a process and then its group, which is one request
MOST_GROWTH = 1200 << 20  # bytes. Terms are never freed, so a worker that has grown by more is replaced


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_seldom() -> None:
    """Terms and parse trees live as long as the process, so scanning them again and again is wasted."""
    gc.freeze()
    gc.set_threshold(5_000_000, 20, 100)  # new objects, which take some hundreds of megabytes


class Stopped(KeyboardInterrupt):
    """By the signal whose number it has."""


received: list[int] = []
"""The signals that have asked this process to stop."""
_maps: list[Progress] = []  # those under way


def unwind_on_signals() -> None:
    """SIGTERM and SIGHUP then act like Ctrl-C, after which no child and no scratch folder is left.

    A map that is under way takes the first signal itself, so that its caller can report what was done.
    """
    last = -math.inf

    def stop(number: int, _: object) -> None:
        nonlocal last
        if time.monotonic() < last + _ECHO_SECONDS:
            return
        last = time.monotonic()
        received.append(number)
        is_clearing_up = isinstance(sys.exception(), KeyboardInterrupt)
        if not is_clearing_up and (received[1:] or not _maps):
            raise Stopped(number)

    for number in STOPPING:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)


def raise_if_stopped() -> None:
    if received:
        raise Stopped(received[0])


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
    seconds: float = math.inf,
    what: str = "working",
    told: Callable[[T, R], str] | None = None,
    keep: bool = False,
) -> Generator[tuple[int, R], None, None]:
    """Each task's index and result, as they come. Closing the generator stops the workers.

    If `work` crashes, dies, is interrupted or takes more than `seconds`, `lost(task, why)` stands for it.
    An InputError or OSError ends the whole map. Tasks of one `group` go to one worker, unless others idle.
    The progress display says `what` the map does and what is `told` of each result, which it may `keep`.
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

    with Progress(what, len(tasks)) as progress:
        _maps.append(progress)
        try:
            while not received:
                while len(workers) < min(jobs or cores(), len(tasks)) and any(queues):
                    workers.append(_Worker(lambda index: work(tasks[index])))
                    start(workers[-1])
                busy = {worker.pipe: worker for worker in workers if worker.task is not None}
                if not busy:
                    return
                ready = wait(list(busy), _TICK_SECONDS)
                for worker in [w for pipe, w in busy.items() if pipe in ready or w.elapsed() > seconds]:
                    assert worker.task is not None
                    index = worker.task
                    kind, value = worker.receive() if worker.pipe.poll() else worker.give_up(seconds)
                    if kind in ("died", "last"):
                        worker.stop()
                        workers.remove(worker)
                    else:
                        start(worker)
                    result = value if kind in ("done", "last") else lost(tasks[index], value)
                    progress.advance(told(tasks[index], result), keep) if told else progress.go_on()
                    yield index, result
        finally:
            _maps.remove(progress)
            for worker in workers:
                worker.stop()
    left = chain((worker.task for worker in workers if worker.task is not None), *queues)
    yield from ((index, lost(tasks[index], INTERRUPTED)) for index in sorted(left))


@contextmanager
def aside(work: Callable[[], R], lost: Callable[[str], R], jobs: int | None) -> Iterator[Callable[[], R]]:
    """Gives what waits for the result of work that goes on meanwhile. With one job, that does the work."""
    if (jobs or cores()) == 1:
        yield work
        return
    worker = _Worker(lambda _: work())

    def result() -> R:
        kind, value = worker.receive()
        found: R = value if kind in ("done", "last") else lost(value)
        return found

    try:
        worker.queue.append(0)
        worker.take_next()
        yield result
    finally:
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
        if kind == "refused":
            raise InputError(value)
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
