"""What legal operands look like for each op that has models. Random cases are made from these sketches.

They are written out, and not found by asking a legality predicate, so that the cross-check of the two models
rests on neither: a search would steer clear of whatever that predicate wrongly refuses.
"""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from concrete.pto.datatypes import BITS, BYTES, FOUR_BIT, INTEGER, SIGNED, WORD
from concrete.pto.vocabulary import DataType, Layout, Pad

CUBE_TYPES = [dtype for dtype in DataType if BITS[dtype] < 64 and dtype != DataType.HiF4X2]
_LAYOUTS = [Layout.RowMajor, Layout.ColumnMajor, Layout.ZN, Layout.NZ, Layout.RowMajor, Layout.ColumnMajor]

Region = tuple[int, int]
Element = Callable[[Random, int, int, int], int | None]
"""An element of a tile, from a source of chance, its width, its row and its column."""
Operands = dict[str, Any]
"""By parameter, with some to spare. A tile is a Sketch, or the name of one that it is stored like."""


class Sketch(NamedTuple):
    dtype: DataType | None  # None for a mask
    layout: Layout
    valid: Region
    element: Element | None = None  # None if any values will do


def _region(rng: Random) -> Region:
    """Small, but now and then tall or wide enough to cross a fractal or a carrier."""
    tall, wide = (rng.randint(17, 18), 1), (1, rng.randint(9, 18))
    return rng.choice([(rng.randint(1, 3), rng.randint(1, 4))] * 8 + [tall, wide])


def _base(rng: Random) -> int:
    return rng.choice([0x400] * 12 + [0, 0xBF8, 0xFF8, WORD - 7])


def _rearrangement(rng: Random, op: str) -> Operands:
    dtype, (rows, columns) = rng.choice(list(DataType)), _region(rng)

    def tile(*valid: int) -> Sketch:
        return Sketch(dtype, rng.choice(_LAYOUTS), (valid[0], valid[1]))

    small = tile(rows, columns)
    if op == "TCONCAT":
        more = rng.randint(1, 3)
        return {
            "destination": tile(rows, columns + more),
            "source_left": small,
            "source_right": tile(rows, more),
        }
    slack = rng.randrange(3), rng.randrange(3)
    large = tile(rows + slack[0], columns + slack[1])
    offsets: Operands = {"row_offset": rng.randint(0, slack[0]), "column_offset": rng.randint(0, slack[1])}
    if op == "TEXTRACT":
        return offsets | {"destination": small, "source": large}
    return offsets | {"destination": large, "old_destination": "destination", "source": small}


def _cell(rng: Random, op: str) -> Operands:
    layout, span = rng.choice([(Layout.CUBE_M16, 8), (Layout.CUBE_M32, 4)])
    dtype = DataType.U32 if "PACK" in op else rng.choice(CUBE_TYPES)
    rows = rng.choice([1, 2, 3, 5, 128 // span])
    data = Sketch(dtype, layout, (rows, rng.randint(1, (2 if rows > 5 else 3) * span * 8 // BITS[dtype])))
    size = (data.valid[1] * BITS[dtype] + 7) // 8
    operands: Operands = dict.fromkeys(["destination", "source", "source0", "source1"], data)

    def selector(rng: Random, _width: int, _row: int, at: int) -> int:
        return rng.choice([0, span]) + rng.randrange(min(span, size - at + at % span))

    if op == "TPERMUTE":
        return operands | {"indices": Sketch(DataType.U8, layout, (rows, size), selector)}
    if op == "TSHUF":
        limit, segment = rng.choice([2, 4, 32, 2**64]), rng.choice([0, rng.randrange(5 if span == 4 else 4)])
        controls = Sketch(DataType.U32, layout, (rows, (size + 3) // 4), lambda rng, *_: rng.randrange(limit))
        return operands | {
            "controls": controls,
            "control": rng.randrange(4) | segment << 8 | rng.randrange(2) << 16,
        }
    first = rng.randint(1 if op == "TPACK" else 0, 3)
    return operands | {"control": first | rng.randint(1, 4 - first) << 8}


def _transfer(rng: Random, op: str) -> Operands:
    dtype, index_type = rng.choice(sorted(set(DataType) - FOUR_BIT)), rng.choice(sorted(INTEGER))
    valid = _region(rng) if rng.random() < 0.85 else (5, 5)
    data = Sketch(dtype, Layout.RowMajor if "MASK" in op else rng.choice(_LAYOUTS), valid)
    spread = rng.choice([1, 3, 12])  # a narrow one makes lanes collide
    active = rng.choice([0.7, 0.7, 0.4, 1])

    def index(rng: Random, width: int, *_: int) -> int:
        if rng.random() < 0.02:
            return rng.getrandbits(64 if rng.random() < 0.2 else width)
        step = rng.randrange(-spread + 1 if index_type in SIGNED else 0, spread)
        return step * BYTES[dtype] & rng.choice([WORD, (1 << width) - 1])

    return {
        "base_address": _base(rng),
        "destination": data,
        "source": data,
        "indices": Sketch(index_type, rng.choice(_LAYOUTS) if op == "MGATHER" else data.layout, valid, index),
        "mask": Sketch(None, Layout.RowMajor, valid, lambda rng, *_: int(rng.random() < active)),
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


LEGAL_OPERANDS = {
    **dict.fromkeys(["TEXTRACT", "TINSERT", "TCONCAT"], _rearrangement),
    **dict.fromkeys(["TPERMUTE", "TSHUF", "TPACK", "TUNPACK"], _cell),
    **dict.fromkeys(["MGATHER", "MGATHER_MASK", "MSCATTER", "MSCATTER_MASK"], _transfer),
    "TPREFETCH": _prefetch,
}
