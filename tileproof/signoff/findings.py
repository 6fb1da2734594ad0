"""Witnesses and counterexamples as the record has them, and the ASL test of each row that differs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from concrete.errors import InputError
from concrete.pto.casefile import parse_case
from symbolic.asl.spec import Spec
from symbolic.pto.spec.operations import WORD
from symbolic.terms.dag import Unsupported
from tileproof.cases import function_cases
from tileproof.cases.asl_tests import run_test
from tileproof.cases.points import Inexpressible, recorded_point
from tileproof.search.effort import Meter
from tileproof.search.trials import INTRODUCED, REMOVED, RESULT, Pair, owners, word_of
from tileproof.search.witness import Witness, witness
from tileproof.signoff.record import AslTest, Finding, Json, OpVerdict, Signoff

_STEPS_FOR_A_REPLAY = 50_000_000  # a solver's witness may need the largest tiles


def of_witness(found: Witness, pair: Pair) -> Finding:
    finding = Finding(found.change, found.claim, found.case, found.old, found.new, found.state)
    finding.test = _test_of(found)
    if found.replayed.form == WORD:
        word, length = word_of(found.replayed)
        forms = [f for side in pair.sides for f in owners(side, word, length) if f.name == found.replayed.op]
        finding.fields = {name: hex(value) for f in forms[:1] for name, value in f.decode(word).items()}
    return finding


def of_function(shown: Json) -> Finding:
    """`shown` is a counterexample, as `described` gives it."""
    old, new = shown["old"], shown["new"]
    failed = [each["outcome"] == function_cases.FAILS for each in (old, new)]
    change = REMOVED if failed[0] else INTRODUCED if failed[1] else RESULT
    name = re.sub(r"\W+", "-", f"{shown['function']} {change}".lower())
    call = {key: shown[key] for key in ("function", "args", "globals")}
    return Finding(change, "it ends alike", {"format": 1, "id": name, **call, "expect": old}, old, new)


def tests(old: Spec, new: Spec, signoff: Signoff) -> Iterator[tuple[OpVerdict, AslTest]]:
    """For each row that differs, the test of its most telling finding, and if it can, one that old passes.

    A row has none if only particular ARBITRARY choices, or what is printed, tell the revisions apart.
    """
    makers = _Tests(old, new, signoff)
    for row in signoff.ops:
        ordered = sorted(row.telling, key=lambda finding: finding.change == REMOVED)
        if test := next(filter(None, map(makers.of, ordered)), None):
            yield row, test


def _test_of(found: Witness) -> AslTest | None:
    return AslTest(found.test.name, found.test.text, found.passes_on) if found.test else None


class _Tests:
    """Those of the findings that came from no search, and so have none yet."""

    def __init__(self, old: Spec, new: Spec, signoff: Signoff) -> None:
        self._specs, self._changed = (old, new), {each.name for each in signoff.definitions}

    @cached_property
    def _pair(self) -> Pair:
        return Pair(*self._specs, self._changed)

    def of(self, finding: Finding) -> AslTest | None:
        with suppress(InputError, Inexpressible, Unsupported):
            make = self._of_call if function_cases.is_one(finding.witness) else self._of_case
            return finding.test or make(finding)
        return None

    def _of_call(self, finding: Finding) -> AslTest | None:
        side = int(finding.change == REMOVED)
        case = function_cases.parse(finding.witness | {"expect": (finding.old, finding.new)[side]}, "")
        text = function_cases.as_test(self._specs[side], case)
        return self._checked(AslTest(f"{case.id}.asl", text, ("old", "new")[side]))

    def _of_case(self, finding: Finding) -> AslTest | None:
        pair, meter = self._pair, Meter(_STEPS_FOR_A_REPLAY)
        case = parse_case(finding.witness, "the witness", [finding.witness["op"]])
        trial = pair.trial(replace(case, expect=None, choices=frozenset()), meter)
        if trial and trial.change:
            return _test_of(witness(pair, trial, meter)) if pair.beyond_choice(trial, meter) else None
        # The new revision refuses to build the state, or takes the same arguments in another order.
        paths = [path for path in finding.state if " " not in path and pair.old.globals.has(path)]
        point = recorded_point(pair.old, case, pair.old.run(case), paths)
        return self._checked(AslTest(point.name, point.text, "old"))

    def _checked(self, test: AslTest) -> AslTest | None:
        seen = [run_test(spec, test.name, test.text).status for spec in self._specs]
        return (
            test
            if seen == (["passed", "failed"] if test.passes_on == "old" else ["failed", "passed"])
            else None
        )
