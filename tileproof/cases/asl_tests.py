"""Runs ASL tests against a spec that is loaded once. A test passes if its `main` returns 0."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from concrete.errors import InputError
from concrete.pto import profile
from symbolic.asl.checking.checker import Checker
from symbolic.asl.coverage import Coverage
from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.folders import checkout, read_source
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import significant
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported, Value
from tileproof.workers import map_tasks

TIME_LIMIT = 300.0
"""Seconds for one test."""
CHECKED_TEXT = 200_000
"""The most characters of a spec's definitions that are checked statically for one test."""

Status = Literal["passed", "failed", "invalid", "unsupported", "unknown"]


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # Not one for pytest.

    file: str
    passed: bool
    error: str | None
    status: Status
    """`invalid` is ASL with a syntax or type error or a missing name. `unknown` ran out of time or memory."""


class SpecCheck:
    """Checks a small spec whole. Of a large one it checks what is nearest to the test, by calls and uses."""

    def __init__(self, spec: Spec, path: str | os.PathLike[str]) -> None:
        self._shared = Checker(spec, lenient=True)  # keeps what holds whatever the test
        self._small = (
            sum(len(each.text) for found in spec.declarations.values() for each in found) <= CHECKED_TEXT
        )
        self._may_lack_generated_code = os.path.isdir(path) and (
            not self._small or (checkout(path)[0].root / "Makefile").exists()
        )

    def __call__(self, strict: Checker, file: str) -> None:
        """`strict` is for the spec together with the test's `file`."""
        reached = list(strict.spec.declared_in(file))
        own = {name for each in reached for name in (each.name, *each.labels)}
        lenient, seen, left = Checker(strict.spec, lenient=True), set(reached), CHECKED_TEXT

        def checker_of(name: str) -> Checker:
            apart = all(own.isdisjoint(each.words) for each in strict.spec.declarations[name])
            return self._shared if apart else lenient

        for each in reached:
            if each.file != file and len(each.text) > left:
                continue
            left -= len(each.text) * (each.file != file)
            checker = strict if each.file == file else checker_of(each.name)
            if checker.undeclared([each.name]) and not self._may_lack_generated_code:
                checker = strict
            checker.check([each.name])
            fresh = {other for other, _ in checker.references(each)} - seen
            reached += sorted(fresh, key=lambda other: (other.file, other.start, other.name))
            seen |= fresh
        # What this test does not reach may use names that another test defines.
        for name in strict.spec.declarations if self._small else ():
            checker_of(name).check([name])


def _failure(file: str, status: Status, error: str) -> TestResult:
    return TestResult(file, False, error, status)


def _main(
    base: Executor,
    file: str,
    text: str,
    output: Callable[[str], object] | None,
    check_spec: SpecCheck | None,
    hooks: Mapping[str, Hook] | None,
) -> Value:
    # The test must not replace a file of the spec that happens to have its name.
    file = f"{file} (test)" if file in base.spec.sources else file
    executor = base.with_test(file, text)
    added = executor.spec.declared_in(file)
    own = {declaration.name for declaration in added}
    checker = Checker(executor.spec)
    checker.check(own)
    if "main" not in own:
        raise AslError("the test has no `func main() => integer`", file, 1)
    if check_spec:
        check_spec(checker, file)

    def call(executor: Executor, hooks: Mapping[str, Hook] | None = None) -> Value:
        executor.initialise()
        return executor.call(Run(), {}, "main", output=output, hooks=hooks)[0]

    try:
        is_apart = all(each.kind == "func" and each.name not in base.spec.declarations for each in added)
        return call(executor, hooks if is_apart else None)
    except AslError as error:
        names = (name for each in added for name in (each.name, *each.labels))
        if error.file == file or not any(map(base.spec.mentioning, names)):
            raise
    return call(Executor(executor.spec, base.observer))  # The spec leaves a name for the test to define.


def run_test(
    spec: Spec | Executor,
    file: str,
    text: str,
    output: Callable[[str], object] | None = None,
    check_spec: SpecCheck | None = None,
    hooks: Mapping[str, Hook] | None = None,
) -> TestResult:
    """Runs one test in this process, with no time limit. Give an `Executor` to reuse its compiled code.

    The test is first checked whole, and the spec by `check_spec`.
    """
    try:
        base = Executor(spec) if isinstance(spec, Spec) else spec
        returned = _main(base, file, text, output, check_spec, hooks)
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


class TestRunner:
    """For many tests of one spec. Most start with the reset, which from the first state is run only once."""

    __test__ = False

    def __init__(self, spec: Spec) -> None:
        self._executor, self._after_reset = Executor(spec), dict[str, Value]()

    def run(self, file: str, text: str) -> TestResult:
        return run_test(self._executor, file, text, hooks={profile.RESET: self._reset})

    def _reset(
        self, frame: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]
    ) -> Value:
        is_first = not args and not frame.globals and not frame.signature.result
        if is_first and self._after_reset:
            frame.globals = self._after_reset
            return None
        result = proceed(args)
        self._after_reset = dict(frame.globals) if is_first else self._after_reset
        return result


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
    check_spec = SpecCheck(spec, spec_path)
    stream = map_tasks(
        lambda test: (run_test(base, *test, check_spec=check_spec), coverage.taken_out() if coverage else {}),
        tests,
        lost=lambda test, why: (_failure(test[0], "unknown", why), {}),
        jobs=jobs,
        seconds=time_limit,
        what="running the tests",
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
