"""TEXTRACT, TINSERT and TCONCAT (the spec's layout-rearrangement.asl and rearrangement.asl)."""

from concrete.pto.datatypes import CARRIER_ONLY
from concrete.pto.machine import State
from concrete.pto.ops.descriptors import descriptor_legal, encodings_valid, source_defined
from concrete.pto.tile import Tile
from concrete.pto.vocabulary import DataType, Pad


def _movable(result: Tile, *sources: Tile) -> bool:
    """The conditions that all three predicates put on their operands."""
    return (
        descriptor_legal(result)
        and not result.predicate
        and result.dtype != DataType.HiF4X2
        and all(
            source_defined(source)
            and not source.predicate
            and source.dtype == result.dtype
            and (source.dtype in CARRIER_ONLY or encodings_valid(source))
            for source in sources
        )
    )


def textract_legal(state: State, destination: int, source: int, row_offset: int, column_offset: int) -> bool:
    result, source_tile = state.tile(destination), state.tile(source)
    return (
        _movable(result, source_tile)
        and row_offset + result.valid_rows <= source_tile.valid_rows
        and column_offset + result.valid_columns <= source_tile.valid_columns
    )


def textract(state: State, destination: int, source: int, row_offset: int, column_offset: int) -> None:
    result, source_tile = state.tile(destination).copy(), state.tile(source)
    for row, column in result.valid_region():
        result.put_at(row, column, source_tile.get_at(row + row_offset, column + column_offset))
    result.define(result.valid_region())
    result.apply_padding(state.pad)
    state.assign(destination, result)


def tinsert_legal(
    state: State, destination: int, old_destination: int, source: int, row_offset: int, column_offset: int
) -> bool:
    result, old, source_tile = state.tile(destination), state.tile(old_destination), state.tile(source)
    return (
        _movable(result, old, source_tile)
        and (result.shape, result.layout) == (old.shape, old.layout)
        and row_offset + source_tile.valid_rows <= result.valid_rows
        and column_offset + source_tile.valid_columns <= result.valid_columns
    )


def tinsert(
    state: State, destination: int, old_destination: int, source: int, row_offset: int, column_offset: int
) -> None:
    result, source_tile = state.tile(destination).copy(), state.tile(source)
    old = state.tile(old_destination).copy()
    result.payload, result.defined, result.packed_defined = old.payload, old.defined, old.packed_defined
    for row, column in source_tile.valid_region():
        result.put_at(row + row_offset, column + column_offset, source_tile.get_at(row, column))
    result.define(result.valid_region())
    state.assign(destination, result)


def tconcat_legal(state: State, destination: int, source_left: int, source_right: int) -> bool:
    result, left, right = state.tile(destination), state.tile(source_left), state.tile(source_right)
    return (
        _movable(result, left, right)
        and left.valid_rows > 0
        and result.valid_rows == left.valid_rows == right.valid_rows
        and result.valid_columns == left.valid_columns + right.valid_columns
    )


def tconcat(state: State, destination: int, source_left: int, source_right: int) -> None:
    result, left, right = state.tile(destination).copy(), state.tile(source_left), state.tile(source_right)
    for row, column in result.valid_region():
        element = result.logical_index(row, column)
        if column < left.valid_columns:
            result.put(element, left.get_at(row, column))
        else:
            result.put(element, right.get_at(row, column - left.valid_columns))
    result.define(result.valid_region())
    result.apply_padding(Pad.Null)
    state.assign(destination, result)
