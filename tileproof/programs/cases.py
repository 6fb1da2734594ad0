"""A program as a case, with the state that it must end in, and as an ASL test."""

from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.casefile.scalars import Text, Version
from concrete.validation import record, validated
from symbolic.asl.paths import Data, NoSuchPlace
from tileproof.cases import points
from tileproof.programs import running
from tileproof.programs.running import Program, Stepper

_Keys = record(
    {"program": Any}, op=Text, id=Text, expect=dict[str, Any], format=Version, note=Any, config=Any
)


class ProgramCase(NamedTuple):
    id: str
    op: str  # the instruction that it is a test of
    program: Program
    expect: Data | None  # all that differs from the state after the reset

    def to_json(self) -> dict[str, Any]:
        return {"format": 1} | self._asdict() | {"program": running.to_json(self.program)}


def is_one(obj: object) -> bool:
    return isinstance(obj, dict) and "program" in obj


def parse(obj: object, place: str) -> ProgramCase:
    try:
        keys: dict[str, Any] = validated(obj, _Keys)
        return ProgramCase(
            keys.get("id", place), keys.get("op", ""), running.parse(keys["program"]), keys.get("expect")
        )
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def changed_by(stepper: Stepper, program: Program) -> Data | None:
    """Since the reset. None if the program trips one of the spec's own checks."""
    state = stepper.run(program)
    return None if state is None else stepper.runner.globals.changes(stepper.runner.reset, state)


def mismatch(stepper: Stepper, case: ProgramCase) -> str | None:
    """How the final state departs from `expect`. A change that `expect` leaves out is a departure too."""
    variables, state = stepper.runner.globals, stepper.run(case.program)
    if state is None:
        return "the program trips a check of the spec"
    try:
        expected = variables.with_data(stepper.runner.reset, case.expect or {})
    except NoSuchPlace as error:  # which is no mistake, if the case came from another revision
        return f"expect: {error}"
    except InputError as error:
        raise InputError(f"case {case.id!r}: expect: {error}") from None
    differing = variables.changes(expected, state, runs=False)
    said = (
        f"{path}: expected {variables.read(expected, path)}, got {got}" for path, got in differing.items()
    )
    return next(said, None)


def checks(stepper: Stepper, case: ProgramCase) -> list[str]:
    """ASL assertions of the final state. The fault is among them even if there is none."""
    variables, reset = stepper.runner.globals, stepper.runner.reset
    fault = {path: variables.read(reset, path) for path in [profile.LAST_FAULT] if variables.has(path)}
    return list(variables.assertions(fault | (case.expect or {})))


def point(stepper: Stepper, case: ProgramCase) -> points.Point:
    operations = stepper.runner.operations
    operation = operations.by_name[case.op][0]
    unit = points.unit_at(operations.original, operation.file, operation.line)
    return points.framed(
        case.id,
        unit or f"asl/{operation.area}/{case.id}.asl",
        f"{case.op} completes in a program from the reset, with the result that the case {case.id} records",
        points.AS_RECORDED,
        [f"{profile.RESET}();", *running.statements(case.program)],
        checks(stepper, case),
    )
