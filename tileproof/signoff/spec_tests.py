"""The spec's own tests that pass before a change and not after it."""

import re
from collections.abc import Collection, Mapping
from functools import cache

from concrete.errors import InputError
from concrete.pto import profile
from symbolic import effort
from symbolic.asl.graphs import closure
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import WORD, code_only
from symbolic.pto.spec.operations import DISPATCHERS
from symbolic.pto.spec.records import Area, Form, instructions
from tileproof.cases.asl_tests import TIME_LIMIT, TestResult, TestRunner
from tileproof.search.snapshots import named_after
from tileproof.signoff.earlier import Earlier
from tileproof.signoff.jobs import Settings
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.record import BrokenTest
from tileproof.specs.revisions import Revision
from tileproof.text import count
from tileproof.workers import INTERRUPTED, map_tasks

_NUMBER = re.compile(r"0x[0-9a-fA-F_]+|'[01 ]{16,}'")


def run(
    revisions: tuple[Revision, Revision],
    ops: Collection[str],
    proofs: Proofs,
    settings: Settings,
    earlier: Earlier,
    may_pass: bool,
) -> tuple[list[BrokenTest], list[str]]:
    """Those that broke, and what is left unchecked.

    `ops` may differ. A sign-off that is sure to fail runs only the nearest tests.
    """
    (before, after), broken, notes = (each.tests() for each in revisions), list[BrokenTest](), list[str]()
    chosen = _nearest_first(revisions, ops, proofs, {name: after[name] for name in after if name in before})
    if left := chosen[effort.TESTS_OF_THE_SPEC :] * (not may_pass and not settings.thorough):
        notes.append(f"{count(len(left), 'more test')} of the spec's own: --thorough runs them")
        chosen = chosen[: -len(left)]
    index, shards = settings.shard or (1, 1)
    texts = {name: (before[name], after[name]) for name in chosen[index - 1 :: shards]}
    unbroken = {name: known for name in texts if (known := earlier.passed(texts[name])) is not None}
    runner = cache(lambda side: TestRunner(revisions[side].spec))

    def work(name: str) -> tuple[TestResult, bool]:
        """Its result now, and whether it passed before."""
        now = runner(1).run(name, after[name])
        return now, now.passed or runner(0).run(name, before[name]).passed

    stream = map_tasks(
        work,
        [name for name in texts if name not in unbroken],
        lost=lambda name, why: (TestResult(name, False, why, "unknown"), True),
        jobs=settings.jobs,
        seconds=TIME_LIMIT,
        what="running the spec's tests",
    )
    fresh = {}
    for _, (now, passed_before) in stream:
        if now.passed or not passed_before:
            fresh[now.file] = now.passed
        elif now.error != INTERRUPTED:
            broken.append(BrokenTest(now.file, str(now.error), now.status))
    earlier.keep_tests({texts[name]: each for name, each in fresh.items()})
    notes += (
        f"{name}, a test that did not pass before either"
        for name, each in (unbroken | fresh).items()
        if not each
    )
    for name, error in revisions[1].test_files.items():
        if isinstance(error, InputError) and isinstance(revisions[0].test_files.get(name), InputError):
            notes.append(f"{name}, which could not be read before either: {error}")
        elif isinstance(error, InputError):
            broken.append(BrokenTest(name, str(error), "unknown"))
    return sorted(broken, key=lambda each: each.file), notes


def _nearest_first(
    revisions: tuple[Revision, Revision], ops: Collection[str], proofs: Proofs, tests: Mapping[str, str]
) -> list[str]:
    """Those that name what is gone or changed, are about a changed instruction, or call what changed.

    Nearly every test calls a dispatcher, so that counts only with a word or the name of such an instruction.
    """
    (old, new), graph = (each.spec for each in revisions), proofs.revisions.graph
    gone = {*old.declarations, *old.labels} - {*new.declarations, *new.labels}
    edited = proofs.revisions.changed - proofs.synthesised
    changed = {name for name in edited if not proofs.of_definition(name).same} | proofs.renumbered
    # A function with another header may be the same, and yet no longer fit a call in a test.
    gone |= {name for name in edited - changed if not proofs.revisions.is_called_alike(name)}
    passed_over = {*DISPATCHERS.values(), *(edited - changed)}
    callers = changed | closure(
        changed - proofs.renumbered, lambda name: graph.mentioned_by[name] - passed_over
    )
    dispatching = graph.above(DISPATCHERS.values()) if ops else set()
    is_about, patterns = named_after(ops), _patterns(old, ops)
    spelt = "|".join(re.sub(r"\W", ".", op) for op in ops)
    names_one = re.compile(rf"(?<![A-Za-z0-9])({spelt})(?![A-Za-z0-9])").search

    def nearness(name: str) -> tuple[bool, ...]:
        text, found = tests[name], (gone | callers).intersection(WORD.findall(tests[name]))
        words = found.intersection(WORD.findall(code_only(text))) if found else found
        runs = not dispatching.isdisjoint(WORD.findall(text)) and (
            bool(names_one(text))
            or any(n & mask == match for n in _numbers(text) for mask, match in patterns)
        )
        nearest = bool(words & gone), is_about(name), bool(words & changed), runs
        return *nearest, bool(words - {profile.RESET}), bool(words)

    ranks = {name: nearness(name) for name in sorted(tests)} if gone or changed or ops else {}
    return sorted((name for name in ranks if any(ranks[name])), key=ranks.__getitem__, reverse=True)


def _numbers(text: str) -> set[int]:
    spelt = (each.strip("'").replace(" ", "").replace("_", "") for each in _NUMBER.findall(text))
    return {int(each, 16 if each.startswith("0x") else 2) for each in spelt if each not in ("", "0x")}


def _patterns(spec: Spec, ops: Collection[str]) -> set[tuple[int, int]]:
    """The mask and the match of each encoding. Any word that starts a bundle may be a tile op's."""
    known = instructions(spec)
    has_tile_op = any(known[op].area is Area.TILE for op in ops if op in known)
    forms = ((name, each) for name, own in known.items() for each in own.records if isinstance(each, Form))
    return {
        pattern
        for name, form in forms
        if name in ops or (has_tile_op and any(each.name == profile.TYPE_FIELD for each in form.fields))
        for pattern in form.patterns
    }
