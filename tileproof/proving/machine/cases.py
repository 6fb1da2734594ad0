"""A stored counterexample to a claim: replaying it, and writing it as an ASL test."""

from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from concrete.errors import InputError
from concrete.pto import profile
from concrete.validation import validated
from symbolic.asl.operation import header
from symbolic.asl.paths import Variables
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import code_only
from tileproof.cases.points import ONCE_MENDED, Point, framed, unit_at
from tileproof.programs import running
from tileproof.proving.machine.reaching import Reacher
from tileproof.proving.machine.replaying import Input, Replayer
from tileproof.proving.machine.suite import Suite
from tileproof.search.state_moves import root


class ClaimCase(Struct, forbid_unknown_fields=True):
    op: str
    property: str
    claim: str
    """The ASL function that fails."""
    inputs: dict[str, Any]
    globals: dict[str, Any] = {}
    program: list[Any] = []
    before_claim: int = 0
    """How many of the program's words run before the claim is called. The claim itself runs the next."""
    claims: dict[str, str] = {}
    """The text of each of the user's files."""
    id: str = ""
    format: Literal[1] = 1
    note: Any = None
    config: Any = None


@lru_cache(maxsize=2)
def _reacher(spec: Spec, own: tuple[tuple[str, str], ...]) -> Reacher:
    return Reacher(Replayer(Suite(spec, dict(own))))


def _loaded(spec: Spec, obj: object) -> tuple[ClaimCase, Reacher, running.Program]:
    case = validated(obj, ClaimCase)
    reacher = _reacher(spec, tuple(case.claims.items()))
    suite = reacher.replayer.suite
    if case.claim not in suite.spec.declarations.keys() - spec.declarations.keys():
        raise InputError(f"claim: there is no {case.claim} for this spec")
    if why := suite.lacks(case.claim):
        raise InputError(f"claim: {why}")
    if case.inputs.keys() != (names := header(suite.spec.declarations[case.claim][0]).arguments.keys()):
        raise InputError(f"inputs: expected {', '.join(names) or 'none'}")
    return case, reacher, running.parse(case.program)[: max(case.before_claim, 0)]


def failure(spec: Spec, obj: object) -> str | None:
    """How the claim fails on the case. None if it does not."""
    case, reacher, before = _loaded(spec, obj)
    state = reacher.state_after(before)
    run = state and reacher.replayer.run(case.claim, Input(case.inputs, case.globals), state)
    if not run:
        raise InputError("the spec lacks a part of its state, or trips one of its own checks on it")
    return f"{run.failure.reason} in {run.failure.site.function}" if run.failure else None


def point(spec: Spec, obj: object) -> Point:
    case, reacher, before = _loaded(spec, obj)
    replayer, suite = reacher.replayer, reacher.replayer.suite
    [signature] = replayer.executor.signatures(case.claim)
    written = header(suite.spec.declarations[case.claim][0]).arguments
    given = {f"given_{name}": name for name in written}
    arguments = Variables(others=dict(zip(given, signature.parameter_types, strict=True)))
    setup = [
        f"{profile.RESET}();",
        *running.statements(before),
        *replayer.variables.assignments(case.globals),
    ]
    test = [f"var {local}: {written[name]};" for local, name in given.items()]
    test += arguments.assignments({local: case.inputs[name] for local, name in given.items()})
    own = suite.operations.by_name.get(case.op, [None])[0]
    step = own or spec.declarations[profile.STEP][0]
    # A test may have few lines, so each of our declarations takes one.
    needed = {e: None for name in (case.claim, *map(root, case.globals)) for e in suite.added_for(name)}
    helpers = "\n".join(
        e.text if e.file in suite.own else " ".join(code_only(e.text).split()) for e in needed
    )
    unit = unit_at(spec, step.file, step.line) or "asl/arch/machine.asl"
    summary = f"{case.op} {case.property}"
    return framed(
        case.id, unit, summary, ONCE_MENDED, setup, [*test, f"{case.claim}({', '.join(given)});"], helpers
    )
