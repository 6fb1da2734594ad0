"""A counterexample as an AVS point: an ASL test, in upstream's form, that a maintainer can run on ASLRef.

The point asserts what the property expected, so it fails on the spec that has the defect.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.pto.spec.binding import entry_points
from tileproof.cases.asl_tests import run_test
from tileproof.cases.points import ONCE_MENDED, Inexpressible, Point, framed, recorded_point, unit_at
from tileproof.cases.runner import SpecRunner
from tileproof.proving.results import Result
from tileproof.reports.claim_assertions import assertions, of_a_destination
from tileproof.reports.setup import Setup

# Where the reference spec has the handlers.
_UNITS = {
    "asl/tile/model/execution/rearrangement.asl": ("TEXTRACT", "TINSERT", "TCONCAT"),
    "asl/tile/model/execution/cell-rearrangement.asl": ("TPERMUTE", "TSHUF", "TPACK", "TUNPACK"),
}
_MEMORY_UNIT = "asl/tile/model/memory/gather-scatter.asl"


def point(result: Result, spec: Spec | None = None) -> Point:
    """The point for a refuted property of one PTO op. Raises Inexpressible if there can be none."""
    if spec and (data := result.counterexample) and data.get("form"):
        return _of_any_op(result, data, spec)
    case = _case(result)
    setup = Setup(case, spec)
    summary, test = f"{case.op} {result.property}: {result.reason}", _test(result, case, setup)
    return framed(case.id, unit_of(case.op, spec), summary, ONCE_MENDED, list(setup.state()), test)


@lru_cache(maxsize=1)
def _compiled(spec: Spec) -> tuple[SpecRunner, Executor]:
    return SpecRunner(spec), Executor(spec)


def _of_any_op(result: Result, data: Mapping[str, Any], spec: Spec) -> Point:
    runner, executor = _compiled(spec)
    case = parse_case(dict(data), "the case", runner.operations.callable)
    if (transition := runner.run(case)).error:
        return recorded_point(runner, case, transition, summary=f"{case.op} trips no check")
    if result.property == "total":
        raise Inexpressible("it breaks an invariant, and trips none of the spec's own checks")
    summary, wanted = f"{case.op} {result.property}: {result.reason}", of_a_destination(result, case)
    point = recorded_point(runner, case, transition, summary=summary, wanted=wanted)
    if run_test(executor, point.name, point.text).status != "failed":
        raise Inexpressible("the claim is not about an element that the case records")
    return point


def _case(result: Result) -> Case:
    try:
        case = parse_case(result.counterexample, "the case")
    except InputError as error:
        raise Inexpressible(str(error)) from None
    obstacles = {
        "it needs the legality check bypassed": case.bypass_legality,
        "it needs particular ARBITRARY choices": case.choices or case.racy,
        "it sets globals that the spec has no function for": case.globals,
        "the case does not record what the op did": not (case.expect or {}).get("outcome"),
        "it compares the spec with tileproof's model": result.property == "models-agree",
    }
    for why, applies in obstacles.items():
        if applies:
            raise Inexpressible(why)
    return case


def unit_of(op: str, spec: Spec | None) -> str:
    for declaration in spec.declarations.get(entry_points(op)[0], ()) if spec else ():
        if spec and (unit := unit_at(spec, declaration.file, declaration.line)):
            return unit
    return next((unit for unit, ops in _UNITS.items() if op in ops), _MEMORY_UNIT)


def _test(result: Result, case: Case, setup: Setup) -> list[str]:
    legal, outcome = f"let legal = {setup.legality()};", (case.expect or {})["outcome"]
    if result.property == "validate-before-write" and outcome != "illegal":
        return [legal, "assert !legal;"]
    checks = [] if outcome == "spec_error" else assertions(result, case, setup)
    # To refuse these operands is one way to mend the spec.
    return [legal, "if legal then", *(f"    {line}" for line in [setup.execution(), *checks]), "end;"]
