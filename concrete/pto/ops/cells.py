"""TPERMUTE, TSHUF, TPACK and TUNPACK (the spec's two cell-rearrangement.asl units)."""

from itertools import product

from concrete.pto.checks import require
from concrete.pto.datatypes import BITS, bits_of
from concrete.pto.machine import State
from concrete.pto.ops.cell_bytes import (
    byte_defined,
    read_byte,
    read_word,
    region_defined,
    row_bytes,
    valid_bytes,
    words_per_row,
    write_byte,
    write_word,
)
from concrete.pto.shapes import CELL_BYTES
from concrete.pto.tile import Tile
from concrete.pto.vocabulary import DataType, Layout, Pad


def _cell_tile_legal(tile: Tile) -> bool:
    """CellTileLegal. Allocation has checked the rest of a CUBE descriptor."""
    return tile.layout in (Layout.CUBE_M16, Layout.CUBE_M32)


def _cell_count(tile: Tile) -> int:
    return tile.rows * tile.columns * BITS[tile.dtype] // (8 * CELL_BYTES)


def _data_legal(result: Tile, operand: Tile) -> bool:
    """CellDataOperandLegal."""
    return (
        _cell_tile_legal(result)
        and operand.layout == result.layout
        and operand.dtype == result.dtype
        and operand.valid == result.valid
    )


def _steering_legal(result: Tile, operand: Tile, dtype: DataType, columns: int) -> bool:
    """CellSteeringOperandLegal."""
    return (
        _cell_tile_legal(operand)
        and operand.layout == result.layout
        and operand.dtype == dtype
        and operand.valid == (result.valid_rows, columns)
        and _cell_count(operand) == _cell_count(result)
    )


def _word_source_legal(state: State, destination: int, source: int) -> bool:
    """CellWordSourceLegal."""
    tile = state.tile(source)
    return (
        destination != source
        and _data_legal(state.tile(destination), tile)
        and tile.dtype == DataType.U32
        and region_defined(tile)
    )


def _control_byte(control: int, number: int) -> int:
    return bits_of(control, 8 * number, 8)


def _commit(state: State, destination: int, result: Tile) -> None:
    result.define(result.valid_region())
    result.apply_padding(Pad.Null)
    state.assign(destination, result)


def tpermute_legal(state: State, destination: int, source0: int, source1: int, indices: int) -> bool:
    result, selectors = state.tile(destination), state.tile(indices)
    sources = state.tile(source0), state.tile(source1)
    if (
        {destination, indices} & {source0, source1}
        or not all(_data_legal(result, source) for source in sources)
        or not _steering_legal(result, selectors, DataType.U8, valid_bytes(result))
        or not region_defined(selectors)
    ):
        return False
    span = row_bytes(result)
    for row, position in selectors.valid_region():
        selector = selectors.get_at(row, position)  # the whole word; the handler reads only its low byte
        if selector >= 2 * span:
            return False
        if not byte_defined(sources[selector // span], row, position // span * span + selector % span):
            return False
    return True


def tpermute(state: State, destination: int, source0: int, source1: int, indices: int) -> None:
    result, selectors = state.tile(destination).copy(), state.tile(indices)
    sources = state.tile(source0), state.tile(source1)
    span = row_bytes(result)
    positions = list(product(range(result.valid_rows), range(valid_bytes(result))))
    for row, position in positions:
        require(read_byte(selectors, row, position) < 2 * span, "TPERMUTE")
    for row, position in positions:
        chosen, selected = divmod(read_byte(selectors, row, position), span)
        write_byte(result, row, position, read_byte(sources[chosen], row, position // span * span + selected))
    _commit(state, destination, result)


def tshuf_legal(state: State, destination: int, source: int, controls: int, control: int) -> bool:
    result = state.tile(destination)
    return (
        destination not in (source, controls)
        and _data_legal(result, state.tile(source))
        and _steering_legal(result, state.tile(controls), DataType.U32, words_per_row(result))
        and _control_byte(control, 0) <= 3
        and _control_byte(control, 1) <= (4 if result.layout == Layout.CUBE_M32 else 3)
        and _control_byte(control, 2) <= 1
        and control >> 32 == 0
        and region_defined(state.tile(source))
        and region_defined(state.tile(controls))
    )


def _shuffle_lane(mode: int, width: int, lane: int, b: int) -> int | None:
    """The lane that `lane` reads, or None when that lies outside its segment."""
    local = lane % width
    base = lane - local
    if mode == 0:
        candidate = lane - b
    elif mode == 1:
        candidate = lane + b
    elif mode == 2:
        candidate = base + (local ^ b)
        require(candidate <= 31, "TSHUF")  # the annotation comes before the segment test
    else:
        candidate = base + b % width
    return candidate if base <= candidate < base + width else None


def tshuf(state: State, destination: int, source: int, controls: int, control: int) -> None:
    result, source_tile = state.tile(destination).copy(), state.tile(source)
    controls_tile = state.tile(controls)
    mode, segment_code, boundary = (_control_byte(control, number) for number in range(3))
    width = 2 << min(segment_code, 4)
    cell_rows = 32 if result.layout == Layout.CUBE_M32 else 16
    for row, word_index in product(range(source_tile.valid_rows), range(words_per_row(source_tile))):
        lane = row % cell_rows
        own_word = read_word(source_tile, row, word_index)
        candidate = _shuffle_lane(mode, width, lane, bits_of(read_word(controls_tile, row, word_index), 0, 5))
        if candidate is not None and row - lane + candidate < source_tile.valid_rows:
            value = read_word(source_tile, row - lane + candidate, word_index)
        else:
            value = own_word if boundary == 0 else 0
        write_word(result, row, word_index, value)
    _commit(state, destination, result)


def tpack_legal(state: State, destination: int, source0: int, source1: int, control: int) -> bool:
    low, high = _control_byte(control, 0), _control_byte(control, 1)
    return (
        _word_source_legal(state, destination, source0)
        and _word_source_legal(state, destination, source1)
        and low >= 1
        and high >= 1
        and low + high <= 4
        and control >> 32 == 0
    )


def tpack(state: State, destination: int, source0: int, source1: int, control: int) -> None:
    result, left, right = state.tile(destination).copy(), state.tile(source0), state.tile(source1)
    low, high = _control_byte(control, 0), _control_byte(control, 1)
    for row, column in result.valid_region():
        left_word, right_word = left.get_at(row, column), right.get_at(row, column)
        require(low <= 3 and high <= 3, "TPACK")  # the byte loops' limits
        result.put_at(
            row, column, bits_of(left_word, 0, 8 * low) | bits_of(right_word, 0, 8 * high) << 8 * low
        )
    _commit(state, destination, result)


def tunpack_legal(state: State, destination: int, source: int, control: int) -> bool:
    first, count = _control_byte(control, 0), _control_byte(control, 1)
    return (
        _word_source_legal(state, destination, source)
        and count >= 1
        and first + count <= 4
        and control >> 32 == 0
    )


def tunpack(state: State, destination: int, source: int, control: int) -> None:
    result, source_tile = state.tile(destination).copy(), state.tile(source)
    first, count = _control_byte(control, 0), _control_byte(control, 1)
    for row, column in result.valid_region():
        word = source_tile.get_at(row, column)
        require(count <= 4, "TUNPACK")  # the byte loop's limit
        require(count == 0 or first + count <= 8, "TUNPACK")  # its slice of a 64-bit word
        result.put_at(row, column, bits_of(word, 8 * first, 8 * count))
    _commit(state, destination, result)
