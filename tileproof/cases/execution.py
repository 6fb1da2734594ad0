"""Run a case on any model, with constants."""

from collections.abc import Mapping
from typing import TypeVar

from concrete.errors import InputError
from concrete.pto import results
from concrete.pto.ambient import ambient_of, split
from concrete.pto.case import Case, TileCase
from concrete.pto.machine import Access
from concrete.pto.vocabulary import OPS, DataType, Fault, Layout, Operand, Outcome
from symbolic.claims.free_inputs import Picks
from symbolic.pto.interface import MEMORY_BYTES, Model, Record, State
from symbolic.pto.model import shapes
from symbolic.pto.transition import Transition
from symbolic.running.choices import Recorded
from symbolic.running.run import Run, SpecError
from symbolic.terms import bits
from symbolic.terms.dag import Bits, Value, as_constant
from symbolic.terms.values import Array

_T = TypeVar("_T", bound=Transition)


def filled_with(empty: Array, cells: Mapping[int, int]) -> Array:
    for index, value in cells.items():
        empty = empty.put(index, Bits(empty.default.width, value)) if value else empty
    return empty


def descriptor(tile: TileCase) -> Record:
    return Record(
        predicate=tile.predicate,
        data_type=tile.dtype,
        layout=tile.layout,
        capacity_bytes=tile.capacity,
        rows=tile.rows or 0,
        columns=tile.columns or 0,
        valid_rows=tile.valid[0],
        valid_columns=tile.valid[1],
    )


def empty_tile(described: Record) -> TileCase:
    """The reverse of `descriptor`. What allocation works out for itself is left out."""
    return TileCase(
        described["capacity_bytes"],
        (described["valid_rows"], described["valid_columns"]),
        DataType(described["data_type"]),
        Layout(described["layout"]),
        described["predicate"],
        rows=described["rows"] if described["predicate"] else None,
        columns=None if described["layout"] in shapes.CUBE_LAYOUTS else described["columns"],
    )


def load(model: Model, case: Case) -> State:
    """Build the case's state with the model's own allocation and write functions."""
    given, others = ambient_of(case.globals), split(case.globals)[1]
    ambient = Record(
        given._asdict(),
        memory=filled_with(Array(MEMORY_BYTES, bits.zeros(8)), given.memory),
        reserved=given.reservation is not None,
        reservation=Bits(64, given.reservation or 0),
    )
    run, state = Run(), model.start(ambient, others)
    for number, tile in case.tiles.items():
        try:
            if tile.layout not in model.layouts or tile.dtype not in model.data_types:
                raise InputError(
                    f"case {case.id!r}: tiles.{number}: the spec has no such layout or data type"
                )
            state = model.allocate(run, state, number, descriptor(tile), tile.layout in shapes.CUBE_LAYOUTS)
            if tile.stale:
                state = model.with_fields(
                    state,
                    number,
                    {"payload": filled_with(model.view(state).tiles.get(number).payload, tile.stale)},
                )
            for row, column, value in tile.writes():
                state = model.write(run, state, number, row, column, Bits(64, value))
        except SpecError as error:
            cause = f"the spec cannot build this tile: {error.site.function}: {error.reason}"
            raise InputError(f"case {case.id!r}: tiles.{number}: {cause}") from None
    # Once more, for those that allocation sets, such as a tile's location.
    return model.with_globals(state, others) if others else state


def _argument(operand: Operand, value: Value) -> Value:
    if operand is Operand.WORD_PER_PE:
        return tuple(Bits(64, word) for word in value)
    return Bits(64, value) if operand is Operand.WORD else int(value)


def replay(case: Case, model: Model, kind: type[_T]) -> _T:
    if not model.has(case.op):
        raise InputError(f"case {case.id!r}: op: the spec has no {case.op}")
    args = Record({name: _argument(OPS[case.op][name], value) for name, value in case.operands().items()})
    transition = kind(case.op, model, Picks(case.inputs), None)
    transition.spare = {"result": case.inputs.get("result tile", 63)}
    transition.setup = lambda other: load(other, case)
    return transition.perform(load(model, case), args, Recorded(case.choices), case.bypass_legality)


def result_of(case: Case, t: Transition) -> results.Result:
    """Shaped like a case's `expect`."""
    if t.error:
        return results.describe(case, Outcome.spec_error, function=t.error.site.function)
    tile = t.after.tile("destination") if "destination" in t.args else None

    def element(row: int, column: int) -> tuple[int, bool]:
        value, defined = tile.element(row, column) if tile else (bits.zeros(64), False)
        return as_constant(value).value, bool(defined)

    accesses = map(t.after.access, range(t.after.trace.count))
    return results.describe(
        case,
        Outcome(as_constant(t.outcome)),
        fault=Fault(as_constant(t.after.fault)),
        address=as_constant(t.after.fault_address).value,
        element=element,
        shape=(tile["rows"], tile["columns"], tile["valid_rows"], tile["valid_columns"]) if tile else None,
        memory_after=[byte.value for byte in map(t.after.memory.get, range(MEMORY_BYTES))],
        accesses=[
            Access(a.store, a.agent, a.address.value, a.size, a.value.value, a.order) for a in accesses
        ],
    )


def run_case(case: Case, model: Model) -> results.Result:
    return result_of(case, replay(case, model, Transition))
