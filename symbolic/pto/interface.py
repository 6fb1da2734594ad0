"""What the properties ask of a PTO model, and the form in which every model shows its state."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol

from concrete.pto.vocabulary import DataType, Fault, Layout, Pad
from symbolic.pto.model.datatypes import low_bits
from symbolic.running.run import Run
from symbolic.solving.solver import Solver
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bool, Int, Value, Word
from symbolic.terms.tables import one_of
from symbolic.terms.values import Array

MEMORY_BYTES, PAYLOAD_WORDS, PACKED_ELEMENTS, PES, EVENT_BUFFER = 4096, 32768, 524288, 4, 16
TILES = 64
PREDICATE_INDICES = 16384  # the elements of a predicate tile that have an index
_MOST_ACCESSES = 1 << 18

State = Any
Arguments = Mapping[str, Value]


class Record(dict[str, Value]):
    """A record whose fields read as attributes. Tiles use the spec's field names."""

    predicate: Bool
    capacity_bytes: Int
    rows: Int
    columns: Int
    valid_rows: Int
    valid_columns: Int
    base_address: Word
    base_addresses: Sequence[Word]

    def __getattr__(self, name: str) -> Value:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no {name!r} among {', '.join(self)}") from None

    def copy(self) -> Record:
        return Record(self)

    def having(self, **fields: Value) -> Record:
        return Record(self, **fields)


DESCRIPTOR = (
    "allocated",
    "predicate",
    "data_type",
    "layout",
    "capacity_bytes",
    "rows",
    "columns",
    "valid_rows",
    "valid_columns",
)
UNALLOCATED = Record(
    allocated=False,
    predicate=False,
    data_type=DataType.U64,
    layout=Layout.RowMajor,
    capacity_bytes=0,
    rows=0,
    columns=0,
    valid_rows=0,
    valid_columns=0,
    contents_defined=False,
    defined_valid_elements=0,
    defined_elements=bits.zeros(PAYLOAD_WORDS),
    packed_defined_elements=bits.zeros(PACKED_ELEMENTS),
    payload=Array(PAYLOAD_WORDS, bits.zeros(64)),
)
CONTENTS = tuple(name for name in UNALLOCATED if name not in DESCRIPTOR)

# Every load and store that an op reports, in order, whether or not the spec's buffer captures it.
# An entry is one bit-vector, so that a read looks for one writer.
_ENTRY = {"value": 64, "address": 64, "size": 4, "agent": 2, "order": 2, "store": 1}
NO_ACCESSES = Record(count=0, entries=Array(_MOST_ACCESSES, bits.zeros(sum(_ENTRY.values()))))
# What one op leaves behind and the next starts without.
FRESH = Record(trace=NO_ACCESSES, fault=Fault.NoFault, fault_address=bits.zeros(64))
# The ambient of a case that sets nothing.
AT_REST = Record(
    dict.fromkeys(("capture", "acquire", "release", "reserved"), False),
    memory=Array(MEMORY_BYTES, bits.zeros(8)),
    pad=Pad.Null,
    ring=0,
    agent=0,
    reservation=bits.zeros(64),
)


def traced(trace: Record, access: Record) -> Record:
    """`access` has the words `value` and `address`, the flag `store`, and integers for the rest."""
    entry: Word = bits.zeros(0)
    for name, width in _ENTRY.items():
        field = access[name]
        field = field if width == 64 else bits.from_bool(field) if width == 1 else bits.of_int(field, width)
        entry = bits.concat(field, entry)
    return Record(count=trace.count + 1, entries=values.put(trace.entries, trace.count, entry))


def access_at(trace: Record, position: Int) -> Record:
    entry, access, offset = values.get(trace.entries, position), Record(), 0
    for name, width in _ENTRY.items():
        field = bits.extract(entry, offset, width)
        access[name] = field if width == 64 else bits.bit(field, 0) if width == 1 else bits.uint(field)
        offset += width
    return access


def any_accesses(
    boolean: Callable[[str], Bool], integer: Callable[[str, int, int], Int], word: Callable[[str, int], Word]
) -> list[Record]:
    """As many loads and stores as the spec's buffer holds, made of the given picks."""
    accesses = []
    for n in range(EVENT_BUFFER):
        size = one_of(integer(f"log_size{n}", 0, 3), [1, 2, 4, 8])
        accesses.append(
            Record(
                store=boolean(f"store{n}"),
                agent=integer(f"agent{n}", 0, PES - 1),
                address=word(f"address{n}", 64),
                size=size,
                value=low_bits(word(f"value{n}", 64), 8 * size),
                order=integer(f"order{n}", 0, 3),
            )
        )
    return accesses


