"""The concrete model behind the interface that properties use, so that solver answers replay on it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from concrete.pto import checks, machine, memory, ops, shapes
from concrete.pto.case import TileCase
from concrete.pto.ops.descriptors import descriptor_legal
from concrete.pto.tile import Tile
from concrete.pto.vocabulary import DataType, Layout, Outcome, Pad
from symbolic.pto.interface import NO_ACCESSES, UNALLOCATED, Arguments, HandWritten, Record, traced
from symbolic.running.choices import Recorded
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms.dag import Bits, Value
from symbolic.terms.values import Array
from tileproof.cases.execution import filled_with

_ENUMS = {"pad_value": Pad, "data_type": DataType}


@contextmanager
def _checked(run: Run) -> Iterator[None]:
    try:
        yield
    except checks.SpecError as error:
        run.check(False, Site(error.function), error.reason)


def _plain(value: Value) -> Value:
    return tuple(map(_plain, value)) if isinstance(value, tuple) else getattr(value, "value", value)


def _operands(args: Arguments) -> dict[str, Value]:
    return {name: _ENUMS[name](value) if name in _ENUMS else _plain(value) for name, value in args.items()}


def _flags(like: Bits, positions: Collection[int]) -> Bits:
    packed = bytearray(like.width // 8)
    for position in positions:
        packed[position // 8] |= 1 << position % 8
    return Bits(like.width, int.from_bytes(packed, "little"))


def _tile(tile: Tile) -> Record:
    return UNALLOCATED.having(
        **{name: getattr(tile, name) for name in ("allocated", "predicate", "layout", "contents_defined")},
        **dict(zip(("rows", "columns", "valid_rows", "valid_columns"), tile.shape, strict=True)),
        data_type=tile.dtype,
        capacity_bytes=tile.capacity,
        defined_valid_elements=tile.defined_count,
        defined_elements=_flags(UNALLOCATED.defined_elements, tile.defined),
        packed_defined_elements=_flags(UNALLOCATED.packed_defined_elements, tile.packed_defined),
        payload=filled_with(UNALLOCATED.payload, tile.payload),
    )


def _trace(accesses: Sequence[machine.Access]) -> Record:
    trace = NO_ACCESSES
    for each in accesses:
        trace = traced(
            trace, Record(each._asdict(), address=Bits(64, each.address), value=Bits(64, each.value))
        )
    return trace


class ConcreteModel(HandWritten):
    """Setting up changes a state in place, which keeps it linear; an op works on a copy."""

    def has(self, op: str) -> bool:
        return op in ops.REGISTRY or op == "STORAGE"

    def fingerprint(self, op: str) -> str:
        return "concrete"

    def start(self, ambient: Record, others: Mapping[str, int]) -> machine.State:
        state = machine.State(
            pad=Pad(ambient.pad),
            reservation=ambient.reservation.value if ambient.reserved else None,
            **{name: ambient[name] for name in ("ring", "capture", "agent", "acquire", "release")},
        )
        for address in ambient.memory.assigned():
            state.memory[address] = ambient.memory.get(address).value
        return state

    def allocate(
        self, run: Run, state: machine.State, number: int, wanted: Record, cube: bool
    ) -> machine.State:
        valid, dtype, layout = (
            (wanted["valid_rows"], wanted["valid_columns"]),
            wanted.data_type,
            wanted.layout,
        )
        case = TileCase(wanted["capacity_bytes"], valid, DataType(dtype), Layout(layout), wanted["predicate"])
        with _checked(run):
            machine.allocate(state, number, replace(case, rows=wanted["rows"], columns=wanted["columns"]))
        return state

    def with_fields(self, state: machine.State, number: int, fields: Mapping[str, Value]) -> machine.State:
        """Only the payload can be set."""
        payload = fields["payload"]
        state.tiles[number].payload = {index: payload.get(index).value for index in payload.assigned()}
        return state

    def write(
        self, run: Run, state: machine.State, number: int, row: int, column: int, value: Bits
    ) -> machine.State:
        tile = state.tile(number)
        with _checked(run):
            tile.write(row, column, value.value & 1 if tile.predicate else value.value)
        return state

    def element(
        self, run: Run, state: machine.State, number: int, row: int, column: int
    ) -> tuple[Bits, bool]:
        value, defined = 0, False
        with _checked(run):
            value, defined = state.tile(number).element(row, column)
        return Bits(64, value), defined

    def index(self, run: Run, state: machine.State, number: int, row: int, column: int) -> int:
        with _checked(run):
            return state.tile(number).index(row, column)
        return 0

    def usable(self, run: Run, state: machine.State, number: int) -> bool:
        tile = state.tile(number)
        return tile.layout in shapes.CUBE_LAYOUTS or descriptor_legal(tile)

    def capture(self, run: Run, state: machine.State, access: Record) -> machine.State:
        with _checked(run):
            memory.record(state, machine.Access(**_operands(access)))
        return state

    def legal(self, run: Run, state: machine.State, op: str, args: Arguments) -> bool:
        with _checked(run):
            return ops.legal(state, op, _operands(args))
        return False

    def execute(
        self, run: Run, state: machine.State, op: str, args: Arguments, bypass: bool
    ) -> machine.State:
        assert isinstance(run.choices, Recorded)
        step = ops.step(state, op, _operands(args), frozenset(run.choices.true_at), bypass_legality=True)
        if step.state.tile_written:
            run.mark()
        if step.outcome == Outcome.spec_error:
            raise SpecError(Site(step.function or op))
        return step.state

    def view(self, state: machine.State) -> Record:
        tiles = Array(64, UNALLOCATED)
        for number, tile in state.tiles.items():
            tiles = tiles.put(number, _tile(tile))
        return Record(
            {
                name: getattr(state, name)
                for name in ("pad", "ring", "capture", "agent", "acquire", "release", "fault")
            },
            tiles=tiles,
            memory=filled_with(Array(len(state.memory), Bits(8, 0)), dict(enumerate(state.memory))),
            reserved=state.reservation is not None,
            fault_address=Bits(64, state.fault_address),
            trace=_trace(state.accesses),
            captured=_trace(state.events),
            reservation=Bits(64, state.reservation or 0),
        )
