"""Random PTO cases. Every case can be loaded; about half are legal.

A case is built legal and then spoilt in up to two ways, so that it misses legality narrowly if at all.
"""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from concrete.pto import shapes
from concrete.pto.case import Case, TileCase
from concrete.pto.checks import SpecError
from concrete.pto.datatypes import BITS, BYTES, FOUR_BIT, INTEGER, SIGNED, WORD
from concrete.pto.machine import State, allocate, load
from concrete.pto.vocabulary import OPS, DataType, Layout, Operand, Pad

GENERIC = [Layout.RowMajor, Layout.ColumnMajor, Layout.ZN, Layout.NZ]
CUBE_TYPES = [dtype for dtype in DataType if BITS[dtype] < 64 and dtype != DataType.HiF4X2]
TRANSFER_TYPES = [dtype for dtype in DataType if dtype not in FOUR_BIT]

Region = tuple[int, int]
Draw = Callable[[], int] | None
Operands = dict[str, Any]


def random_case(rng: Random, op: str, bypass: bool = False) -> Case:
    """With `bypass`, half of the cases skip the legality check."""
    operands = _BUILDERS[op](rng, op)
    roles = [name for name, kind in OPS[op].items() if kind == Operand.TILE]
    numbers = dict(zip(roles, rng.sample(range(64), len(roles)), strict=True))
    start = max(0, min(operands.get("base_address", operands.get("base_addresses", [0])[0]), 4096) - 128)
    case = Case(
        id=f"{op.lower()}-generated",
        op=op,
        args={name: numbers.get(name, operands[name]) for name in OPS[op]},
        tiles={numbers[role]: operands[role] for role in roles},
        pad=rng.choice(list(Pad)),
    )
    if "base_address" in operands or op == "TPREFETCH":
        case = replace(
            case,
            memory={address: rng.getrandbits(8) for address in range(start, min(start + 256, 4096))},
            ring=rng.choice([0, 0, 1, 2, 15]),
            capture=rng.random() < 0.5,
            agent=rng.randrange(4),
            acquire=rng.random() < 0.3,
            release=rng.random() < 0.3,
            reservation=rng.choice([None, start + 128, start]),
        )
    if "SCATTER" in op:
        pairs = ((rng.randrange(8), rng.randrange(8)) for _ in range(rng.randrange(12)))
        case = replace(case, choices=frozenset(pairs))
    if "destination" in numbers and rng.random() < 0.5:
        case = _if_loadable(_change_tile(case, numbers["destination"], _dirty, rng), case)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        case = _if_loadable(_spoil(rng, case), case)
    return replace(case, bypass_legality=bypass and rng.random() < 0.5)


def refilled(rng: Random, case: Case, number: int | None) -> Case:
    """With random values in one tile, or for None in the memory around the op's base addresses."""
    if number is None:
        bases = case.args.get("base_addresses", [case.args.get("base_address", 4096)])
        near = {at: rng.getrandbits(8) for base in bases for at in range(base, min(base + 16, 4096))}
        return replace(case, memory=case.memory | near)
    tile = case.tiles[number]
    width = 1 if tile.predicate else BITS[tile.dtype]
    rows = tuple(tuple(v if v is None else rng.getrandbits(width) for v in row) for row in tile.values or ())
    return replace(case, tiles=case.tiles | {number: replace(tile, values=rows or tile.values, stale={})})


# Tiles.


def _word(rng: Random, dtype: DataType) -> int:
    """Mostly a value of the type; sometimes a raw word with bits set above it."""
    return rng.getrandbits(64 if rng.random() < 0.2 else BITS[dtype])


