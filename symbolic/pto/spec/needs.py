"""What every spec must declare for the binding to build a state and read it back."""

from collections.abc import Iterator

from concrete.errors import InputError
from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.pto import profile
from symbolic.pto.interface import CONTENTS, DESCRIPTOR

_FUNCTIONS = (
    profile.RESET,
    profile.ALLOCATOR,
    profile.WRITERS[False],
    profile.READER[False],
    profile.TESTER[False],
)
# Each global, with the fields that it or its elements have.
_GLOBALS: dict[str, tuple[str, ...]] = {
    profile.TILES: tuple(
        f for f in (*DESCRIPTOR, *CONTENTS) if f not in ("predicate", "packed_defined_elements")
    ),
    profile.MEMORY: (),
    profile.RING: (),
    profile.AGENT: (),
    profile.LAST_FAULT: (),
    profile.FAULT_ADDRESS: (),
    profile.RESERVED: (),
    profile.RESERVATION: (),
    profile.ORDERING: ("acquire", "release"),
    profile.ATTRIBUTES: ("pad_value",),
    profile.HAS_ATTRIBUTES: (),
    profile.CAPTURE: (),
    profile.EVENT_COUNT: (),
    profile.EVENTS: profile.EVENT_FIELDS,
}


def check_needs(executor: Executor) -> None:
    if missing := list(_missing(executor)):
        raise InputError(f"the spec lacks {', '.join(missing)}; examples/spec shows all that one needs")


def _missing(executor: Executor) -> Iterator[str]:
    declared = executor.spec.declarations
    yield from (f"the function `{name}`" for name in _FUNCTIONS if name not in declared)
    for name, fields in _GLOBALS.items():
        if name not in declared:
            yield f"the global `{name}`"
            continue
        of = executor.global_type(name)
        of = of.element if isinstance(of, types.ArrayOf) else of
        held = of.fields if isinstance(of, types.Record) else {}
        if name == profile.TILES and profile.PREDICATE_ALLOCATOR in declared:
            fields = (*fields, "storage_kind")
        yield from (f"the field `{field}` of `{name}`" for field in fields if field not in held)
