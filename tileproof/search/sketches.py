"""Random cases of an op that has models, which need no spec.

A case is built legal from a sketch, and then spoilt in up to two ways, so that it misses legality narrowly if
at all. About half stay legal. Each decision is a draw from one Random, whose least answers give the simplest
case. So where Hypothesis gives the answers, a case shrinks.
"""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from concrete.pto import shapes
from concrete.pto.ambient import MEMORY_BYTES, Ambient
from concrete.pto.case import Case, TileCase, spelt
from concrete.pto.checks import SpecError
from concrete.pto.datatypes import BITS, WORD
from concrete.pto.machine import State, allocate, load
from concrete.pto.ops.operands import CUBE_TYPES, LEGAL_OPERANDS, Element, Sketch
from concrete.pto.vocabulary import OPS, DataType, Layout, Operand, Pad
from tileproof.search.contents import Steered, filled

_WAYS = ("any", "any", "dirty", "dirty", "edges")


def refilled(rng: Random, case: Case, number: int | None) -> Case:
    """With random values in one tile, or for None in the memory at the op's base addresses."""
    if number is None:
        near = {at: byte for base in _bases(case) for at, byte in _random_bytes(rng, base, 16).items()}
        return case.having(Ambient(near).by_path())
    tile = case.tiles[number]
    if old := tile.values:
        tile = _written(
            rng, tile, lambda rng, width, r, c: None if old[r][c] is None else rng.getrandbits(width)
        )
    return replace(case, tiles=case.tiles | {number: replace(tile, stale={})})


def sketched(rng: Random, op: str) -> Case:
    """A case that can be loaded, with any outcome."""
    operands = LEGAL_OPERANDS[op](rng, op)
    roles = [name for name, kind in OPS[op].items() if kind == Operand.TILE]
    numbers = dict(zip(roles, rng.sample(range(64), len(roles)), strict=True))
    tiles: dict[int, TileCase] = {}
    for role, number in numbers.items():
        if isinstance(sketch := operands[role], str):
            tiles[number] = _written(rng, tiles[numbers[sketch]])
        elif role == "destination":
            tiles[number] = _empty(rng, sketch)
        else:
            tiles[number] = _written(rng, _empty(rng, sketch), sketch.element)
    args = {name: numbers.get(name, operands[name]) for name in OPS[op]}
    case = _with_ambient_state(rng, Case(f"{op.lower()}-generated", op, spelt(op, args), tiles))
    for role, number in numbers.items():
        if role.endswith("destination") and rng.random() < 0.5:
            case = _if_loadable(_change_tile(case, number, _dirty, rng), case)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        case = _if_loadable(_spoil(rng, case), case)
    return case


def _bases(case: Case) -> tuple[int, ...]:
    operands: dict[str, Any] = case.operands()
    return (operands["base_address"],) if "base_address" in operands else operands.get("base_addresses", ())


def _random_bytes(rng: Random, start: int, count: int) -> dict[int, int]:
    return {address: rng.getrandbits(8) for address in range(start, min(start + count, MEMORY_BYTES))}


def _with_ambient_state(rng: Random, case: Case) -> Case:
    pad = rng.choice(list(Pad))
    if not _bases(case):
        return case.having(Ambient(pad=pad).by_path())
    start, stores = max(0, min(_bases(case)[0], MEMORY_BYTES) - 128), "source" in case.args
    ambient = Ambient(
        pad=pad,
        memory=_random_bytes(rng, start, 256),
        ring=rng.choice([0, 0, 1, 2, 15]),
        capture=rng.random() < 0.5,
        agent=rng.randrange(4),
        acquire=rng.random() < 0.3,
        release=rng.random() < 0.3,
        reservation=rng.choice([None, start + 128, start]),
    )
    swaps = ((rng.randrange(8), rng.randrange(8)) for _ in range(rng.randrange(12) if stores else 0))
    return replace(case, globals=ambient.by_path(), choices=frozenset(swaps))


# Tiles.