def _tile(rng: Random, dtype: DataType, layout: Layout, valid: Region, value: Draw = None) -> TileCase:
    """A small tile that holds `valid`, with its elements from `value()`."""
    rows, columns = valid
    stored: int | None = None
    if layout in shapes.CUBE_LAYOUTS:
        cell_rows, cell_columns = shapes.cell_shape(layout, dtype)
        capacity = 128 * (-(-rows // cell_rows) * -(-columns // cell_columns) + rng.randrange(2))
    else:
        if layout in (Layout.ZN, Layout.NZ):
            rows, columns = -(-rows // 16) * 16, max(columns, shapes.fractal_columns(dtype))
        stored = columns = 1 << (max(columns, 1) - 1).bit_length() + (rng.random() < 0.15)
        unit = max(128, columns * BITS[dtype] // 8 * (16 if layout in (Layout.ZN, Layout.NZ) else 1))
        capacity = unit * (-(-max(rows, 1) * columns * BITS[dtype] // (8 * unit)) + (rng.random() < 0.15))
    return TileCase(capacity, valid, dtype, layout, columns=stored, values=_values(valid, value))


def _source(rng: Random, dtype: DataType, layout: Layout, valid: Region) -> TileCase:
    return _tile(rng, dtype, layout, valid, lambda: _word(rng, dtype))


def _mask(rng: Random, valid: Region) -> TileCase:
    rows, columns = (max(1, extent + rng.randrange(3)) for extent in valid)
    values = _values(valid, lambda: int(rng.random() < 0.7))
    capacity = -(-rows * columns // 128) * 128
    return TileCase(capacity, valid, predicate=True, rows=rows, columns=columns, values=values)


def _values(valid: Region, value: Draw) -> tuple[tuple[int, ...], ...] | None:
    return tuple(tuple(value() for _ in range(valid[1])) for _ in range(valid[0])) if value else None


def _region(rng: Random) -> Region:
    """Small, but now and then tall or wide enough to cross a fractal or a carrier."""
    tall, wide = (rng.randint(17, 18), 1), (1, rng.randint(9, 18))
    return rng.choice([(rng.randint(1, 3), rng.randint(1, 4))] * 8 + [tall, wide])


def _layout(rng: Random) -> Layout:
    return rng.choice(GENERIC + GENERIC[:2])


# Legal operands, by role.


def _rearrangement(rng: Random, op: str) -> Operands:
    dtype, small = rng.choice(list(DataType)), _region(rng)
    if op == "TCONCAT":
        right = small[0], rng.randint(1, 3)
        return {
            "destination": _tile(rng, dtype, _layout(rng), (small[0], small[1] + right[1])),
            "source_left": _source(rng, dtype, _layout(rng), small),
            "source_right": _source(rng, dtype, _layout(rng), right),
        }
    slack = rng.randrange(3), rng.randrange(3)
    large = _source(rng, dtype, _layout(rng), (small[0] + slack[0], small[1] + slack[1]))
    offsets: Operands = {"row_offset": rng.randint(0, slack[0]), "column_offset": rng.randint(0, slack[1])}
    if op == "TEXTRACT":
        return offsets | {"destination": _tile(rng, dtype, _layout(rng), small), "source": large}
    return offsets | {
        "destination": replace(large, values=None),
        "old_destination": _dirty(rng, large) if rng.random() < 0.5 else large,
        "source": _source(rng, dtype, _layout(rng), small),
    }


def _cell(rng: Random, op: str) -> Operands:
    layout, span = rng.choice([(Layout.CUBE_M16, 8), (Layout.CUBE_M32, 4)])
    dtype = DataType.U32 if "PACK" in op else rng.choice(CUBE_TYPES)
    rows = rng.choice([1, 2, 3, 5, 128 // span])
    valid = rows, rng.randint(1, (2 if rows > 5 else 3) * span * 8 // BITS[dtype])
    size = (valid[1] * BITS[dtype] + 7) // 8
    operands: Operands = {
        role: _source(rng, dtype, layout, valid) for role in OPS[op] if role.startswith("source")
    }
    operands["destination"] = _tile(rng, dtype, layout, valid)
    first = rng.randint(1, 3)
    if op == "TPERMUTE":
        values = tuple(
            tuple(
                rng.choice([0, span]) + rng.randrange(min(span, size - at + at % span)) for at in range(size)
            )
            for _ in range(rows)
        )
        operands["indices"] = replace(_tile(rng, DataType.U8, layout, (rows, size)), values=values)
    elif op == "TSHUF":
        limit = rng.choice([2, 4, 32, 2**64])
        words = rows, (size + 3) // 4
        operands["controls"] = _tile(rng, DataType.U32, layout, words, lambda: rng.randrange(limit))
        segment = rng.choice([0, rng.randrange(5 if span == 4 else 4)])
        operands["control"] = rng.randrange(4) | segment << 8 | rng.randrange(2) << 16
    elif op == "TPACK":
        operands["control"] = first | rng.randint(1, 4 - first) << 8
    else:
        first = rng.randrange(4)
        operands["control"] = first | rng.randint(1, 4 - first) << 8
    return operands


def _base(rng: Random) -> int:
    return rng.choice([0x400] * 12 + [0, 0xBF8, 0xFF8, WORD - 7])


def _transfer(rng: Random, op: str) -> Operands:
    dtype, index_type = rng.choice(TRANSFER_TYPES), rng.choice(sorted(INTEGER))
    valid = _region(rng) if rng.random() < 0.85 else (5, 5)
    layout = Layout.RowMajor if "MASK" in op else _layout(rng)
    spread = rng.choice([1, 3, 12])  # a narrow one makes lanes collide

    def index() -> int:
        step = rng.randrange(-spread + 1 if index_type in SIGNED else 0, spread)
        if rng.random() < 0.02:
            return _word(rng, index_type)
        return step * BYTES[dtype] & rng.choice([WORD, (1 << BITS[index_type]) - 1])

    return {
        "base_address": _base(rng),
        "destination": _tile(rng, dtype, layout, valid),
        "source": _source(rng, dtype, layout, valid),
        "indices": _tile(rng, index_type, _layout(rng) if op == "MGATHER" else layout, valid, index),
        "mask": _mask(rng, valid),
        "pad_value": rng.choice(list(Pad)),
    }


def _prefetch(rng: Random, op: str) -> Operands:
    base = _base(rng)
    return {
        "base_addresses": tuple((base + 8 * rng.randrange(8)) & WORD for _ in range(4)),
        "row_stride_elements": tuple(rng.choice([0, 1, 3, 8] * 2 + [WORD, 1 << 63]) for _ in range(4)),
        "valid_columns": rng.randint(1, 3),
        "valid_rows": rng.randint(1, 2),
        "columns": rng.choice([4, 8]),
        "data_type": rng.choice(list(DataType)),
    }


_BUILDERS = {
    **dict.fromkeys(["TEXTRACT", "TINSERT", "TCONCAT"], _rearrangement),
    **dict.fromkeys(["TPERMUTE", "TSHUF", "TPACK", "TUNPACK"], _cell),
    **dict.fromkeys(["MGATHER", "MGATHER_MASK", "MSCATTER", "MSCATTER_MASK"], _transfer),
    "TPREFETCH": _prefetch,
}


# Ways to disturb a tile or a case.


def _dirty(rng: Random, tile: TileCase) -> TileCase:
    """Stale payload words, and written elements inside and outside the valid region."""
    physical = allocate(State(), 0, tile)
    places = [(rng.randrange(physical.rows), rng.randrange(physical.columns)) for _ in range(3)]
    return replace(
        tile,
        stale={rng.choice([i, rng.randrange(128)]): rng.getrandbits(64) for i in range(6)},
        elements={at: _word(rng, tile.dtype) for at in [(0, 0), *places]},
    )


def _set_element(rng: Random, tile: TileCase) -> TileCase:
    at = rng.randrange(max(1, tile.valid[0])), rng.randrange(max(1, tile.valid[1]))
    value = rng.choice([None, None, 0, 1] if tile.predicate else [None, None, 7, 8, 16, 0x100, WORD])
    return replace(tile, elements=tile.elements | {at: value})


def _resize(rng: Random, tile: TileCase) -> TileCase:
    extents, axis = list(tile.valid), rng.randrange(2)
    extents[axis] = max(0, extents[axis] + rng.choice([-1, 1]))
    valid = extents[0], extents[1]
    values = _values(valid, lambda: rng.randrange(2))
    return replace(tile, valid=valid, values=values, elements={})


def _retype(rng: Random, tile: TileCase) -> TileCase:
    """Another type or layout, or a numeric tile in place of a mask."""
    dtype, layout = rng.choice(
        [(rng.choice(list(DataType)), tile.layout), (tile.dtype, rng.choice(list(Layout)))]
    )
    if layout in shapes.CUBE_LAYOUTS and dtype not in CUBE_TYPES:
        return tile
    # No element of an ImplementationDefined tile can be written.
    values = None if layout == Layout.ImplementationDefined else tile.values
    return replace(_tile(rng, dtype, layout, tile.valid), values=values)


def _to_predicate(rng: Random, tile: TileCase) -> TileCase:
    return _mask(rng, tile.valid)


def _change_tile(
    case: Case, number: int, change: Callable[[Random, TileCase], TileCase], rng: Random
) -> Case:
    return replace(case, tiles=case.tiles | {number: change(rng, case.tiles[number])})


def _spoil(rng: Random, case: Case) -> Case:
    name = rng.choice(list(case.args))
    kind = OPS[case.op][name]
    value: Any = case.args[name]
    if kind == Operand.TILE:
        if value in case.tiles and rng.random() < 0.7:
            change = rng.choice([_set_element, _set_element, _resize, _retype, _retype, _to_predicate])
            return _change_tile(case, value, change, rng)
        value = rng.choice([*case.tiles] * 3 + [rng.randrange(64)])  # an alias, or no tile at all
    elif kind == Operand.WORD:
        value ^= 1 << rng.choice([0, 1, 2, 8, 9, 10, 16, 17, 24, 32, 63])
    elif kind == Operand.WORD_PER_PE:
        pe = rng.randrange(4)
        value = tuple(word ^ (rng.choice([1, 4096]) if i == pe else 0) for i, word in enumerate(value))
    elif kind in (Operand.OFFSET, Operand.EXTENT):
        value = min(65535, value + rng.choice([1, 1, 4, 8, 65535]))
    return replace(case, args=case.args | {name: value})


def _if_loadable(case: Case, otherwise: Case) -> Case:
    try:
        load(case)
    except SpecError:
        return otherwise
    return case
