"""`asl prove`: whether a function of any ASL1 program can fail, as the results of a proof."""

import time
from difflib import get_close_matches
from typing import Any

from concrete.errors import InputError
from symbolic.asl.checking.checker import Checker
from symbolic.asl.index import ROUTINES
from symbolic.asl.paths import Variables
from symbolic.asl.routines import Routine
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import to_datum
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.proof import Proof
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState
from symbolic.kernel.runs.alignment import Alignment, Side
from symbolic.kernel.safety import premises_of
from symbolic.safety.proof import Failing, safety_of
from symbolic.solving.answers import NoAnswer, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Bits
from tileproof.proving.results import UNKNOWN, UNSUPPORTED, Result, Verdict

SYSTEM, PROPERTY = "asl", "never-fails"


def prove_function(spec: Spec, name: str, solver: Solver) -> list[Result]:
    """One result for each overload, and for each half of an accessor."""
    name, state = _spelt(spec, name), AlignedState(Revisions(spec, spec))
    Checker(spec).check(spec.reachable([name]))
    try:
        routines = [
            r for r in state.revisions.programs[Side.OLD].routines(name) if r.site.file in spec.sources
        ]
    except InputError:
        raise
    except CANNOT_FOLLOW as error:
        return [Result(SYSTEM, name, PROPERTY, UNSUPPORTED, reason=str(error))]
    return [_result(state, each, _title(each) if routines[1:] else name, solver) for each in routines]


def _spelt(spec: Spec, name: str) -> str:
    functions = [each for each, found in spec.declarations.items() if any(d.kind in ROUTINES for d in found)]
    alike = (
        [name] if name in functions else [each for each in functions if each.casefold() == name.casefold()]
    )
    if len(alike) != 1:
        hint = "".join(f"; did you mean {each}?" for each in get_close_matches(name[:64], functions, 1))
        raise InputError(f"the program has no function {name!r}{hint}")
    return alike[0]


def _title(routine: Routine) -> str:
    arguments = routine.signature.parameter_types[routine.half == "setter" :]
    return f"{routine.name}({', '.join(map(str, arguments))}) {routine.half or ''}".strip()


def _result(state: AlignedState, routine: Routine, title: str, solver: Solver) -> Result:
    started, spec = time.monotonic(), state.revisions.specs[Side.OLD]
    try:
        found = safety_of(state, routine, solver)
    except Undecided as error:
        return Result(
            SYSTEM, title, PROPERTY, UNKNOWN, reason=str(error), timed_out=isinstance(error, NoAnswer)
        )
    result = Result(SYSTEM, title, PROPERTY, UNKNOWN, seconds=round(time.monotonic() - started, 3))
    if isinstance(found, Proof):
        return result.proved_by(found)
    result.verdict, result.reason = Verdict.short_of_a_proof(found.verdict), found.reason or None
    result.assumptions = premises_of(state.revisions, routine.name)
    if site := found.site:
        result.where = site._asdict()
        if site.file in spec.sources:
            result.detail = {"source": spec.sources[site.file].split("\n")[site.line - 1].strip()}
    result.counterexample = call_of(state.revisions, found.failing) if found.failing else None
    return result


def call_of(revisions: Alignment, failing: Failing) -> dict[str, Any]:
    """Globals are given by path, and only where they do not have their initial value."""
    call, inputs = failing.call, failing.inputs
    routine, layouts = call.function.old, revisions.signature(call.function, call.widths).arguments
    arguments = [to_datum(value, each.type) for value, each in zip(inputs.arguments, layouts, strict=True)]
    variables = Variables(others={name: revisions.global_layout(name).type for name in inputs.globals})
    optional = {
        "globals": variables.changes(
            {name: revisions.initial(name) for name in inputs.globals}, inputs.globals
        ),
        "choices": [hex(each.value) if type(each) is Bits else each for each in inputs.choices],
    }
    given = dict(zip(routine.widths + routine.names, [*call.widths, *arguments], strict=True))
    return {"function": call.name, "inputs": given} | {key: value for key, value in optional.items() if value}
