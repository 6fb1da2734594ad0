"""The geometry of the layouts."""

from functools import cache

from concrete.pto.vocabulary import DataType, Layout
from symbolic.pto.interface import PAYLOAD_WORDS, Record
from symbolic.pto.model.datatypes import element_bits, is_four_bit
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Int

CUBE_LAYOUTS = (Layout.CUBE_M16, Layout.CUBE_M32, Layout.CUBE_N8)
CELL_BYTES, LARGEST_CAPACITY, FRACTAL_ROWS = 128, 65536, 16


@cache
def is_cube(layout: Int) -> Bool:
    return ops.among(layout, CUBE_LAYOUTS)


def is_power_of_two(number: Int) -> Bool:
    return ops.among(number, [1 << exponent for exponent in range(16)])


def capacity_is_legal(capacity: Int) -> Bool:
    return ops.and_(ops.between(CELL_BYTES, capacity, LARGEST_CAPACITY), ops.eq(capacity % CELL_BYTES, 0))


def fractal_columns(dtype: Int) -> Int:
    return 256 // element_bits(dtype)


def is_linear(tile: Record) -> Bool:
    """TileGenericIndexingPermitted: by rows, by columns, or in whole fractals."""
    whole_fractals = ops.and_(
        ops.among(tile.layout, (Layout.ZN, Layout.NZ)),
        ops.eq(tile.rows % FRACTAL_ROWS, 0),
        ops.eq(tile.columns % fractal_columns(tile.data_type), 0),
    )
    return ops.or_(ops.among(tile.layout, (Layout.RowMajor, Layout.ColumnMajor)), whole_fractals)


def position(tile: Record, row: Int, column: Int) -> Int:
    """Where an element comes in a linear layout."""
    tall, wide = FRACTAL_ROWS, fractal_columns(tile.data_type)
    zn = (
        (row // tall * (tile.columns // wide) + column // wide) * (tall * wide)
        + column % wide * tall
        + row % tall
    )
    nz = (
        (column // wide * (tile.rows // tall) + row // tall) * (tall * wide)
        + row % tall * wide
        + column % wide
    )
    by_columns = ops.ite(
        ops.eq(tile.layout, Layout.ColumnMajor),
        column * tile.rows + row,
        ops.ite(ops.eq(tile.layout, Layout.ZN), zn, nz),
    )
    return ops.ite(ops.eq(tile.layout, Layout.RowMajor), row * tile.columns + column, by_columns)


def is_packed(tile: Record) -> Bool:
    """Whether several elements share a payload word."""
    dense = ops.or_(is_four_bit(tile.data_type), tile.rows * tile.columns > PAYLOAD_WORDS)
    return ops.and_(ops.not_(is_cube(tile.layout)), dense)


@cache
def cube_supports(dtype: Int) -> Bool:
    return ops.and_(ops.not_(ops.eq(dtype, DataType.HiF4X2)), element_bits(dtype) < 64)


@cache
def cell_shape(layout: Int, dtype: Int) -> tuple[Int, Int]:
    """The rows and columns of a 128-byte CUBE cell."""
    width = element_bits(dtype)
    narrow, tall = ops.eq(layout, Layout.CUBE_N8), ops.eq(layout, Layout.CUBE_M32)
    rows = ops.ite(narrow, 128 // width, ops.ite(tall, 32, 16))
    columns = ops.ite(narrow, 8, ops.ite(tall, ops.maximum(32 // width, 1), 64 // width))
    return rows, columns


def cube_shape(tile: Record) -> tuple[Int, Int]:
    """The physical rows and columns: the valid region, rounded up to whole cells."""
    cell_rows, cell_columns = cell_shape(tile.layout, tile.data_type)
    rows = ops.ite(ops.eq(tile.layout, Layout.CUBE_N8), _round_up(tile.valid_rows, cell_rows), cell_rows)
    return rows, _round_up(tile.valid_columns, cell_columns)


def _round_up(extent: Int, unit: Int) -> Int:
    return ((extent - 1) // unit + 1) * unit


def row_bytes(layout: Int) -> Int:
    """The bytes of one row in one cell."""
    return ops.ite(ops.eq(layout, Layout.CUBE_M32), 4, 8)


def valid_bytes(tile: Record) -> Int:
    return (tile.valid_columns * element_bits(tile.data_type) + 7) // 8


def valid_words(tile: Record) -> Int:
    return (valid_bytes(tile) + 3) // 4
