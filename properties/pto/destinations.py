"""Claims about a destination tile that several ops share."""

from collections.abc import Iterator

from concrete.pto.vocabulary import DataType, Pad
from symbolic.claims.claim import Claim, same
from symbolic.pto.model.datatypes import BITS, INTEGERS, LARGEST_FLOAT, SIGNED
from symbolic.pto.transition import Transition
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word
from symbolic.terms.tables import one_of


def placed(
    t: Transition, row: Int, column: Int, expected: Word, given: Bool = True, inherits: bool = False
) -> Iterator[Claim]:
    """The result's element is defined and has these bits.

    With `inherits` its flag is copied from a source, so it is claimed only if the sources' summaries are
    true.
    """
    result, given = t.result, ops.and_(t.ok, t.result.is_valid(row, column), given)
    at = ("destination", row, column)
    says, defined = "each element has the right value", (True, result.defined(row, column))
    yield same(says, result.value(row, column), expected, given=given, element=at, defined=defined)
    complete = [
        result.contents_defined,
        ops.eq(result.defined_valid_elements, result.valid_rows * result.valid_columns),
    ]
    given = ops.and_(given, not inherits or t.truthful())
    yield Claim("the valid region is defined", [result.defined(row, column), *complete], given, element=at)


def _extreme(dtype: DataType, pad: Pad) -> int:
    width = BITS[dtype]
    if dtype in INTEGERS:
        least = -(1 << width - 1) if dtype in SIGNED else 0
        return (least if pad == Pad.Min else least - 1) % (1 << width)
    return LARGEST_FLOAT.get(dtype, 0) | (pad == Pad.Min) << width - 1


def padded(
    t: Transition, says: str, row: Int, column: Int, pad: Int, given: Bool, as_bit: Bool = False
) -> Claim:
    """The element is zero, or the type's extreme. Of a float with no stated extreme it is only defined."""
    result, dtype = t.result, t.result.data_type
    most, least = (
        one_of(dtype, [bits.const(64, _extreme(d, p)) for d in DataType]) for p in (Pad.Max, Pad.Min)
    )
    expected = ops.ite(ops.eq(pad, Pad.Max), most, ops.ite(ops.eq(pad, Pad.Min), least, bits.zeros(64)))
    expected = ops.ite(as_bit, expected & bits.const(64, 1), expected)
    stated = ops.or_(ops.among(pad, (Pad.Zero, Pad.Null)), ops.among(dtype, (*INTEGERS, *LARGEST_FLOAT)))
    actual = result.value(row, column)
    holds = [result.defined(row, column), ops.implies(stated, ops.eq(actual, expected))]
    at = "destination", row, column
    return Claim(says, holds, ops.and_(t.ok, given), expected, actual, at, defined=(True, holds[0]))


def undefined_padding(t: Transition, given: Bool = True) -> Claim:
    row, column = t.position()
    given = ops.and_(t.ok, given, t.result.is_padding(row, column))
    at = ("destination", row, column)
    return same("the padding is undefined", t.result.defined(row, column), False, given=given, element=at)