def all_collide(accesses: Sequence[Record]) -> Bool:
    """Whether all are stores to one location."""
    first, fields = accesses[0], ("store", "address", "size")
    return ops.and_(first.store, *(ops.eq(other[name], first[name]) for other in accesses for name in fields))


class Model(Protocol):
    """A state is the model's own; `view` shows it as a Record.

    A view has the fields of FRESH, `tiles` by number, and those of an ambient: `memory`, `pad`, `ring`,
    `capture`, `agent`, `acquire`, `release`, `reserved` and `reservation`. A spec adds its other globals,
    by name, in `trap`, `events` and `other`.
    """

    def __hash__(self) -> int: ...

    @property
    def data_types(self) -> Collection[DataType]: ...

    @property
    def layouts(self) -> Collection[Layout]: ...

    @property
    def masks(self) -> bool:
        """Whether it has predicate tiles."""

    @property
    def keeps_summaries(self) -> bool:
        """Whether `contents_defined` and the count of defined elements are known to agree with the flags."""

    def bounds(self, op_names: Sequence[str], solver: Solver) -> Iterable[str]:
        """The inputs of these ops that this model has and a proof leaves out, in words."""

    def numberings(self, op_names: Sequence[str], operands: int) -> Sequence[tuple[int, ...]]:
        """Tiles to try for the operands besides the first few. None if all tile numbers behave alike."""

    def has(self, op: str) -> bool: ...

    def fingerprint(self, op: str) -> str: ...

    def start(self, ambient: Record, others: Mapping[str, int]) -> State:
        """The state after reset, with this ambient and with these other globals, given by path."""

    def with_globals(self, state: State, others: Mapping[str, int]) -> State: ...

    def any_start(self, ambient: Record) -> State:
        """`start`, with any value for each setting that allocation reads, such as the core's capacity."""

    def choices(self, family: str, prefix: str) -> Record:
        """Any values for what allocation takes besides a descriptor, such as a location."""

    def loosen_tile(self, state: State, number: int, family: str) -> State:
        """Make free the fields of a new tile that allocation does not work out from its arguments."""

    def loosen_unallocated(self, state: State, number: int, prefix: str) -> State:
        """Make free the fields in which a released tile may differ from one after the reset."""

    def loosen(self, run: Run, state: State, op_names: Sequence[str], operands: Collection[int]) -> State:
        """Make free what else the ops touch: the other globals, and the tiles that are no operands."""

    def allocate(self, run: Run, state: State, number: int, wanted: Record, cube: bool) -> State:
        """`wanted` is a descriptor whose `predicate` is constant, and perhaps some `choices`.

        A refusal is a failure of the run.
        """

    def with_fields(self, state: State, number: int, fields: Mapping[str, Value]) -> State: ...

    def write(self, run: Run, state: State, number: int, row: Int, column: Int, value: Word) -> State: ...

    def element(self, run: Run, state: State, number: int, row: Int, column: Int) -> tuple[Word, Bool]:
        """The stored value, and whether it is defined."""

    def index(self, run: Run, state: State, number: int, row: Int, column: Int) -> Int: ...

    def usable(self, run: Run, state: State, number: int) -> Bool:
        """Whether the tile passes the descriptor check that ops make of its kind."""

    def capture(self, run: Run, state: State, access: Record) -> State:
        """Record one event in the spec's own buffer."""

    def legal(self, run: Run, state: State, op: str, args: Arguments) -> Bool: ...

    def execute(self, run: Run, state: State, op: str, args: Arguments, bypass: bool) -> State:
        """Run the handler. With `bypass` its own legality check passes. `run.mark` notes each tile write."""

    def view(self, state: State) -> Record: ...


class HandWritten:
    """What the two hand-written models share: the whole vocabulary, and no state or input beyond it."""

    data_types: Collection[DataType] = tuple(DataType)
    layouts: Collection[Layout] = tuple(Layout)
    masks = True
    keeps_summaries = True  # `placement` proves it of each op that writes a tile

    def bounds(self, op_names: Sequence[str], solver: Solver) -> Iterable[str]:
        return ()

    def numberings(self, op_names: Sequence[str], operands: int) -> Sequence[tuple[int, ...]]:
        return ()

    def start(self, ambient: Record, others: Mapping[str, int]) -> State:
        raise NotImplementedError

    def any_start(self, ambient: Record) -> State:
        return self.start(ambient, {})

    def choices(self, family: str, prefix: str) -> Record:
        return Record()

    def with_globals(self, state: State, others: Mapping[str, int]) -> State:
        return state

    def loosen_tile(self, state: State, number: int, family: str) -> State:
        return state

    def loosen_unallocated(self, state: State, number: int, prefix: str) -> State:
        return state

    def loosen(self, run: Run, state: State, op_names: Sequence[str], operands: Collection[int]) -> State:
        return state
