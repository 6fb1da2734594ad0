"""TPERMUTE, TSHUF, TPACK and TUNPACK move the right bytes."""

from collections.abc import Callable, Iterator

from concrete.pto.vocabulary import DataType, Layout
from properties.pto import defects
from properties.pto.destinations import placed
from properties.pto.suite import SUITE
from symbolic.claims.claim import Claim, same
from symbolic.pto.model.shapes import row_bytes, valid_bytes
from symbolic.pto.operands import OPERANDS, Operands
from symbolic.pto.transition import Tile, Transition
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word
from symbolic.terms.loop_terms import before
from symbolic.terms.tables import one_of


def control_field(control: Word, number: int) -> Int:
    return bits.uint(bits.extract(control, 8 * number, 8))


def _nibble(tile: Tile, row: Int, position: Int) -> Word:
    """A row as a string of nibbles, which is zero past its valid end."""
    per_element = tile.bits // 4
    column = position // per_element
    nibble = bits.extract(tile.element(row, column)[0], 4 * (position % per_element), 4)
    return ops.ite(column < tile.valid_columns, nibble, bits.zeros(4))


def _bytes_placed(t: Transition, expected: Callable[[Int, Int, Int], Word]) -> Iterator[Claim]:
    """`expected(row, byte, half)` gives each half of each byte of the result."""
    row, byte = t.pick.point(row=31, byte=65535)
    half, result = t.pick.integer("half", 0, 1), t.result
    column = (2 * byte + half) // (result.bits // 4)
    actual = _nibble(result, row, 2 * byte + half)
    given, at = ops.and_(t.ok, result.is_valid(row, column)), ("destination", row, column)
    yield same(
        "each half of each byte is the selected one",
        actual,
        expected(row, byte, half),
        given=given,
        element=at,
    )
    yield from list(placed(t, row, column, bits.zeros(64)))[1:]


