"""Runs ASL tests against a spec that is loaded once. A test passes if its `main` returns 0."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from concrete.errors import InputError
from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec, read_source
from symbolic.asl.tokens import significant
from symbolic.run import Run, SpecError
from symbolic.terms import Unsupported, Value
from tileproof.runner import collect_seldom

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

TIME_LIMIT = 300.0
"""Seconds for one test."""

Status = Literal["passed", "failed", "invalid", "unsupported", "unknown"]


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # Not one for pytest.

    file: str
    passed: bool
    error: str | None
    status: Status
    """`invalid` is ASL with a syntax or type error or a missing name. `unknown` ran out of time or memory."""


def _failure(file: str, status: Status, error: str) -> TestResult:
    return TestResult(file, False, error, status)


def _main(base: Executor, file: str, text: str, output: Callable[[str], object] | None) -> Value:
    # The test must not replace a file of the spec that happens to have its name.
    file = f"{file} (test)" if file in base.spec.sources else file
    executor = base.with_test(file, text)
    own = {declaration.name for declaration in executor.spec.declared_in(file)}
    executor.spec.check_syntax(own)
    if "main" not in own:
        raise AslError("the test has no `func main() => integer`", file, 1)

    def call(executor: Executor) -> Value:
        executor.initialise()
        return executor.call(Run(), {}, "main", output=output)[0]

    try:
        return call(executor)
    except AslError as error:
        if error.file == file:
            raise
    return call(Executor(executor.spec))  # The spec may use a name that it leaves to the test to define.


def run_test(
    spec: Spec | Executor, file: str, text: str, output: Callable[[str], object] | None = None
) -> TestResult:
    """Runs one test in this process, with no time limit. Give an `Executor` to reuse its compiled code."""
    try:
        returned = _main(Executor(spec) if isinstance(spec, Spec) else spec, file, text, output)
    except SpecError as error:
        site = error.site
        return _failure(file, "failed", f"{site.file}:{site.line}: in {site.function}: {error.reason}")
    except InputError as error:
        return _failure(file, "invalid", str(error))
    except Unsupported as error:
        return _failure(file, "unsupported", f"unsupported: {error}")
    except MemoryError:
        return _failure(file, "unknown", "ran out of memory")
    if type(returned) is not int:
        return _failure(file, "invalid", f"{file}: `main` must return an integer")
    if returned != 0:
        return _failure(
            file, "failed", f"main returned {returned if abs(returned) < 1 << 256 else 'non-zero'}"
        )
    return TestResult(file, True, None, "passed")


def run_tests(
    spec_path: str | os.PathLike[str],
    files: Iterable[str | os.PathLike[str]],
    jobs: int | None = None,
    time_limit: float = TIME_LIMIT,
) -> list[TestResult]:
    """One result for each file, in order. A spec or a file that cannot be read raises InputError."""
    tests = [(str(file), read_source(file)) for file in files]
    for file, text in tests:
        if not significant(text.removeprefix("\ufeff").replace("\r", "\n")):
            raise InputError(f"{file}: the test is empty")
    return _in_workers(Spec.load(spec_path), tests, max(1, jobs or os.cpu_count() or 1), time_limit)


class _Worker:
    """A forked process that runs one test after another, so each function is compiled once in it."""

    def __init__(self, spec: Spec, tests: Sequence[tuple[str, str]], others: Iterable[Connection]) -> None:
        import multiprocessing

        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        inherited = [self.connection, *others]
        self.process = context.Process(target=_serve, args=(spec, tests, theirs, inherited), daemon=True)
        self.process.start()
        theirs.close()
        self.position, self.deadline = 0, 0.0

    def begin(self, position: int, time_limit: float) -> None:
        self.position, self.deadline = position, time.monotonic() + time_limit
        self.connection.send(position)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _serve(
    spec: Spec, tests: Sequence[tuple[str, str]], connection: Connection, inherited: Iterable[Connection]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent stops its workers.
    for other in inherited:
        other.close()  # Or no worker would see the parent go away.
    collect_seldom()
    base = Executor(spec)
    try:
        while True:
            connection.send(run_test(base, *tests[connection.recv()]))
    except (EOFError, ConnectionError):
        return


def _in_workers(
    spec: Spec, tests: Sequence[tuple[str, str]], jobs: int, time_limit: float
) -> list[TestResult]:
    from multiprocessing.connection import wait

    results: dict[int, TestResult] = {}
    waiting = list(reversed(range(len(tests))))
    busy: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                busy.append(_Worker(spec, tests, [worker.connection for worker in busy]))
                busy[-1].begin(waiting.pop(), time_limit)
            soonest = min(worker.deadline for worker in busy)
            ready = wait([worker.connection for worker in busy], max(0.0, soonest - time.monotonic()))
            for worker in list(busy):
                file, usable = tests[worker.position][0], False
                if worker.connection in ready:
                    try:
                        results[worker.position], usable = worker.connection.recv(), True
                    except (EOFError, ConnectionError):
                        results[worker.position] = _failure(file, "unknown", "the process running it died")
                elif time.monotonic() >= worker.deadline:
                    results[worker.position] = _failure(file, "unknown", f"no result after {time_limit:g} s")
                else:
                    continue
                if usable and waiting:
                    worker.begin(waiting.pop(), time_limit)
                else:
                    worker.stop()
                    busy.remove(worker)
    finally:
        for worker in busy:
            worker.stop()
    return [results[position] for position in range(len(tests))]
