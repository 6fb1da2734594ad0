"""The values in the tiles of every random case."""

from functools import partial
from random import Random

from concrete.pto.case import TileCase
from concrete.pto.ops.operands import Element
from symbolic.asl.typed_values import random_bits

# Guards ask for indices in range, aligned addresses, divisors that are not zero and sorted sequences.
CONTENTS: dict[str, Element] = {
    "edges": lambda rng, width, *_: random_bits(rng, width),
    "any": lambda rng, width, *_: rng.getrandbits(width),
    "dirty": lambda rng, width, *_: rng.getrandbits(64 if width > 1 else 1),
    "nonzero": lambda rng, width, *_: rng.getrandbits(max(1, width - 2)) or 1,
    "ascending": lambda rng, width, *_: rng.getrandbits(max(1, width - 2)),
    "descending": lambda rng, width, *_: rng.getrandbits(max(1, width - 2)),
    "coarse": lambda rng, width, *_: rng.getrandbits(min(width, 7)) << max(0, width - 9),
    "small": lambda rng, width, *_: rng.randrange(min(4, 1 << width)),
    "aligned": lambda rng, width, *_: 8 * rng.randrange(16) % (1 << width),
    "own row": lambda _rng, width, row, _column: row % (1 << width),
    "zero": lambda *_: 0,
    "holes": lambda rng, width, *_: rng.getrandbits(width) if rng.randrange(2) else None,
    "unwritten": lambda *_: None,
}


class Steered(Random):
    """One whose answers can shrink. What a seed leads to cannot, so it also supplies each tile's values."""

    def contents(self) -> Random:
        raise NotImplementedError


def filled(tile: TileCase, width: int, way: str | Element, seed: int | Random) -> TileCase:
    """With its valid region written in one of those ways, or by a function of the caller's."""
    rng = seed if isinstance(seed, Random) else Random(seed)
    tile = tile.holding(partial(CONTENTS[way] if isinstance(way, str) else way, rng, width))
    if way not in ("ascending", "descending"):
        return tile
    rows = [
        sorted(row, key=lambda value: value or 0, reverse=way == "descending") for row in tile.values or ()
    ]
    return tile.holding(lambda row, column: rows[row][column])


def filled_like(tile: TileCase, example: TileCase) -> TileCase:
    """With the elements of another tile, repeated if that is smaller."""
    given = {(row, column): value for row, column, value in example.writes()}
    rows, columns = (max(extent, 1) for extent in example.valid)
    return tile.holding(lambda row, column: given.get((row % rows, column % columns)))


def boundary_values(width: int) -> list[int]:
    """Zero, one, and the extremes of a signed and of an unsigned number."""
    return list(dict.fromkeys(n % (1 << width) for n in (0, 1 << width - 1, -1, 1, (1 << width - 1) - 1)))


def float_classes(width: int, exponent: int) -> list[int]:
    """Zero, a subnormal, one, infinity and both kinds of NaN. Low bits stay clear, as some formats ask."""
    sign, unit = 1 << width - 1, 1 << width - 1 - exponent
    infinity = sign - unit
    finite = 0, unit >> 1, infinity >> 1 & -unit
    others = infinity, infinity | unit >> 1, infinity | unit >> 2, sign - 1 & -(unit >> 3 or 1)
    return [size | each for size in (*finite, *others) for each in (0, sign)]