@SUITE.property("placement", "TPERMUTE", domain=OPERANDS)
def permute_placement(t: Transition) -> Iterator[Claim]:
    """A byte's index counts through that cell's row of the first source, and then of the second."""
    span = row_bytes(t.result.layout)

    def selected(row: Int, byte: Int, half: Int) -> Word:
        index = bits.uint(bits.extract(t.tile("indices").element(row, byte)[0], 0, 8))
        position = 2 * (byte // span * span + index % span) + half
        return ops.ite(
            index < span, *(_nibble(t.tile(each), row, position) for each in ("source0", "source1"))
        )

    yield from _bytes_placed(t, selected)


@SUITE.property("placement", "TSHUF", domain=OPERANDS)
def shuffle_placement(t: Transition) -> Iterator[Claim]:
    """A word comes from the row above, below, across or at an index, if that row is valid and in its segment.

    If it is not, the word is the row's own or zero.
    """
    mode, code, boundary = (control_field(t.args.control, n) for n in range(3))
    width, source = one_of(code, [2, 4, 8, 16, 32]), t.tile("source")

    def shuffled(row: Int, byte: Int, half: Int) -> Word:
        b, own = bits.extract(t.tile("controls").element(row, byte // 4)[0], 0, 5), row % width
        up, down, across = own - bits.uint(b), own + bits.uint(b), bits.uint(bits.of_int(own, 5) ^ b)
        other = ops.ite(ops.eq(mode, 2), across, bits.uint(b) % width)
        lane = ops.ite(ops.eq(mode, 0), up, ops.ite(ops.eq(mode, 1), down, other))
        there = ops.and_(ops.between(0, lane, width - 1), row - own + lane < source.valid_rows)
        fallback = ops.ite(ops.eq(boundary, 0), _nibble(source, row, 2 * byte + half), bits.zeros(4))
        return ops.ite(there, _nibble(source, row - own + lane, 2 * byte + half), fallback)

    yield from _bytes_placed(t, shuffled)


def low_bytes(word: Word, count: Int) -> Word:
    return word & bits.invert(bits.shift_left(bits.ones(64), 8 * count))


@SUITE.property("placement", "TPACK", domain=OPERANDS)
def pack_placement(t: Transition) -> Iterator[Claim]:
    """Each word is the first source's low bytes, then the second's, then zeros."""
    row, column = t.position()
    low = control_field(t.args.control, 0)
    high = control_field(t.args.control, 1)
    first, second = (t.tile(each).value(row, column) for each in ("source0", "source1"))
    yield from placed(
        t, row, column, low_bytes(first, low) | bits.shift_left(low_bytes(second, high), 8 * low)
    )


@SUITE.property("placement", "TUNPACK", domain=OPERANDS)
def unpack_placement(t: Transition) -> Iterator[Claim]:
    """Each word is a run of the source's bytes, zero-extended."""
    row, column = t.position()
    first = control_field(t.args.control, 0)
    count = control_field(t.args.control, 1)
    yield from placed(
        t, row, column, low_bytes(bits.shift_right(t.tile("source").value(row, column), 8 * first), count)
    )


@SUITE.property("clean-carriers", "TPACK", "TUNPACK", domain=OPERANDS)
@SUITE.property("clean-carriers", "TPERMUTE", "TSHUF", domain=OPERANDS, defects=[defects.stale_carrier_bits])
def clean_carriers(t: Transition) -> Iterator[Claim]:
    """A result's payload word has no bits set above its element.

    Such bits can be seen: ReadTileElement returns them, and TPERMUTE's legality takes them for an index.
    """
    row, column = t.position()
    word, given = t.result.element(row, column)[0], ops.and_(t.ok, t.result.is_valid(row, column))
    at = ("destination", row, column)
    yield same(
        "the bits above an element are zero", word, t.result.value(row, column), given=given, element=at
    )


def _bad_index(t: Transition) -> tuple[Bool, tuple[Int, Int]]:
    """That some position holds the first index whose low byte is too large, and that position."""
    indices, limit, at = t.tile("indices"), 2 * row_bytes(t.tile("destination").layout), t.position()

    def too_large(row: Int, column: Int) -> Bool:
        return bits.uint(bits.extract(indices.element(row, column)[0], 0, 8)) >= limit

    earlier = t.pick.exists(indices.valid, lambda *other: ops.and_(before(other, at), too_large(*other)))
    return ops.and_(indices.is_valid(*at), too_large(*at), ops.not_(earlier)), (at[0], at[1])


def _sound_descriptors(t: Transition) -> Bool:
    result, indices = t.tile("destination"), t.tile("indices")
    fields = ("layout", "data_type", "valid_rows", "valid_columns")
    return ops.and_(
        ops.among(result.layout, (Layout.CUBE_M16, Layout.CUBE_M32)),
        *(ops.eq(t.tile(each)[field], result[field]) for each in ("source0", "source1") for field in fields),
        ops.eq(indices.layout, result.layout),
        ops.eq(indices.data_type, DataType.U8),
        ops.eq(indices.valid_rows, result.valid_rows),
        ops.eq(indices.valid_columns, valid_bytes(result)),
    )


@SUITE.property("validate-before-write", "TPERMUTE", domain=Operands(bypass=True))
def validate_before_write(t: Transition) -> Iterator[Claim]:
    """An index that is too large is illegal, and with legality bypassed it stops the handler in time."""
    bad, (row, column) = _bad_index(t)
    at = ("indices", row, column)
    if not t.bypass:
        yield same("an index that is too large is illegal", t.legal, False, given=bad, element=at)
        return
    bad, leads = ops.and_(bad, _sound_descriptors(t)), ops.and_(ops.eq(row, 0), ops.eq(column, 0))
    stopped = [t.failed, ops.not_(t.wrote_a_tile)]
    says = "the handler stops at {} before it writes a tile"
    yield Claim(says.format("a later bad index"), stopped, ops.and_(bad, ops.not_(leads)), element=at)
    yield Claim(says.format("a bad first index"), stopped, ops.and_(bad, leads), element=at)
