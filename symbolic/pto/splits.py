"""How an op's operands are split into cases that a solver can take: by aliasing, and by kind of tile.

The kinds listed for an op are only a guess at what is legal. For each way of aliasing, one last split has
every other combination, so a spec that admits more is still covered.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from concrete.pto.vocabulary import OPS, DataType, Layout, Operand
from symbolic.pto.interface import Record
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import BITS, WITH_BITS
from symbolic.terms import ops
from symbolic.terms.dag import Bool


@dataclass(frozen=True)
class TileKind:
    family: str  # linear, cube, predicate, or any, which takes in unallocated tiles too
    data_types: tuple[DataType, ...] = tuple(DataType)
    packed: bool | None = None
    layouts: tuple[Layout, ...] = tuple(Layout)

    def covers(self, tile: Record) -> Bool:
        if self.family == "predicate":
            return ops.and_(tile.allocated, tile.predicate)
        return ops.and_(
            tile.allocated,
            ops.not_(tile.predicate),
            ops.eq(shapes.is_cube(tile.layout), self.family == "cube"),
            ops.among(tile.layout, self.layouts),
            ops.among(tile.data_type, self.data_types),
            self.packed is None or ops.eq(shapes.is_packed(tile), self.packed),
        )

    def meet(self, other: "TileKind") -> "TileKind | None":
        data_types = tuple(dtype for dtype in self.data_types if dtype in other.data_types)
        if self.family != other.family or not data_types or {self.packed, other.packed} == {True, False}:
            return None
        return replace(
            self, data_types=data_types, packed=other.packed if self.packed is None else self.packed
        )


FAMILIES = ("linear", "cube", "predicate")
ANY, PREDICATE = TileKind("any"), TileKind("predicate")
# A tile that is written has one element width and one way of packing, so its writes have one width.
LINEAR = (
    TileKind("linear", WITH_BITS[8], False),
    *(TileKind("linear", WITH_BITS[width]) for width in (16, 32, 64, 4)),
    TileKind("linear", WITH_BITS[8], True),
)
_M_LAYOUTS = (Layout.CUBE_M16, Layout.CUBE_M32)
CUBE = {width: TileKind("cube", WITH_BITS[width], layouts=_M_LAYOUTS) for width in (8, 16, 32, 4)}
CUBE_N8 = TileKind("cube", layouts=(Layout.CUBE_N8,))
# The reference spec allocates no CUBE tile of 64-bit elements, but another might.
EVERY_KIND = (
    *LINEAR,
    *CUBE.values(),
    CUBE_N8,
    TileKind("cube", WITH_BITS[64], layouts=_M_LAYOUTS),
    PREDICATE,
)
_WHOLE_BYTES = tuple(dtype for dtype in DataType if BITS[dtype] > 4)
UNPACKED = TileKind("linear", _WHOLE_BYTES, False)
_INDICES = (UNPACKED, LINEAR[4], LINEAR[5], PREDICATE)
_TRANSFERRED = (*(kind for kind in LINEAR if BITS[kind.data_types[0]] > 4), PREDICATE)
_STEERING = {"indices": CUBE[8], "controls": CUBE[32]}  # operands that say where the bytes of cells go
_FEW_NUMBERINGS = 3

Kinds = Mapping[str, TileKind]


@dataclass(frozen=True)
class Split:
    numbers: tuple[tuple[str, int], ...]  # each operand's tile
    kinds: tuple[TileKind, ...]  # by tile number
    # In the last split of an aliasing, the combinations that the others have covered.
    covered: tuple[tuple[TileKind, ...], ...] | None = None
    data_types: tuple[DataType, ...] = tuple(DataType)  # of a `data_type` operand
    bypass: bool = False  # the legality check counts as passed
    renumbered: tuple[int, ...] = ()  # the tiles that stand for tiles 0, 1 and so on, if others do

    @property
    def tiles(self) -> dict[int, TileKind]:
        """The kind of each tile, by the number that the op is given."""
        return dict(zip(self.renumbered or range(len(self.kinds)), self.kinds, strict=True))

    @property
    def operands(self) -> dict[str, int]:
        return {role: list(self.tiles)[number] for role, number in self.numbers}


def roles(op: str) -> list[str]:
    return [name for name, operand in OPS[op].items() if operand is Operand.TILE]


def accesses_memory(op: str) -> bool:
    return any(name.startswith("base_address") for name in OPS[op])


def stores_to_memory(op: str) -> bool:
    return accesses_memory(op) and "source" in OPS[op]


def _expected(op: str) -> list[Kinds]:
    """The kinds of tile that an op is likely to accept, going by its parameters."""
    if accesses_memory(op):
        data = "destination" if "destination" in OPS[op] else "source"
        pairs = product(_INDICES, _TRANSFERRED)
        return [{data: kind, "indices": index, "mask": PREDICATE} for index, kind in pairs]
    if steering := {role: kind for role, kind in _STEERING.items() if role in OPS[op]}:
        return [dict.fromkeys(roles(op), kind) | steering for kind in CUBE.values()]
    if "control" in OPS[op]:
        return [dict.fromkeys(roles(op), CUBE[32])]
    return [{role: replace(k, packed=None) for role in roles(op)} | {"destination": k} for k in LINEAR]


def aliasings(count: int) -> Iterator[tuple[int, ...]]:
    """Every way to give `count` operands tiles, up to renumbering; the one with no aliasing first."""
    for numbers in sorted(product(range(count), repeat=count), key=lambda each: -len(set(each))):
        if all(number <= max(numbers[:n], default=-1) + 1 for n, number in enumerate(numbers)):
            yield numbers


def _by_number(numbers: Mapping[str, int], kinds: Kinds) -> tuple[TileKind, ...] | None:
    merged: dict[int, TileKind] = {}
    for role, number in numbers.items():
        kind = merged.get(number, kinds[role]).meet(kinds[role])
        if kind is None:
            return None
        merged[number] = kind
    return tuple(merged.values())


def splits(op: str) -> list[Split]:
    if not roles(op):
        return [Split((), (), data_types=data_types) for data_types in WITH_BITS.values()]
    expected, others = [], []
    for aliasing in aliasings(len(roles(op))):
        numbers = dict(zip(roles(op), aliasing, strict=True))
        covered = dict.fromkeys(kinds for each in _expected(op) if (kinds := _by_number(numbers, each)))
        expected += [Split(tuple(numbers.items()), kinds) for kinds in covered]
        others.append(Split(tuple(numbers.items()), (ANY,) * len(set(aliasing)), tuple(covered)))
    return expected + others


def with_result(split: Split, like: str) -> list[Split]:
    """The split with one more tile, `result`, of the width of operand `like`, for a second op to write."""
    kind = split.kinds[dict(split.numbers)[like]]
    options = [k for k in LINEAR if k.meet(replace(kind, packed=None))] if kind.family == "linear" else [kind]
    numbers = (*split.numbers, ("result", len(split.kinds)))
    return [replace(split, numbers=numbers, kinds=(*split.kinds, option)) for option in options]


def renumbered(
    found: Sequence[Split], numberings: Callable[[int], Sequence[tuple[int, ...]]]
) -> Iterator[Split]:
    """Each split, and then the same on other tiles. The first of each aliasing gets every numbering."""
    seen = set()
    for split in found:
        yield split
        if split.kinds and split.covered is None:
            tried = numberings(len(split.kinds))[: _FEW_NUMBERINGS if split.numbers in seen else None]
            yield from (replace(split, renumbered=each) for each in tried)
            seen.add(split.numbers)
