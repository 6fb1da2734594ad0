"""A counterexample as an AVS point: an ASL test, in upstream's form, that a maintainer can run on ASLRef.

The point asserts what the property expected, so it fails on the spec that has the defect.
"""

from functools import lru_cache

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case
from symbolic.asl.executor import Executor
from symbolic.asl.operation import COMPLETED, REFUSED
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import OUTCOME
from symbolic.terms.dag import Unsupported
from tileproof.cases import outline
from tileproof.cases.asl_tests import run_test
from tileproof.cases.points import ONCE_MENDED, Inexpressible, Point, calling, point_of
from tileproof.cases.runner import SpecRunner
from tileproof.proving.results import Result
from tileproof.reports.claim_assertions import assertions, of_a_destination


def point(result: Result, spec: Spec | None = None) -> Point:
    """The point for a refuted property of one PTO op. Raises Inexpressible if there can be none."""
    runner, executor = _compiled(spec) if spec else (outline.runner(), None)
    try:
        case = parse_case(result.counterexample, "the case", runner.operations.callable)
        test = [*calling(runner, case), *_checks(result, case)]
        found = point_of(runner, case, test, f"{case.op} {result.property}: {result.reason}", ONCE_MENDED)
    except (InputError, Unsupported) as error:
        raise Inexpressible(str(error)) from None
    # For a case of the models, `assertions` has made sure of this from the recorded result.
    if executor and case.form and run_test(executor, found.name, found.text).status != "failed":
        raise Inexpressible("the claim is not about an element that the case records")
    return found


@lru_cache(maxsize=1)
def _compiled(spec: Spec) -> tuple[SpecRunner, Executor]:
    return SpecRunner(spec), Executor(spec)


def _checks(result: Result, case: Case) -> list[str]:
    outcome = (case.expect or {}).get("outcome")
    obstacles = {
        "it needs the legality check bypassed": case.bypass_legality,
        "it needs particular ARBITRARY choices": case.choices or case.racy,
        "the case does not record what the op did": not outcome,
        "it compares the spec with tileproof's model": result.property == "models-agree",
        "it breaks an invariant, and trips none of the spec's own checks": (
            result.property == "total" and outcome != "spec_error"
        ),
    }
    for why in filter(obstacles.get, obstacles):
        raise Inexpressible(why)
    if result.property == "validate-before-write" and outcome != "illegal":
        return [f"assert {OUTCOME} == {REFUSED};"]
    if outcome == "spec_error":
        return []
    checks = of_a_destination(result, case) if case.form else assertions(result, case)
    # To refuse these operands is one way to mend the spec.
    ran = f"{OUTCOME} == {COMPLETED}" if case.form else f"{OUTCOME} != {REFUSED}"
    return [f"if {ran} then", *(f"    {line}" for line in checks), "end;"]
