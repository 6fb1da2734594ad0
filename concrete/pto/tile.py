"""One tile register (the spec's TileInfo) and its accessors. Docstrings name the ASL counterparts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from concrete.pto import shapes
from concrete.pto.checks import require
from concrete.pto.datatypes import BITS, FOUR_BIT, bits_of, pad_word, with_bits
from concrete.pto.shapes import CUBE_LAYOUTS, MODEL_ELEMENTS
from concrete.pto.vocabulary import DataType, Layout, Pad

_OUTSIDE = "the element lies outside the tile"
_NO_INDEX = "this layout and shape have no storage index"


@dataclass
class Tile:
    """The defaults are those of an unallocated register."""

    predicate: bool = False
    capacity: int = 0
    rows: int = 0
    columns: int = 0
    valid_rows: int = 0
    valid_columns: int = 0
    dtype: DataType = DataType.U8
    layout: Layout = Layout.RowMajor
    contents_defined: bool = False
    defined_count: int = 0
    payload: dict[int, int] = field(default_factory=dict)  # 64-bit words; a missing one is zero
    defined: set[int] = field(default_factory=set)
    packed_defined: set[int] = field(default_factory=set)

    def copy(self) -> "Tile":
        return replace(
            self,
            payload=dict(self.payload),
            defined=set(self.defined),
            packed_defined=set(self.packed_defined),
        )

    # The descriptor.

    @property
    def allocated(self) -> bool:
        return self.capacity > 0

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.rows, self.columns, self.valid_rows, self.valid_columns

    @property
    def valid(self) -> tuple[int, int]:
        return self.valid_rows, self.valid_columns

    @property
    def packed(self) -> bool:
        """TileUsesPackedCarrierRepresentation: several elements share a payload word."""
        return self.layout not in CUBE_LAYOUTS and (
            self.dtype in FOUR_BIT or self.rows * self.columns > MODEL_ELEMENTS
        )

    @property
    def generic_indexing(self) -> bool:
        """TileGenericIndexingPermitted."""
        if self.layout in (Layout.ZN, Layout.NZ):
            return self.rows % 16 == 0 and self.columns % shapes.fractal_columns(self.dtype) == 0
        return self.layout in (Layout.RowMajor, Layout.ColumnMajor)

    def valid_region(self) -> Iterator[tuple[int, int]]:
        return product(range(self.valid_rows), range(self.valid_columns))

    def physical_region(self) -> Iterator[tuple[int, int]]:
        return product(range(self.rows), range(self.columns))

    def is_valid(self, row: int, column: int) -> bool:
        return row < self.valid_rows and column < self.valid_columns

    # Storage indices.

    def linear_index(self, row: int, column: int) -> int:
        """TileLinearIndex. It ignores packing, and gathers and scatters call it on packed tiles too."""
        self._require_inside(row, column, "TileLinearIndex")
        require(self.generic_indexing, "TileLinearIndex", _NO_INDEX)
        index = shapes.linear_position(self.layout, self.dtype, self.rows, self.columns, row, column)
        require(index < MODEL_ELEMENTS, "TileLinearIndex")
        return index

    def logical_index(self, row: int, column: int) -> int:
        """TileLogicalLinearIndex. It treats a predicate tile as a RowMajor tile of U8."""
        if self.layout in CUBE_LAYOUTS:
            self._require_inside(row, column, "TileCubePayloadIndex")
            return shapes.cube_position(self.layout, self.dtype, self.rows, row, column)
        if not self.packed:
            return self.linear_index(row, column)
        self._require_inside(row, column, "TilePackedLinearIndex")
        require(self.layout != Layout.ImplementationDefined, "TilePackedLinearIndex", _NO_INDEX)
        index = shapes.linear_position(self.layout, self.dtype, self.rows, self.columns, row, column)
        limit = shapes.element_capacity(self.capacity, self.dtype)
        require(index < limit, "TilePackedLinearIndex", _NO_INDEX)
        return index

    def predicate_index(self, row: int, column: int) -> int:
        """TilePredicateLogicalIndex."""
        self._require_inside(row, column, "TilePredicateLogicalIndex")
        index = row * self.columns + column
        require(index <= 16383, "TilePredicateLogicalIndex", "only the first 16384 bits have an index")
        return index

    def _require_inside(self, row: int, column: int, function: str) -> None:
        require(0 <= row < self.rows and 0 <= column < self.columns, function, _OUTSIDE)

    # Numeric access, which the handlers apply to predicate tiles as well.

    def word(self, index: int) -> int:
        """payload[[index]]"""
        return self.payload.get(index, 0)

    def get(self, index: int) -> int:
        """TileReadLogicalElement."""
        if not self.packed:
            return self.word(index)
        width = BITS[self.dtype]
        carrier, lane = divmod(index, 64 // width)
        return bits_of(self.word(carrier), lane * width, width)

    def is_defined(self, index: int) -> bool:
        """TileLogicalElementDefined."""
        return index in (self.packed_defined if self.packed else self.defined)

    def put(self, index: int, value: int, defined: bool = True) -> None:
        """TileInfoWithLogicalElementAndDefined. Unless it is packed, an element keeps all 64 bits."""
        if self.packed:
            width = BITS[self.dtype]
            carrier, lane = divmod(index, 64 // width)
            self.payload[carrier] = with_bits(self.word(carrier), lane * width, width, value)
            flags = self.packed_defined
        else:
            self.payload[index] = value
            flags = self.defined
        if defined:
            flags.add(index)
        else:
            flags.discard(index)

    def get_at(self, row: int, column: int) -> int:
        return self.get(self.logical_index(row, column))

    def put_at(self, row: int, column: int, value: int) -> None:
        self.put(self.logical_index(row, column), value)

    def define(self, region: Iterator[tuple[int, int]]) -> None:
        """TileWithValidRegionDefined or MarkTilePhysicalRegionDefined, by the region given."""
        flags = self.packed_defined if self.packed else self.defined
        flags.update(self.logical_index(row, column) for row, column in region)
        self.defined_count = self.valid_rows * self.valid_columns
        self.contents_defined = True

    def apply_padding(self, pad: Pad) -> None:
        """TileWithPadding."""
        word = pad_word(pad, self.dtype)
        for row, column in self.physical_region():
            if not self.is_valid(row, column):
                self.put(self.logical_index(row, column), word, defined=pad != Pad.Null)

    # Access by the tile's own kind, for setting a tile up and for looking at it.

    def index(self, row: int, column: int) -> int:
        return self.predicate_index(row, column) if self.predicate else self.logical_index(row, column)

    def element(self, row: int, column: int) -> tuple[int, bool]:
        """The stored value, and whether it is defined."""
        index = self.index(row, column)
        if self.predicate:
            return bits_of(self.word(index // 8), index % 8, 1), index in self.defined
        return self.get(index), self.is_defined(index)

    def write(self, row: int, column: int, value: int) -> None:
        """WriteTileElement, or WriteTilePredicateBit with `value != 0`."""
        if self.predicate:
            require(self.is_valid(row, column), "WriteTilePredicateBit", "the bit is not in the valid region")
        index = self.index(row, column)
        if self.is_valid(row, column) and not self.is_defined(index):
            self.defined_count += 1
        if self.predicate:
            self.payload[index // 8] = with_bits(self.word(index // 8), index % 8, 1, value != 0)
            self.defined.add(index)
        else:
            self.put(index, value)
        self.contents_defined = self.defined_count == self.valid_rows * self.valid_columns
