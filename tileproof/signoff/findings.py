"""Witnesses and counterexamples as the record has them, and the ASL test of each row that differs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case
from concrete.pto.vocabulary import Outcome
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.kernel.changes import Change
from symbolic.pto.spec.operations import WORD
from symbolic.terms.dag import Unsupported
from tileproof.cases import function_cases
from tileproof.cases.asl_tests import run_test
from tileproof.cases.points import Inexpressible, recorded_point
from tileproof.cases.runner import SpecRunner
from tileproof.search.guards import RandomCases
from tileproof.search.tracing import word_of
from tileproof.search.trials import TracedPair
from tileproof.search.witness import Witness
from tileproof.signoff.record import AslTest, ChangeVerdict, Json, OpVerdict, ShownChange, Signoff


def of_witness(found: Witness, pair: TracedPair) -> ShownChange:
    test = AslTest(found.test.name, found.test.text, found.passes_on) if found.test else None
    finding = ShownChange(
        found.change, found.claim, found.case, found.old, found.new, found.state, found.only_in, test=test
    )
    if found.replayed.form == WORD and (
        form := pair.old.encoding(found.replayed) or pair.new.encoding(found.replayed)
    ):
        finding.fields = {name: hex(value) for name, value in form.decode(word_of(found.replayed)[0]).items()}
    return finding


def of_function(shown: Json) -> ShownChange:
    """`shown` is a counterexample, as `described` gives it."""
    old, new = shown["old"], shown["new"]
    failed = [each["outcome"] == function_cases.FAILS for each in (old, new)]
    change = Change.REMOVED if failed[0] else Change.INTRODUCED if failed[1] else Change.RESULT
    name = re.sub(r"\W+", "-", f"{shown['function']} {change}".lower())
    call = {key: shown[key] for key in ("function", "args", "globals")}
    return ShownChange(change, "it ends alike", {"format": 1, "id": name, **call, "expect": old}, old, new)


def tests(old: Spec, new: Spec, signoff: Signoff) -> Iterator[tuple[OpVerdict, AslTest]]:
    """For each row that differs and is not accepted, a test of its most telling finding that old passes.

    A row has none if only particular ARBITRARY choices, or what is printed, tell the revisions apart.
    """
    accepted = {row.op for row in signoff.ops if row.waiver}
    for row in (row for row in signoff.ops if not accepted.issuperset(row.follows or [row.op])):
        ordered = sorted(row.telling, key=lambda finding: finding.change == Change.REMOVED)
        if test := next(filter(None, (each.test or _of_call((old, new), each) for each in ordered)), None):
            yield row, test


def new_tests(new: Spec, signoff: Signoff) -> Iterator[tuple[OpVerdict, AslTest]]:
    """For each accepted row, tests that the new revision passes: of its witnesses, or of some drawn cases."""
    runner = cache(lambda: SpecRunner(new))
    for row in (row for row in signoff.ops if row.waiver and row.verdict.is_change and not row.follows):
        # Another change to the same instruction will have tests too, whose names and ids must differ.
        mark = (row.cause or row.fingerprint or signoff.fingerprint)[:6]
        with suppress(InputError, Unsupported):
            for name, text in _of_new_behaviour(runner, row, mark):
                if run_test(new, name, text).passed:
                    yield row, AslTest(name, text, "new")


def _of_new_behaviour(
    runner: Callable[[], SpecRunner], row: OpVerdict, mark: str
) -> Iterator[tuple[str, str]]:
    cases: list[tuple[Case, Iterable[str]]] = []
    for finding in row.telling:
        if function_cases.is_one(finding.witness):
            call = function_cases.parse(finding.witness | {"expect": finding.new}, "")
            yield f"{call.id}-{mark}.asl", function_cases.as_test(runner().operations.original, call)
        else:
            cases.append(
                (parse_case(finding.witness, "witness", runner().operations.callable), finding.state)
            )
    if row.verdict == ChangeVerdict.ADDED and row.area:
        drawn = RandomCases(runner()).draw(runner().operations.callable[row.op][0], 0, Outcome.ok)
        chosen = enumerate(islice(drawn, effort.TESTS_OF_A_NEW_OP))
        cases += ((replace(case, id=f"{case.id}-{n}"), ()) for n, (case, _) in chosen)
    for case, paths in cases:
        known = {path: datum for path, datum in case.globals.items() if runner().globals.has(path)}
        case = replace(case, id=f"{case.id}-{mark}", globals=known)
        with suppress(Inexpressible):
            summary = f"{row.op} behaves as was accepted: {row.waiver and row.waiver['reason']}"
            point = recorded_point(runner(), case, runner().run(case), paths, summary)
            yield point.name, point.text


def _of_call(specs: Sequence[Spec], finding: ShownChange) -> AslTest | None:
    if function_cases.is_one(finding.witness):
        with suppress(InputError, Unsupported):
            side = int(finding.change == Change.REMOVED)
            case = function_cases.parse(finding.witness | {"expect": (finding.old, finding.new)[side]}, "")
            text = function_cases.as_test(specs[side], case)
            return told_apart(specs, AslTest(f"{case.id}.asl", text, ("old", "new")[side]))
    return None


def told_apart(specs: Sequence[Spec], test: AslTest) -> AslTest | None:
    """The test, if it passes on the revision that it should and fails on the other."""
    seen = [run_test(spec, test.name, test.text).status for spec in specs]
    return (
        test if seen == (["passed", "failed"] if test.passes_on == "old" else ["failed", "passed"]) else None
    )
