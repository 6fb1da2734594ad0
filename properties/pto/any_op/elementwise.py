"""The families whose result at a row and a column comes from the operands there, or from a broadcast."""

from collections.abc import Callable, Iterator

from concrete.pto import profile
from properties.pto.any_op.arithmetic import BINARY, ZERO, binary, by_type, is_negative, less, placed, word
from properties.pto.any_op.catalogue import placement
from symbolic.claims.claim import Claim
from symbolic.pto.any_op import AnyOp
from symbolic.pto.model.datatypes import low_bits
from symbolic.pto.model.memory import multiply
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word


def _second(t: AnyOp, role: str, like: str) -> Callable[[Int, Int], Word]:
    """A tile's element, or the scalar that stands in for that tile, cut to the width of another."""
    if role in t.args:
        return lambda *at: word(t.tile(role), *at)
    return lambda *_: low_bits(t.args.scalar0, t.tile(like).bits)


@placement(f"T({BINARY})", "destination0 source0 source1")
@placement(f"T({BINARY})S", "destination0 source0 scalar0")
def combined(t: AnyOp, name: str) -> Iterator[Claim]:
    """Each element is the operation on the two operands' elements, or on an element and the scalar."""
    left, right = t.tile("source0"), _second(t, "source1", "source0")
    return placed(t, lambda *at: binary(t, name, left, word(left, *at), right(*at)))


@placement(f"TPART({BINARY})", "destination0 source0 source1")
def partial(t: AnyOp, name: str) -> Iterator[Claim]:
    """Where both sources have an element they are combined, and elsewhere the one that there is is copied."""
    left, right = t.tile("source0"), t.tile("source1")

    def element(*at: Int) -> Word:
        a, b = word(left, *at), word(right, *at)
        both = ops.and_(left.is_valid(*at), right.is_valid(*at))
        return t.new_run().branch(
            both, lambda: binary(t, name, left, a, b), lambda: ops.ite(left.is_valid(*at), a, b)
        )

    return placed(t, element)


@placement("TFMA", "destination0 source0 source1 source2")
def fused(t: AnyOp) -> Iterator[Claim]:
    """Each element is the product of the first two sources' elements, plus the third's."""
    tiles = [t.tile(role) for role in t.sources]

    def element(*at: Int) -> Word:
        a, b, c = (tile.value(*at) for tile in tiles)
        stored = (word(tile, *at) for tile in tiles)
        result: Word = by_type(
            t,
            tiles[0],
            lambda: multiply(a, b) + c,
            lambda: t.call(profile.FUSED, t.type_of(tiles[0]), *stored)[0],
        )
        return result

    return placed(t, element)


@placement("T(ABS|NEG|NOT|RELU)", "destination0 source0")
def unary(t: AnyOp, name: str) -> Iterator[Claim]:
    """Each element is the operation on the source's."""
    source = t.tile("source0")

    def element(*at: Int) -> Word:
        a = word(source, *at)
        if_negative = ZERO if name == "RELU" else ZERO - a
        signed = ops.ite(is_negative(source, a), if_negative, a)
        result: Word = by_type(
            t,
            source,
            lambda: {"NEG": ZERO - a, "NOT": bits.invert(a)}.get(name, signed),
            lambda: t.call(profile.FIXED_UNARY, f"{profile.UNARY_}{name}", t.type_of(source), a)[0],
        )
        return result

    return placed(t, element)


@placement("T(EXP|LOG|RECIP|R?SQRT)", "destination0 source0")
def special_function(t: AnyOp, name: str) -> Iterator[Claim]:
    """Each element is the architecture's value for a special operand, and otherwise the profile's."""
    source = t.tile("source0")

    def element(*at: Int) -> Word:
        args = f"{profile.UNARY_}{name}", t.type_of(source), word(source, *at)
        special, value, _ = t.call(profile.SPECIAL_UNARY, *args)
        result: Word = t.new_run().branch(special, lambda: value, lambda: t.call(profile.UNARY, *args)[0])
        return result

    return placed(t, element)


@placement("TCMPS?", "destination0 source0 comparison")
def compared(t: AnyOp) -> Iterator[Claim]:
    """Each bit says whether the two operands' elements, or an element and the scalar, compare so."""
    left, right, how = t.tile("source0"), _second(t, "source1", "source0"), t.args.comparison

    def of_integers(a: Word, b: Word) -> Bool:
        below, above = less(left, a, b), less(left, b, a)
        strict = {"LT": below, "GT": above, "NE": ops.or_(below, above)}
        denied = {name: ops.not_(strict[other]) for name, other in (("GE", "LT"), ("LE", "GT"), ("EQ", "NE"))}
        each = (strict | denied).items()
        return ops.or_(*(ops.and_(ops.eq(how, t.label(f"{profile.COMPARISON_}{n}")), so) for n, so in each))

    def element(*at: Int) -> Word:
        a, b = word(left, *at), right(*at)
        holds = by_type(
            t,
            left,
            lambda: of_integers(a, b),
            lambda: t.call(profile.COMPARE, how, t.type_of(left), a, b)[0],
        )
        return bits.zero_extend(bits.from_bool(holds), 64)

    return placed(t, element)


@placement("TSELS?", "destination0 source0 source1")
def selected(t: AnyOp) -> Iterator[Claim]:
    """Each element is the first operand's where the mask is set, and otherwise the second's or the scalar."""
    mask, first, second = t.tile("source0"), t.tile("source1"), _second(t, "source2", "source1")
    return placed(t, lambda *at: ops.ite(bits.bit(word(mask, *at), 0), word(first, *at), second(*at)))


@placement("TCVT", "destination0 source0 numeric_control")
@placement("T(QUANT|DEQUANT)", "destination0 source0 scalar0 scalar1 numeric_control")
def converted(t: AnyOp, name: str = "") -> Iterator[Claim]:
    """Each element is what the spec's conversion makes of the source's, with these types and this control."""
    source = t.tile("source0")
    function = profile.SCALING[name] if name else profile.CONVERT
    rest = [t.args.scalar0, t.args.scalar1] if name else []
    rest += [t.type_of(source), t.type_of(t.tile("destination0")), t.args.numeric_control]
    return placed(t, lambda *at: t.call(function, word(source, *at), *rest)[0])


@placement(f"T(ROW|COL)EXPAND({BINARY}|EXPDIF|)", "destination0 source0")
def expanded(t: AnyOp, axis: str, name: str) -> Iterator[Claim]:
    """Each row, or each column, is combined with its one element of the last source."""
    source, broadcast = t.tile("source0"), t.tile(t.sources[-1])

    def element(row: Int, column: Int) -> Word:
        shared = word(broadcast, row, 0) if axis == "ROW" else word(broadcast, 0, column)
        if not name:
            return shared
        if name != "EXPDIF":
            return binary(t, name, source, word(source, row, column), shared)
        args = t.type_of(source), t.type_of(t.tile("destination0")), word(source, row, column), shared
        result: Word = t.call(profile.EXPAND, profile.EXPDIF, *args)[0]
        return result

    return placed(t, element)