def _empty(rng: Random, sketch: Sketch) -> TileCase:
    """A small tile that holds the valid region, at times with room to spare."""
    dtype, layout, valid, _ = sketch
    rows, columns = valid
    if dtype is None:
        rows, columns = (max(1, extent + rng.randrange(3)) for extent in valid)
        return TileCase(-(-rows * columns // 128) * 128, valid, predicate=True, rows=rows, columns=columns)
    if layout in shapes.CUBE_LAYOUTS:
        cell_rows, cell_columns = shapes.cell_shape(layout, dtype)
        cells = -(-rows // cell_rows) * -(-columns // cell_columns)
        return TileCase(128 * (cells + rng.randrange(2)), valid, dtype, layout)
    if fractal := layout in (Layout.ZN, Layout.NZ):
        rows, columns = -(-rows // 16) * 16, max(columns, shapes.fractal_columns(dtype))
    columns = 1 << (max(columns, 1) - 1).bit_length() + (rng.random() < 0.15)
    unit = max(128, columns * BITS[dtype] // 8 * (16 if fractal else 1))
    capacity = unit * (-(-max(rows, 1) * columns * BITS[dtype] // (8 * unit)) + (rng.random() < 0.15))
    return TileCase(capacity, valid, dtype, layout, columns=columns)


def _written(rng: Random, tile: TileCase, way: str | Element | None = None) -> TileCase:
    seed = rng.contents() if isinstance(rng, Steered) else rng.getrandbits(32)
    return filled(tile, 1 if tile.predicate else BITS[tile.dtype], way or rng.choice(_WAYS), seed)


# Ways to disturb a tile or a case.


def _dirty(rng: Random, tile: TileCase) -> TileCase:
    """Stale payload words, and written elements inside and outside the valid region."""
    physical = allocate(State(), 0, tile)
    places = [(rng.randrange(physical.rows), rng.randrange(physical.columns)) for _ in range(3)]
    return replace(
        tile,
        stale={rng.choice([i, rng.randrange(128)]): rng.getrandbits(64) for i in range(6)},
        elements={
            at: rng.getrandbits(64 if rng.random() < 0.2 else BITS[tile.dtype]) for at in [(0, 0), *places]
        },
    )


def _set_element(rng: Random, tile: TileCase) -> TileCase:
    at = rng.randrange(max(1, tile.valid[0])), rng.randrange(max(1, tile.valid[1]))
    value = rng.choice([None, None, 0, 1] if tile.predicate else [None, None, 7, 8, 16, 0x100, WORD])
    return replace(tile, elements=tile.elements | {at: value})


def _resize(rng: Random, tile: TileCase) -> TileCase:
    extents, axis = list(tile.valid), rng.randrange(2)
    extents[axis] = max(0, extents[axis] + rng.choice([-1, 1]))
    resized = replace(tile, valid=(extents[0], extents[1]), elements={})
    return _written(rng, resized, lambda rng, *_: rng.randrange(2))


def _retype(rng: Random, tile: TileCase) -> TileCase:
    """Another type or layout, or a numeric tile in place of a mask."""
    dtype, layout = rng.choice(
        [(rng.choice(list(DataType)), tile.layout), (tile.dtype, rng.choice(list(Layout)))]
    )
    if layout in shapes.CUBE_LAYOUTS and dtype not in CUBE_TYPES:
        return tile
    # No element of an ImplementationDefined tile can be written.
    values = None if layout == Layout.ImplementationDefined else tile.values
    return replace(_empty(rng, Sketch(dtype, layout, tile.valid)), values=values)


def _to_mask(rng: Random, tile: TileCase) -> TileCase:
    return _written(rng, _empty(rng, Sketch(None, tile.layout, tile.valid)), "any")


def _change_tile(
    case: Case, number: int, change: Callable[[Random, TileCase], TileCase], rng: Random
) -> Case:
    return replace(case, tiles=case.tiles | {number: change(rng, case.tiles[number])})


def _spoil(rng: Random, case: Case) -> Case:
    name = rng.choice(list(case.args))
    kind = OPS[case.op][name]
    value: Any = case.operands()[name]
    if kind == Operand.TILE:
        if value in case.tiles and rng.random() < 0.7:
            change = rng.choice([_set_element, _set_element, _resize, _retype, _retype, _to_mask])
            return _change_tile(case, value, change, rng)
        value = rng.choice([*case.tiles] * 3 + [rng.randrange(64)])  # an alias, or no tile at all
    elif kind == Operand.WORD:
        value ^= 1 << rng.choice([0, 1, 2, 8, 9, 10, 16, 17, 24, 32, 63])
    elif kind == Operand.WORD_PER_PE:
        pe = rng.randrange(4)
        value = tuple(word ^ (rng.choice([1, 4096]) if i == pe else 0) for i, word in enumerate(value))
    elif kind in (Operand.OFFSET, Operand.EXTENT):
        value = min(65535, value + rng.choice([1, 1, 4, 8, 65535]))
    return replace(case, args=spelt(case.op, case.operands() | {name: value}))


def _if_loadable(case: Case, otherwise: Case) -> Case:
    try:
        load(case)
    except SpecError:
        return otherwise
    return case
