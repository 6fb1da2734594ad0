"""The spec's own tests that pass before a change and not after it."""

import re
from collections.abc import Collection, Mapping
from functools import cache

from concrete.pto import profile
from symbolic import effort
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.executor import Executor
from symbolic.asl.graphs import closure
from symbolic.asl.tokens import WORD, code_only
from symbolic.pto.spec.operations import DISPATCHERS
from tileproof.cases.asl_tests import TIME_LIMIT, TestResult, run_test
from tileproof.progress import Progress
from tileproof.signoff.jobs import Settings
from tileproof.signoff.record import BrokenTest, ChangeVerdict, Signoff
from tileproof.specs.revisions import Revision
from tileproof.text import count
from tileproof.workers import map_tasks


def check(
    signoff: Signoff, revisions: tuple[Revision, Revision], graph: CallGraph, settings: Settings
) -> None:
    before, after = (each.tests() for each in revisions)
    chosen = _nearest_first(
        signoff, revisions, graph, {name: after[name] for name in after if name in before}
    )
    if left := chosen[effort.TESTS_OF_THE_SPEC :] * (not settings.thorough):
        signoff.not_checked.append(f"{count(len(left), 'more test')} of the spec's own: --thorough runs them")
        chosen = chosen[: -len(left)]
    executor = cache(lambda side: Executor(revisions[side].spec))

    def work(name: str) -> tuple[TestResult, bool]:
        """Its result now, and whether it passed before."""
        now = run_test(executor(1), name, after[name])
        return now, now.passed or run_test(executor(0), name, before[name]).passed

    def lost(name: str, why: str) -> tuple[TestResult, bool]:
        return TestResult(name, False, why, "unknown"), True

    done = []
    with Progress(len(chosen)) as progress:
        for _, each in map_tasks(work, chosen, lost=lost, jobs=settings.jobs, seconds=TIME_LIMIT):
            done.append(each)
            progress.advance(f"{each[0].file}: {each[0].status}")
    broken = sorted((now for now, passed in done if passed and not now.passed), key=lambda each: each.file)
    signoff.broken_tests = [BrokenTest(each.file, str(each.error), each.status) for each in broken]
    if never := sum(not passed for _, passed in done):
        signoff.not_checked.append(
            f"{count(never, 'test')} of the spec's own that did not pass before either"
        )


def _nearest_first(
    signoff: Signoff, revisions: tuple[Revision, Revision], graph: CallGraph, tests: Mapping[str, str]
) -> list[str]:
    """Those that name what is gone or changed, are named after a changed instruction, or call what changed.

    Nearly every test calls the reset and a dispatcher, so those two do not count as callers.
    """
    old, new = (each.spec for each in revisions)
    gone = {*old.declarations, *old.labels} - {*new.declarations, *new.labels}
    changed = {
        each.name for each in signoff.definitions if not each.is_same_by_itself
    } & graph.mentions.keys()
    callers = closure(changed, lambda name: graph.mentioned_by[name] - {*DISPATCHERS.values(), profile.RESET})
    ops = [
        op.op for op in signoff.ops if not (op.is_same or op.follows or op.verdict == ChangeVerdict.UNCHECKED)
    ]

    def nearness(name: str) -> tuple[bool, ...]:
        words = set(WORD.findall(tests[name]))
        words = set(WORD.findall(code_only(tests[name]))) if words & (gone | callers) else set()
        return bool(words & gone), _is_named_after(name, ops), bool(words & changed), bool(words & callers)

    ranks = {name: nearness(name) for name in sorted(tests)} if gone or changed or ops else {}
    return sorted((name for name in ranks if any(ranks[name])), key=ranks.__getitem__, reverse=True)


def _is_named_after(test: str, ops: Collection[str]) -> bool:
    """As upstream names a folder or a file after its instruction."""
    path = re.sub(r"[^a-z0-9]+", "-", f"/{test.lower()}")
    return any(re.sub(r"[^a-z0-9]+", "-", f"/{op.lower()}/") in path for op in ops)
