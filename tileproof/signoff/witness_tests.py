"""Witnesses as ASL tests that pass on the old revision and fail on the new."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from concrete.errors import InputError
from concrete.pto.casefile import parse_case
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import OUTCOME, differences
from symbolic.terms.dag import Unsupported
from tileproof.asl_tests import run_test
from tileproof.pto.avs.points import Inexpressible, Point, recorded_point
from tileproof.pto.cases.spec_runner import SpecRunner
from tileproof.signoff.record import Finding, OpVerdict


def tests(old: Spec, new: Spec, ops: Sequence[OpVerdict]) -> Iterator[tuple[OpVerdict, Point]]:
    """For each op that differs, the test of its most telling witness that has one.

    Not every witness has: the old revision may trip a check on it, or it may need particular choices.
    """
    if differing := [op for op in ops if op.findings]:
        runners = SpecRunner(old), SpecRunner(new)
        for op in differing:
            if point := next(filter(None, (_test(*runners, finding) for finding in op.telling)), None):
                yield op, point


def _test(old: SpecRunner, new: SpecRunner, finding: Finding) -> Point | None:
    with suppress(InputError, Inexpressible, Unsupported):
        case = parse_case(finding.witness, "the witness")
        before = old.run(case)
        paths = [each.path for each in differences(before, new.run(case)) if each.path != OUTCOME]
        point = recorded_point(old, case, before, paths)
        seen = [run_test(each.operations.original, point.name, point.text).status for each in (old, new)]
        if seen == ["passed", "failed"]:
            return point
    return None
