"""A tile's rows seen as bytes and 32-bit words, the way the cell ops see them."""

from concrete.pto.checks import require
from concrete.pto.datatypes import BITS, BYTES, FOUR_BIT, bits_of, with_bits
from concrete.pto.tile import Tile
from concrete.pto.vocabulary import Layout


def row_bytes(tile: Tile) -> int:
    """TileCellRearrangementRowBytes: the bytes in one row of one cell."""
    return 4 if tile.layout == Layout.CUBE_M32 else 8


def valid_bytes(tile: Tile) -> int:
    """TileCellRearrangementValidBytes."""
    return (tile.valid_columns * BITS[tile.dtype] + 7) // 8


def words_per_row(tile: Tile) -> int:
    """TileCellRearrangementWordsPerRow."""
    return (valid_bytes(tile) + 3) // 4


def _byte_column(tile: Tile, byte_index: int) -> int:
    column = byte_index * 8 // BITS[tile.dtype]
    require(column <= 65535, "CellByteColumn")
    return column


def _has_high_nibble(tile: Tile, column: int) -> bool:
    return tile.dtype in FOUR_BIT and column + 1 < tile.valid_columns


def _element_defined(tile: Tile, row: int, column: int) -> bool:
    return tile.is_defined(tile.logical_index(row, column))


def region_defined(tile: Tile) -> bool:
    """CellRegionDefined."""
    return all(_element_defined(tile, row, column) for row, column in tile.valid_region())


def byte_defined(tile: Tile, row: int, byte_index: int) -> bool:
    """CellByteDefined."""
    column = _byte_column(tile, byte_index)
    return (
        column < tile.valid_columns
        and _element_defined(tile, row, column)
        and (not _has_high_nibble(tile, column) or _element_defined(tile, row, column + 1))
    )


def read_byte(tile: Tile, row: int, byte_index: int) -> int:
    """TileReadCellByte."""
    column = _byte_column(tile, byte_index)
    low = tile.get_at(row, column)
    if tile.dtype not in FOUR_BIT:
        return bits_of(low, byte_index % BYTES[tile.dtype] * 8, 8)
    high = tile.get_at(row, column + 1) if _has_high_nibble(tile, column) else 0
    return (high & 0xF) << 4 | low & 0xF


def write_byte(tile: Tile, row: int, byte_index: int, value: int) -> None:
    """TileInfoWithCellByte. The other bits of the payload word survive, those above the element too."""

    def update(column: int, low: int, width: int, part: int) -> None:
        element = tile.logical_index(row, column)
        tile.put(element, with_bits(tile.get(element), low, width, part))

    if tile.dtype in FOUR_BIT:
        update(byte_index * 2, 0, 4, value)
        if _has_high_nibble(tile, byte_index * 2):
            update(byte_index * 2 + 1, 0, 4, value >> 4)
    else:
        column, byte_in_element = divmod(byte_index, BYTES[tile.dtype])
        update(column, byte_in_element * 8, 8, value)


def _bytes_of_word(tile: Tile, word_index: int) -> range:
    return range(word_index * 4, min(word_index * 4 + 4, valid_bytes(tile)))


def read_word(tile: Tile, row: int, word_index: int) -> int:
    """TileReadCellWord."""
    return sum(read_byte(tile, row, byte) << byte % 4 * 8 for byte in _bytes_of_word(tile, word_index))


def write_word(tile: Tile, row: int, word_index: int, value: int) -> None:
    """TileInfoWithCellWord."""
    for byte in _bytes_of_word(tile, word_index):
        write_byte(tile, row, byte, bits_of(value, byte % 4 * 8, 8))
