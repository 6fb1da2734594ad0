"""The families that take a whole row or column together: reductions, histograms and sorts."""

from collections.abc import Iterator

from concrete.pto.vocabulary import DataType
from properties.pto.any_op.arithmetic import ZERO, binary, by_type, less, placed, word
from properties.pto.any_op.catalogue import placement
from properties.pto.any_op.rearranging import one
from symbolic.claims.properties import Claim, same
from symbolic.pto.any_op import AnyOp
from symbolic.pto.transition import Tile
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word

_STEPS = {"SUM": "ADD", "PROD": "MUL"}


@placement("T(ROW|COL)(ARG|)(SUM|PROD|MAX|MIN|AND|OR|XOR)", "destination0 source0")
def reduced(t: AnyOp, axis: str, arg: str, name: str) -> Iterator[Claim]:
    """Each row or column is folded from its first element on. Of equal extremes the first is chosen."""
    source = t.tile("source0")
    length = source.valid_columns if axis == "ROW" else source.valid_rows

    def element(row: Int, column: Int) -> Word:
        def at(n: int) -> Word:
            return word(source, row, n) if axis == "ROW" else word(source, n, column)

        def step(so_far: Word, n: int) -> Word:
            return binary(t, _STEPS.get(name, name), source, so_far, at(n))

        def choose(so_far: tuple[Word, Word], n: int) -> tuple[Word, Word]:
            best, new = so_far[0], step(so_far[0], n)
            better = by_type(
                t,
                source,
                lambda: less(source, best, at(n)) if name == "MAX" else less(source, at(n), best),
                lambda: ops.and_(ops.eq(new, at(n)), ops.not_(ops.eq(new, best))),
            )
            return new, ops.ite(better, bits.const(64, n), so_far[1])

        if arg:
            return t.fold(1, length, (at(0), ZERO), choose)[1]
        if name in _STEPS:
            return t.fold(0, length, ZERO if name == "SUM" else one(source), step)
        return t.fold(1, length, at(0), step)

    return placed(t, element)


@placement("THISTOGRAM", "destination0 source0 source1 selected_byte")
def histogram(t: AnyOp) -> Iterator[Claim]:
    """A bin counts the row's elements whose chosen byte is at most that, and whose higher bytes match."""
    source, prefix, chosen = t.tile("source0"), t.tile("source1"), t.args.selected_byte
    narrow = ops.eq(source.data_type, DataType.U16)

    def byte(tile: Tile, row: Int, column: Int, which: Int = 0) -> Int:
        return bits.uint(bits.extract(word(tile, row, column), 8 * which, 8))

    def element(row: Int, bin: Int) -> Word:
        def counts(column: Int) -> Bool:
            def passes(which: int) -> Bool:
                wanted = byte(prefix, ops.ite(narrow, row, 3 - which), 0)
                above = ops.and_(chosen < which, 8 * which < source.bits)
                return ops.implies(above, ops.eq(byte(source, row, column, which), wanted))

            return ops.and_(byte(source, row, column, chosen) <= bin, *map(passes, (1, 2, 3)))

        return t.fold(0, source.valid_columns, ZERO, lambda n, column: ops.ite(counts(column), n + 1, n))

    return placed(t, element)


def _ordered(t: AnyOp, group: Int) -> Iterator[Claim]:
    result = t.result
    for row, column in t.positions(*result.valid):
        given = ops.and_(t.ok, result.is_valid(row, column + 1), ops.not_(ops.eq((column + 1) % group, 0)))
        if given is not False:
            pair = word(result, row, column), word(result, row, column + 1)
            in_order = t.call("TileSortLeftBefore", *pair, t.args.flag0, t.type_of(result))
            yield Claim("neighbours are in order", in_order, given, element=("destination0", row, column))


@placement("TSORT", "destination0 destination1 source0 sort_width flag0")
def sorted_groups(t: AnyOp) -> Iterator[Claim]:
    """Each group of a row is in order, and the indices are the permutation that made it so."""
    source, indices, width = t.tile("source0"), t.after.tile("destination1"), t.args.sort_width
    yield from _ordered(t, width)
    for row, column in t.positions(*source.valid):
        start, at = column - column % width, ("destination1", row, column)
        index, given = indices.value(row, column), ops.and_(t.ok, source.is_valid(row, column))
        origin = start + bits.uint(bits.extract(index, 0, 16))
        inside = ops.and_(bits.uint(index) < width, origin < source.valid_columns)

        def apart(so_far: Bool, other: int, row: Int = row, start: Int = start, index: Word = index) -> Bool:
            return ops.and_(
                so_far, ops.or_(other < start, ops.not_(ops.eq(indices.value(row, other), index)))
            )

        yield Claim("the indices are a permutation", t.fold(0, column, inside, apart), given, element=at)
        says = "each element is the one that its index names"
        yield same(says, t.result.value(row, column), source.value(row, origin), given=given, element=at)


@placement("TMRGSORT", "destination0 source0 source1 flag0")
def merged(t: AnyOp) -> Iterator[Claim]:
    """The result is in order, and has each value as often as the two sources do."""
    yield from _ordered(t, 1 << 16)

    def count(tile: Tile, value: Word) -> Int:
        def step(so_far: Int, column: int) -> Int:
            return ops.ite(ops.eq(tile.value(0, column), value), so_far + 1, so_far)

        return t.fold(0, tile.valid_columns, 0, step)

    for at in t.positions(*t.result.valid):
        value, given = t.result.value(*at), ops.and_(t.ok, t.result.is_valid(*at))
        expected = count(t.tile("source0"), value) + count(t.tile("source1"), value)
        says = "each value comes as often as in the sources"
        yield same(says, count(t.result, value), expected, given=given, element=("destination0", *at))
