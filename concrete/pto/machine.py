"""The state that the ops touch, and how a case builds it with the spec's allocation functions."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from concrete.pto import shapes
from concrete.pto.ambient import MEMORY_BYTES, ambient_of
from concrete.pto.case import Case, TileCase
from concrete.pto.checks import SpecError, require
from concrete.pto.tile import Tile
from concrete.pto.vocabulary import Fault, Pad

CORE_CAPACITY = 262144  # what all tiles together may take, after reset

_BAD_CAPACITY = "the capacity must be a multiple of 128, from 128 to 65536"


class Access(NamedTuple):
    store: bool
    agent: int
    address: int
    size: int
    value: int
    order: int  # 0 relaxed, 1 acquire, 2 release, 3 both


@dataclass
class State:
    tiles: dict[int, Tile] = field(default_factory=dict)  # a missing number is an unallocated tile
    memory: bytearray = field(default_factory=lambda: bytearray(MEMORY_BYTES))
    pad: Pad = Pad.Null
    ring: int = 0
    capture: bool = False
    agent: int = 0
    acquire: bool = False
    release: bool = False
    reservation: int | None = None
    events: list[Access] = field(default_factory=list)  # the spec's buffer, filled only under capture
    # The rest belongs to the latest step; each step starts it afresh.
    fault: Fault = Fault.NoFault
    fault_address: int = 0
    accesses: list[Access] = field(default_factory=list)  # filled whether or not capture is on
    tile_written: bool = False
    choices: frozenset[tuple[int, ...]] = frozenset()  # where ARBITRARY is TRUE

    def copy(self) -> "State":
        return replace(
            self,
            tiles={number: tile.copy() for number, tile in self.tiles.items()},
            memory=bytearray(self.memory),
            events=list(self.events),
            accesses=list(self.accesses),
        )

    def tile(self, number: int) -> Tile:
        """_Tiles[[number]], for reading. A handler changes a copy and then calls `assign`."""
        return self.tiles.get(number) or Tile()

    def assign(self, number: int, tile: Tile) -> None:
        self.tiles[number] = tile
        self.tile_written = True


class SetupError(SpecError):
    """The spec cannot allocate or write tile `number` of a case."""

    number: int


def allocate(state: State, number: int, wanted: TileCase) -> Tile:
    """Configure a register. As in the spec, its payload stays; `load` then writes the case's values."""
    old = state.tile(number)
    tile = Tile(
        predicate=wanted.predicate,
        capacity=wanted.capacity,
        valid_rows=wanted.valid[0],
        valid_columns=wanted.valid[1],
        payload=old.payload,
    )
    if wanted.predicate:
        function = "ConfigurePredicateTileForMask"
        tile.rows, tile.columns = _predicate_shape(wanted, function)
    elif wanted.layout in shapes.CUBE_LAYOUTS:
        function = "ConfigureCubeTile"
        tile.rows, tile.columns = _cube_shape(wanted, function)
        tile.packed_defined = old.packed_defined  # the one flag set that this allocation does not clear
    else:
        function = "ConfigureTileForMask"
        tile.rows, tile.columns = _numeric_shape(wanted, function)
    if not wanted.predicate:
        tile.dtype, tile.layout = wanted.dtype, wanted.layout
    in_use = sum(other.capacity for n, other in state.tiles.items() if n != number)
    require(in_use + tile.capacity <= CORE_CAPACITY, function, f"all tiles must fit in {CORE_CAPACITY} bytes")
    state.tiles[number] = tile
    return tile


def _predicate_shape(wanted: TileCase, function: str) -> tuple[int, int]:
    rows, columns = wanted.rows or 0, wanted.columns or 0
    require(shapes.capacity_legal(wanted.capacity), function, _BAD_CAPACITY)
    require(rows > 0 and columns > 0, function, "rows and columns must be at least 1")
    _require_valid_fits(wanted, rows, columns, function)
    limit = min(shapes.MODEL_ELEMENTS, wanted.capacity * 8)
    require(rows * columns <= limit, function, f"it holds at most {limit} bits")
    return rows, columns


def _cube_shape(wanted: TileCase, function: str) -> tuple[int, int]:
    storage = shapes.cube_storage(wanted.capacity, *wanted.valid, wanted.dtype, wanted.layout)
    if storage is None:
        require(shapes.capacity_legal(wanted.capacity), function, _BAD_CAPACITY)
        region = f"{wanted.valid[0]} x {wanted.valid[1]} of {wanted.dtype.name}"
        raise SpecError(function, f"no {wanted.layout.name} tile of {wanted.capacity} bytes holds {region}")
    return storage


def _numeric_shape(wanted: TileCase, function: str) -> tuple[int, int]:
    columns = wanted.columns or 0
    require(shapes.capacity_legal(wanted.capacity), function, _BAD_CAPACITY)
    rows = shapes.derived_rows(wanted.capacity, columns, wanted.dtype)
    require(
        rows > 0, function, "columns must be a power of two that splits the capacity into 1 to 65535 rows"
    )
    _require_valid_fits(wanted, rows, columns, function)
    return rows, columns


def _require_valid_fits(wanted: TileCase, rows: int, columns: int, function: str) -> None:
    fits = wanted.valid[0] <= rows and wanted.valid[1] <= columns
    require(fits, function, f"the valid region must fit the physical {rows} x {columns}")


def load(case: Case) -> State:
    """The state that a case starts from. Raises SetupError for a tile that the spec cannot build."""
    ambient = ambient_of(case.globals)._asdict()
    memory, state = ambient.pop("memory"), State(**ambient)
    for address, byte in memory.items():
        state.memory[address] = byte
    for number, wanted in case.tiles.items():
        try:
            tile = allocate(state, number, wanted)
            tile.payload.update(wanted.stale)
            for row, column, value in wanted.writes():
                tile.write(row, column, value)
        except SpecError as cause:
            error = SetupError(cause.function, cause.reason)
            error.number = number
            raise error from cause
    return state
