"""A program as a case, with the registers and the memory that it must end with, and as an ASL test."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.casefile.scalars import Text, Version, Word, key_below
from concrete.validation import mapping, record, validated
from symbolic.asl.machine import Globals
from tileproof.cases import points
from tileproof.programs import running, state
from tileproof.programs.running import Program, Stepper

Image = Mapping[int, int]  # bytes by their addresses. All others are zero
_Image = mapping(key_below(1 << 64), Word)
_Keys = record(
    {"program": Any},
    op=Text,
    id=Text,
    memory=_Image,
    expect=record({}, registers=dict[str, Word], memory=_Image),
    format=Version,
    placeholder=list[str],
    note=Any,
    config=Any,
)


class ProgramCase(NamedTuple):
    id: str
    op: str  # the instruction that it is a test of
    program: Program
    memory: Image
    registers_after: Mapping[str, int] | None = None
    memory_after: Image | None = None
    placeholder: Sequence[str] = ()  # the functions that stand in for arithmetic in it
    is_whole: bool = True  # False if their results are left out

    def to_json(self) -> dict[str, Any]:
        given = {"program": running.to_json(self.program), "memory": _in_hex(self.memory)}
        marked = {"placeholder": list(self.placeholder)} if self.placeholder else {}
        return {"format": 1, "id": self.id, "op": self.op} | marked | given | {"expect": self.expect}

    @property
    def expect(self) -> dict[str, Any]:
        registers = {name: hex(value) for name, value in (self.registers_after or {}).items()}
        return {"registers": registers, "memory": _in_hex(self.memory_after or {})}


def _in_hex(image: Image) -> dict[str, str]:
    return {hex(at): hex(byte) for at, byte in sorted(image.items()) if byte}


def is_one(obj: object) -> bool:
    return isinstance(obj, dict) and "program" in obj


def parse(obj: object, place: str) -> ProgramCase:
    try:
        keys: dict[str, Any] = validated(obj, _Keys)
        program, expect = running.parse(keys["program"]), keys.get("expect", {})
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    after = expect.get("registers"), expect.get("memory")
    return ProgramCase(keys.get("id", place), keys.get("op", ""), program, keys.get("memory", {}), *after)


def start(stepper: Stepper, case: ProgramCase) -> Globals:
    try:
        return stepper.runner.globals.with_data(stepper.runner.reset, state.by_path(case.memory))
    except InputError as error:
        raise InputError(f"case {case.id!r}: memory: {error}") from None


def recorded(stepper: Stepper, case: ProgramCase) -> ProgramCase | None:
    """With what it ends with. None if it trips one of the spec's own checks."""
    if (end := stepper.starting(start(stepper, case)).run(case.program)) is None:
        return None
    image = {at: byte for at, byte in enumerate(state.memory(stepper, end)) if byte}
    return case._replace(registers_after=state.registers(stepper, end), memory_after=image)


def mismatch(case: ProgramCase, ended: ProgramCase | None) -> str | None:
    """A byte that `expect` leaves out must be zero. A register that it leaves out may hold anything."""
    if ended is None:
        return "the program trips a check of the spec"
    registers, wanted, got = ended.registers_after or {}, case.memory_after, ended.memory_after or {}
    for name, value in (case.registers_after or {}).items():
        if name not in registers:
            return f"registers: the spec has no {name}"
        if value != registers[name]:
            return f"{name}: expected {value:#x}, got {registers[name]:#x}"
    for at in sorted({*wanted, *got}) if wanted is not None else ():
        assert wanted is not None
        if wanted.get(at, 0) != got.get(at, 0):
            return f"memory at {at:#x}: expected {wanted.get(at, 0):#x}, got {got.get(at, 0):#x}"
    return None


def _checks(stepper: Stepper, case: ProgramCase) -> Iterator[str]:
    """ASL assertions of all that has changed, or if a result is left out, of the registers that are not."""
    variables, before = stepper.runner.globals, start(stepper, case)
    end, paths = stepper.starting(before).run(case.program), state.register_paths(stepper)
    assert end is not None
    shown = [profile.LAST_FAULT, *(paths[name] for name in case.registers_after or () if name in paths)]
    read = {
        path: variables.read(end, path)
        for path in shown[: 1 if case.is_whole else None]
        if variables.has(path)
    }
    return variables.assertions(read | (variables.changes(before, end) if case.is_whole else {}))


def point(stepper: Stepper, case: ProgramCase) -> points.Point:
    operations = stepper.runner.operations
    operation = operations.by_name[case.op][0]
    unit = points.unit_at(operations.original, operation.file, operation.line)
    loaded = stepper.runner.globals.assignments(state.by_path(case.memory))
    return points.framed(
        case.id,
        unit or f"asl/{operation.area}/{case.id}.asl",
        f"{case.op} completes in a program from the reset, with the result that the case {case.id} records",
        points.AS_RECORDED,
        [f"{profile.RESET}();", *loaded, *running.statements(case.program)],
        list(_checks(stepper, case)),
    )
