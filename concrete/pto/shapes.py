"""Physical shapes, and where a row and column land in storage (the spec's shape/ folder)."""

from concrete.pto.checks import require
from concrete.pto.datatypes import BITS
from concrete.pto.vocabulary import DataType, Layout

MODEL_ELEMENTS = 32768  # words in a payload
CELL_BYTES = 128
MAX_CAPACITY = 65536
CUBE_LAYOUTS = frozenset({Layout.CUBE_M16, Layout.CUBE_M32, Layout.CUBE_N8})


def is_power_of_two(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


def capacity_legal(capacity: int) -> bool:
    """TileCapacityIsLegal."""
    return CELL_BYTES <= capacity <= MAX_CAPACITY and capacity % CELL_BYTES == 0


def element_capacity(capacity: int, dtype: DataType) -> int:
    """TileLogicalElementCapacity."""
    return capacity * 8 // BITS[dtype]


def derived_rows(capacity: int, columns: int, dtype: DataType) -> int:
    """DerivedTileRows: 0 when no number of rows fills the capacity."""
    if not is_power_of_two(columns):
        return 0
    rows, rest = divmod(capacity * 8, columns * BITS[dtype])
    return rows if rest == 0 and rows <= 65535 else 0


def fractal_columns(dtype: DataType) -> int:
    """TileFractalInnerElements."""
    return 256 // BITS[dtype]


def linear_position(layout: Layout, dtype: DataType, rows: int, columns: int, row: int, column: int) -> int:
    """The arithmetic that TileLinearIndex and TilePackedLinearIndex share. Their assertions differ."""
    if layout == Layout.RowMajor:
        return row * columns + column
    if layout == Layout.ColumnMajor:
        return column * rows + row
    inner = fractal_columns(dtype)
    block_row, inner_row = divmod(row, 16)
    block_column, inner_column = divmod(column, inner)
    if layout == Layout.ZN:
        return (block_row * (columns // inner) + block_column) * 16 * inner + inner_column * 16 + inner_row
    return (block_column * (rows // 16) + block_row) * 16 * inner + inner_row * inner + inner_column


def cell_shape(layout: Layout, dtype: DataType) -> tuple[int, int]:
    """TileCubeCellRows and TileCubeCellColumns: a cell always holds 128 bytes."""
    elements = CELL_BYTES * 8 // BITS[dtype]
    if layout == Layout.CUBE_N8:
        return elements // 8, 8
    rows = 16 if layout == Layout.CUBE_M16 else 32
    return rows, elements // rows


def cube_storage(
    capacity: int, valid_rows: int, valid_columns: int, dtype: DataType, layout: Layout
) -> tuple[int, int] | None:
    """A CUBE tile's physical rows and columns, or None where TileCubeDescriptorShapeLegal is FALSE."""
    if dtype == DataType.HiF4X2 or BITS[dtype] == 64:
        return None
    if not capacity_legal(capacity) or valid_rows == 0 or valid_columns == 0:
        return None
    cell_rows, cell_columns = cell_shape(layout, dtype)
    rows = -(-valid_rows // cell_rows) * cell_rows
    columns = -(-valid_columns // cell_columns) * cell_columns
    too_tall = layout != Layout.CUBE_N8 and valid_rows > cell_rows
    # For the M layouts the spec counts cells by columns alone, so this trips even on a tile that is too tall.
    elements = (cell_rows if too_tall else rows) * columns
    if elements > MODEL_ELEMENTS:
        return None
    # The guard above admits twice as many elements as the annotation after it.
    require(elements <= 16384, "TileCubeStorageElements", "a CUBE tile holds at most 16384 elements")
    if too_tall or elements > element_capacity(capacity, dtype):
        return None
    return rows, columns


def cube_position(layout: Layout, dtype: DataType, rows: int, row: int, column: int) -> int:
    """The arithmetic of TileCubePayloadIndex and TileCubeCellElementIndex."""
    cell_rows, cell_columns = cell_shape(layout, dtype)
    cell, inner_column = divmod(column, cell_columns)
    if layout == Layout.CUBE_N8:
        cell = cell * (rows // cell_rows) + row // cell_rows
        local = inner_column * cell_rows + row % cell_rows
    else:
        if layout == Layout.CUBE_M16 and BITS[dtype] == 4 and 4 <= inner_column < 12:
            inner_column += 4 if inner_column < 8 else -4
        local = row * cell_columns + inner_column
    return cell * cell_rows * cell_columns + local
