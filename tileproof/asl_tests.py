"""Runs ASL tests against a spec that is loaded once. A test passes if its `main` returns 0."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from concrete.errors import InputError
from symbolic.asl.coverage import Coverage
from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec, read_source
from symbolic.asl.tokens import significant
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported, Value
from tileproof.runner import map_tasks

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
    return call(Executor(executor.spec, base.observer))  # The spec may leave a name for the test to define.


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
    lcov: Callable[[str], object] | None = None,
    spec: Spec | None = None,
) -> list[TestResult]:
    """One result for each file, in order. A spec or a file that cannot be read raises InputError.

    `lcov` is given what of the spec the tests have run. `spec` is the one at `spec_path`, if it is loaded.
    """
    tests = [(str(file), read_source(file)) for file in files]
    for file, text in tests:
        if not significant(text.removeprefix("\ufeff").replace("\r", "\n")):
            raise InputError(f"{file}: the test is empty")
    spec = spec or Spec.load(spec_path)
    coverage = Coverage(spec) if lcov else None
    # A worker compiles each function once for all of its tests.
    base = Executor(spec, coverage.observe if coverage else None)
    stream = map_tasks(
        lambda test: (run_test(base, *test), coverage.taken_out() if coverage else {}),
        tests,
        lost=lambda test, why: (_failure(test[0], "unknown", why), {}),
        jobs=jobs,
        seconds=time_limit,
    )
    with closing(stream):
        done = [each for _, each in sorted(stream)]
    if coverage and lcov:
        for _, runs in done:
            coverage.add(runs)
        lcov(coverage.lcov({file: _on_disk(spec_path, file) for file in spec.sources}))
    return [result for result, _ in done]


def _on_disk(spec_path: str | os.PathLike[str], file: str) -> str:
    return os.path.join(spec_path, file) if os.path.isdir(spec_path) else os.fspath(spec_path)
