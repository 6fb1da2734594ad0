"""The spec's known defects, each as a condition on an op's inputs. docs/defects.md has their cases."""

from collections.abc import Callable
from itertools import product
from typing import Any

from concrete.pto.vocabulary import DataType, Pad
from symbolic.claims.properties import Defect
from symbolic.pto.interface import Record
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import low_bits
from symbolic.pto.transition import Transition
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, as_constant
from symbolic.terms.tables import one_of

Condition = Callable[[Transition], Bool]


def known(id: str, **more: Any) -> Callable[[Condition], Defect]:
    """Make a defect of a condition. Its docstring is the summary."""
    return lambda condition: Defect(id, " ".join((condition.__doc__ or "").split()), condition, **more)


def _packed(t: Transition, operand: str, width: int) -> Bool:
    tile = t.tile(operand)
    return t.decide(ops.and_(shapes.is_packed(tile), ops.eq(tile.bits, width)))


@known("four-bit-index")
def four_bit_index(t: Transition) -> Bool:
    """Gathers and scatters take a whole payload word for each index, though four-bit indices share words."""
    return _packed(t, "indices", 4)


@known("packed-index")
def packed_index(t: Transition) -> Bool:
    """They misread in the same way an index tile of more than 32,768 bytes, which is packed too."""
    return _packed(t, "indices", 8)


@known("packed-source")
def packed_source(t: Transition) -> Bool:
    """A scatter takes a whole payload word for each element of a source of more than 32,768 bytes."""
    return _packed(t, "source", 8)


@known("packed-destination")
def packed_destination(t: Transition) -> Bool:
    """A gather into a tile of more than 32,768 bytes indexes past the payload when it pads."""
    return _packed(t, "destination", 8)


@known("predicate-index")
def predicate_index(t: Transition) -> Bool:
    """Gathers and scatters accept a predicate tile as indices, and take a payload word for each bit."""
    return t.tile("indices").predicate


@known("predicate-data")
def predicate_data(t: Transition) -> Bool:
    """They accept one as the source or the destination too, and read or write a word for each bit."""
    return t.tile("source" if "source" in t.args else "destination").predicate


def overcharged(mask: Record) -> Bool:
    return mask.rows * mask.columns > mask.capacity_bytes


@known("mask-capacity")
def mask_capacity(t: Transition) -> Bool:
    """Allocation charges a predicate tile a bit for each element, but the descriptor check a byte."""
    return ops.and_(t.tile("mask").predicate, overcharged(t.tile("mask")))


@known("undefined-index")
def undefined_index(t: Transition) -> Bool:
    """MGATHER's legality accepts an index tile that is not wholly defined, and its handler asserts on it."""
    return ops.not_(t.tile("indices").contents_defined)


def _segment(t: Transition) -> Int:
    width: Int = one_of(bits.uint(bits.extract(t.args.control, 8, 8)), [2, 4, 8, 16, 32])
    return width


def _xor_lane(t: Transition, row: Int, word: Int) -> Int:
    width = _segment(t)
    crossed = bits.of_int(row % width, 5) ^ bits.extract(t.tile("controls").element(row, word)[0], 0, 5)
    return row // width * width + bits.uint(crossed)


def _overflowing_lane(t: Transition) -> dict[str, Any]:
    places = product(*(range(as_constant(extent)) for extent in t.tile("controls").valid))
    row, word = next(place for place in places if _xor_lane(t, *place) > 31)
    said = f"XOR mode, in segments of {_segment(t)}; row {row} asks for lane {_xor_lane(t, row, word)}"
    return {"element": ["controls", row, word], "notes": [["control", said]]}


@known("xor-lane-overflow", explained=_overflowing_lane)
def xor_lane_overflow(t: Transition) -> Bool:
    """TSHUF's XOR mode casts the lane to 0..31 before it checks that the lane is within the segment."""
    is_xor = ops.eq(bits.extract(t.args.control, 0, 8), bits.const(8, 2))
    return ops.and_(is_xor, t.pick.exists(t.tile("controls").valid, lambda *at: _xor_lane(t, *at) > 31))


@known("s4-pad")
def s4_pad(t: Transition) -> Bool:
    """S4X2 has no pad values of its own, so it pads with -1 for Max and 0 for Min."""
    return ops.and_(
        ops.eq(t.tile("destination").data_type, DataType.S4X2), ops.among(t.before.pad, (Pad.Max, Pad.Min))
    )


@known("stale-carrier-bits")
def stale_carrier_bits(t: Transition) -> Bool:
    """TPERMUTE and TSHUF write into the destination's old words, and keep the bits above the element."""
    old = t.tile("destination")

    def dirty(row: Int, column: Int) -> Bool:
        word = old.element(row, column)[0]
        return ops.not_(ops.eq(word, low_bits(word, old.bits)))

    return t.pick.exists(old.valid, dirty)


MISREAD_INDICES = (four_bit_index, packed_index, predicate_index)
MISREAD_STORES = (*MISREAD_INDICES, packed_source, predicate_data)
