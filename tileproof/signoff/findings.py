"""Witnesses and counterexamples as the record has them, and the ASL test of each row that differs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from concrete.errors import InputError
from symbolic.asl.spec import Spec
from symbolic.kernel.changes import Change
from symbolic.pto.spec.operations import WORD
from symbolic.terms.dag import Unsupported
from tileproof.cases import function_cases
from tileproof.cases.asl_tests import run_test
from tileproof.search.tracing import word_of
from tileproof.search.trials import TracedPair
from tileproof.search.witness import Witness
from tileproof.signoff.record import AslTest, Json, OpVerdict, ShownChange, Signoff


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
    """For each row that differs, the test of its most telling finding, and if it can, one that old passes.

    A row has none if only particular ARBITRARY choices, or what is printed, tell the revisions apart.
    """
    for row in signoff.ops:
        ordered = sorted(row.telling, key=lambda finding: finding.change == Change.REMOVED)
        if test := next(filter(None, (each.test or _of_call((old, new), each) for each in ordered)), None):
            yield row, test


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
