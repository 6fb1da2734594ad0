"""The families that take a whole row or column together: reductions, histograms and sorts."""

from collections.abc import Callable, Iterator

from concrete.pto import profile
from concrete.pto.vocabulary import DataType
from properties.pto.any_op.arithmetic import ZERO, binary, by_type, less, own_bits, placed, word
from properties.pto.any_op.catalogue import placement
from properties.pto.any_op.rearranging import one
from symbolic.claims.claim import Claim, same
from symbolic.pto.any_op import AnyOp
from symbolic.pto.transition import Tile
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word
from symbolic.terms.loop_terms import Point

_STEPS = {"SUM": "ADD", "PROD": "MUL"}


class _Line:
    """The row or the column of the source that an element of the result comes from."""

    def __init__(self, t: AnyOp, axis: str, name: str, at: Point) -> None:
        self.t, self.name, self.source, self._by_row = t, name, t.tile("source0"), axis == "ROW"
        self._own, self.length = at[not self._by_row], self.source.valid[self._by_row]
        identities = {"SUM": ZERO, "OR": ZERO, "XOR": ZERO, "PROD": one(self.source)}
        first, initial = (0, identities[name]) if name in identities else (1, self.at(0))
        self.before = t.fold(first, self.length, initial, self.step, own_bits(self.source))

    def at(self, n: Int) -> Word:
        return word(self.source, self._own, n) if self._by_row else word(self.source, n, self._own)

    def step(self, so_far: Word, n: Int) -> Word:
        return binary(self.t, _STEPS.get(self.name, self.name), self.source, so_far, self.at(n))

    def improves(self, n: Int) -> Bool:
        """Whether this element is a new extreme."""
        if (n > 0) is False:
            return False
        best, next = self.before(n), self.at(n)

        def is_taken() -> Bool:
            new = self.step(best, n)
            return ops.and_(ops.eq(new, next), ops.not_(ops.eq(new, best)))

        pair = (best, next) if self.name == "MAX" else (next, best)
        return ops.and_(n > 0, by_type(self.t, self.source, lambda: less(self.source, *pair), is_taken))


@placement("T(ROW|COL)(SUM|PROD|MAX|MIN|AND|OR|XOR)", "destination0 source0")
def reduced(t: AnyOp, axis: str, name: str) -> Iterator[Claim]:
    """Each row or column is folded from its first element on."""

    def element(*at: Int) -> Word:
        line = _Line(t, axis, name, at)
        return line.before(line.length)

    return placed(t, element)


@placement("T(ROW|COL)ARG(MAX|MIN)", "destination0 source0")
def located(t: AnyOp, axis: str, name: str) -> Iterator[Claim]:
    """Each element says where its row or column has its extreme. Of equal ones it names the first."""
    for at in t.positions(*t.result.valid):
        line, index = _Line(t, axis, name, at), t.result.value(*at)

        def is_named(n: Int, line: _Line = line, index: Word = index) -> Bool:
            return ops.and_(ops.eq(n, bits.uint(index)), ops.or_(ops.eq(n, 0), line.improves(n)))

        def is_later(n: Int, line: _Line = line, index: Word = index) -> Bool:
            return ops.and_(n > bits.uint(index), line.improves(n))

        holds = [t.some([line.length], is_named), ops.not_(t.some([line.length], is_later))]
        given, says = ops.and_(t.ok, t.result.is_valid(*at)), "each element names the first extreme"
        yield Claim(says, holds, given, actual=index, element=("destination0", *at))


def _count(t: AnyOp, end: Int, holds: Callable[[Int], Bool]) -> Word:
    return t.fold(0, end, ZERO, lambda so_far, n: ops.ite(holds(n), so_far + 1, so_far))(end)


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

        return _count(t, source.valid_columns, counts)

    return placed(t, element)


def _in_order(t: AnyOp, left: Word, right: Word) -> Bool:
    result, falling = t.result, t.args.flag0
    in_order: Bool = by_type(
        t,
        result,
        lambda: ops.not_(ops.ite(falling, less(result, left, right), less(result, right, left))),
        lambda: t.call(profile.SORTS_BEFORE, left, right, falling, t.type_of(result)),
    )
    return in_order


def _ordered(t: AnyOp, group: Int) -> Iterator[Claim]:
    result = t.result
    for row, column in t.positions(*result.valid):
        given = ops.and_(t.ok, result.is_valid(row, column + 1), ops.not_(ops.eq((column + 1) % group, 0)))
        if given is not False:
            in_order = _in_order(t, result.value(row, column), result.value(row, column + 1))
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

        def repeats(other: Int, row: Int = row, start: Int = start, index: Word = index) -> Bool:
            return ops.and_(other >= start, ops.eq(indices.value(row, other), index))

        yield Claim(
            "the indices are a permutation", [inside, ops.not_(t.some([column], repeats))], given, element=at
        )
        says = "each element is the one that its index names"
        yield same(says, t.result.value(row, column), source.value(row, origin), given=given, element=at)


@placement("TMRGSORT", "destination0 source0 source1 flag0")
def merged(t: AnyOp) -> Iterator[Claim]:
    """The result is in order, and has each value as often as the two sources do."""
    yield from _ordered(t, 1 << 16)

    def count(tile: Tile, value: Word) -> Word:
        return _count(t, tile.valid_columns, lambda column: ops.eq(tile.value(0, column), value))

    for at in t.positions(*t.result.valid):
        value, given = t.result.value(*at), ops.and_(t.ok, t.result.is_valid(*at))
        expected = count(t.tile("source0"), value) + count(t.tile("source1"), value)
        says = "each value comes as often as in the sources"
        yield same(says, count(t.result, value), expected, given=given, element=("destination0", *at))
