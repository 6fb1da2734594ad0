"""Gathers, scatters and TPREFETCH (the spec's memory-schema.asl and gather-scatter.asl).

The ASL spells out each masked op a second time. Here a pair shares a handler, and `mask` is None without one.
"""

from itertools import product

from concrete.pto.checks import require
from concrete.pto.datatypes import BYTES, CARRIER_ONLY, FOUR_BIT, INTEGER, WORD, extend, pad_word
from concrete.pto.machine import State
from concrete.pto.memory import faults, load_element, store_element
from concrete.pto.ops.descriptors import descriptor_legal, predicate_values_legal, source_defined
from concrete.pto.shapes import MODEL_ELEMENTS, is_power_of_two
from concrete.pto.tile import Tile
from concrete.pto.vocabulary import DataType, Pad


def _indices_fit(data: Tile, indices: Tile) -> bool:
    return data.valid == indices.valid and indices.dtype in INTEGER and data.dtype not in FOUR_BIT


def _mask_fits(data: Tile, indices: Tile, mask: Tile) -> bool:
    return (
        predicate_values_legal(mask)
        and data.valid == mask.valid
        and data.layout == indices.layout == mask.layout
    )


def _probe_lanes(
    state: State, base_address: int, data: Tile, indices: Tile, mask: Tile | None
) -> list[tuple[int, int]] | None:
    """The probe loop: each active lane's storage index in `data` and its address, or None after a fault."""
    lanes = []
    for row, column in data.valid_region():
        element = data.linear_index(row, column)
        # A raw payload word, which is the wrong one when the index tile is packed.
        index_word = indices.word(indices.linear_index(row, column))
        if mask is not None:
            active, defined = mask.element(row, column)
            require(defined, "ReadTilePredicateBit")
            if not active:
                continue
        address = (base_address + extend(index_word, indices.dtype)) & WORD
        if faults(state, address, BYTES[data.dtype]):
            return None
        lanes.append((element, address))
    return lanes


def mgather_legal(state: State, destination: int, base_address: int, indices: int, pad_value: Pad) -> bool:
    result, index_tile = state.tile(destination), state.tile(indices)
    # Unlike its three siblings it does not ask for defined indices, although its handler does.
    return descriptor_legal(result) and descriptor_legal(index_tile) and _indices_fit(result, index_tile)


def mgather_mask_legal(
    state: State, destination: int, base_address: int, indices: int, mask: int, pad_value: Pad
) -> bool:
    result, index_tile = state.tile(destination), state.tile(indices)
    return (
        descriptor_legal(result)
        and source_defined(index_tile)
        and _indices_fit(result, index_tile)
        and _mask_fits(result, index_tile, state.tile(mask))
    )


def mgather(
    state: State, destination: int, base_address: int, indices: int, pad_value: Pad, mask: int | None = None
) -> None:
    function = "MGATHER" if mask is None else "MGATHER_MASK"
    result, index_tile = state.tile(destination).copy(), state.tile(indices)
    mask_tile = None if mask is None else state.tile(mask)
    require(result.allocated and index_tile.allocated and index_tile.contents_defined, function)
    require(_indices_fit(result, index_tile), function)
    require(mask_tile is None or _mask_fits(result, index_tile, mask_tile), function)
    lanes = _probe_lanes(state, base_address, result, index_tile, mask_tile)
    if lanes is None:
        return
    padding = pad_word(pad_value, result.dtype)
    for row, column in result.physical_region():
        result.payload[result.linear_index(row, column)] = padding
    for element, address in lanes:
        raw = load_element(state, state.agent, address, BYTES[result.dtype])
        result.payload[element] = extend(raw, result.dtype)
    state.assign(destination, result)
    result.define(result.physical_region())


def mscatter_legal(state: State, base_address: int, source: int, indices: int) -> bool:
    source_tile, index_tile = state.tile(source), state.tile(indices)
    return (
        source_defined(source_tile)
        and source_defined(index_tile)
        and _indices_fit(source_tile, index_tile)
        and source_tile.layout == index_tile.layout
    )


def mscatter_mask_legal(state: State, base_address: int, source: int, indices: int, mask: int) -> bool:
    return mscatter_legal(state, base_address, source, indices) and _mask_fits(
        state.tile(source), state.tile(indices), state.tile(mask)
    )


def mscatter(state: State, base_address: int, source: int, indices: int, mask: int | None = None) -> None:
    function = "MSCATTER" if mask is None else "MSCATTER_MASK"
    source_tile, index_tile = state.tile(source), state.tile(indices)
    mask_tile = None if mask is None else state.tile(mask)
    require(all(tile.allocated and tile.contents_defined for tile in (source_tile, index_tile)), function)
    require(_indices_fit(source_tile, index_tile) and source_tile.layout == index_tile.layout, function)
    require(mask_tile is None or _mask_fits(source_tile, index_tile, mask_tile), function)
    lanes = _probe_lanes(state, base_address, source_tile, index_tile, mask_tile)
    if lanes is not None:
        _commit_lanes(state, source_tile, lanes)


def _commit_lanes(state: State, source: Tile, lanes: list[tuple[int, int]]) -> None:
    """CommitScatterLanes. Its search for the first TRUE choice is a table here, to keep the time linear."""
    selected: dict[int, int] = {}
    for position, candidate in (choice for choice in state.choices if len(choice) == 2):
        if position <= candidate < selected.get(position, len(lanes)):
            selected[position] = candidate
    for position in range(len(lanes)):
        other = selected.get(position, position)
        lanes[position], lanes[other] = lanes[other], lanes[position]
        element, address = lanes[position]
        store_element(state, address, BYTES[source.dtype], source.word(element))  # raw, even if packed


def _prefetch_shape_legal(valid_columns: int, valid_rows: int, columns: int) -> bool:
    return (
        valid_columns <= columns and is_power_of_two(columns) and valid_rows * valid_columns <= MODEL_ELEMENTS
    )


def tprefetch_legal(
    state: State,
    base_addresses: tuple[int, ...],
    row_stride_elements: tuple[int, ...],
    valid_columns: int,
    valid_rows: int,
    columns: int,
    data_type: DataType,
) -> bool:
    return _prefetch_shape_legal(valid_columns, valid_rows, columns) and data_type in CARRIER_ONLY | FOUR_BIT


def tprefetch(
    state: State,
    base_addresses: tuple[int, ...],
    row_stride_elements: tuple[int, ...],
    valid_columns: int,
    valid_rows: int,
    columns: int,
    data_type: DataType,
) -> None:
    require(_prefetch_shape_legal(valid_columns, valid_rows, columns), "TPREFETCHCore")
    size = BYTES[data_type]
    lanes = []
    for agent, row, column in product(range(4), range(valid_rows), range(valid_columns)):
        index = (row * row_stride_elements[agent] + column) & WORD
        address = (base_addresses[agent] + (index >> 1 if data_type in FOUR_BIT else index * size)) & WORD
        if faults(state, address, size):
            return
        lanes.append((agent, address))
    for agent, address in lanes:
        load_element(state, agent, address, size)
