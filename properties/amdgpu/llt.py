"""Splitting and widening a type keeps its bits and its elements."""

from collections.abc import Iterator

from concrete.amdgpu.vocabulary import LowLevelType
from properties.amdgpu.suite import SUITE, bounded, pick_generation
from symbolic.claims.claim import Claim, same
from symbolic.claims.scenario import Domain, Scenario
from symbolic.terms import bits
from symbolic.terms.dag import Bool, Int
from symbolic.terms.ops import and_, between, div, eq, implies, ite, le, lt, mod, not_
from symbolic.terms.tables import one_of

# One split for each element size keeps the arithmetic linear.
_SIZES = (1, 2, 4, 8, 16, 24, 32, 48, 64, 128)
_TYPES = Domain(("scalar", *_SIZES))
_DIVISORS_OF_128 = Domain(("scalar", *(size for size in _SIZES if 128 % size == 0)))
_OF_96_BITS = {"s96": LowLevelType(0, 96)} | {
    f"<{96 // n} x s{n}>": LowLevelType(96 // n, n) for n in (8, 16, 32)
}


def _type(s: Scenario) -> LowLevelType[Int]:
    """Up to the most that an LLT's fields hold."""
    if s.split == "scalar":
        return LowLevelType(0, s.pick.integer("size", 1, 2**32 - 1))
    return LowLevelType(s.pick.integer("elements", 2, 2**16 - 1), s.split)


def _total(ty: LowLevelType[Int]) -> Int:
    return ite(eq(ty.elements, 0), ty.size, ty.elements * ty.size)


def _length(s: Scenario, ty: LowLevelType[Int]) -> Int:
    """A scalar's bits or a vector's elements. With `_of_its_kind`, this fixes a part's size."""
    return ty.size if s.split == "scalar" else ite(eq(ty.elements, 0), 1, ty.elements)


def _of_its_kind(s: Scenario, part: LowLevelType[Int]) -> Claim:
    bounded(s, f"vector elements of {', '.join(map(str, _SIZES))} bits")
    if s.split == "scalar":
        return Claim("a part of a scalar is a scalar", eq(part.elements, 0))
    return Claim("a part keeps the element type", and_(eq(part.size, s.split), not_(eq(part.elements, 1))))


@SUITE.property("sizes", "half-type", domain=_TYPES)
def half(s: Scenario) -> Iterator[Claim]:
    """getHalfSizedType halves an even type and keeps its elements. One element is a scalar."""
    ty = _type(s)
    part = s.model.llt.half(ty)
    even = eq(mod(_length(s, ty), 2), 0)
    yield same("two halves make the whole", 2 * _length(s, part), _length(s, ty), given=even)
    yield _of_its_kind(s, part)


@SUITE.property("sizes", "split-type", domain=_TYPES)
def split(s: Scenario) -> Iterator[Claim]:
    """splitUnequalType cuts at the given size, if that is inside the type and between two elements."""
    ty, kept = _type(s), s.pick.integer("kept", 1, 2**32 - 1)
    first, second = s.model.llt.split_unequal(ty, kept if s.split == "scalar" else kept * s.split)
    inside = lt(kept, _length(s, ty))
    yield same("the first part has the given size", _length(s, first), kept, given=inside)
    yield same("the second part is the rest", _length(s, second), _length(s, ty) - kept, given=inside)
    yield _of_its_kind(s, first)
    yield _of_its_kind(s, second)


@SUITE.property("sizes", "widen-type", domain=_DIVISORS_OF_128)
def widen(s: Scenario) -> Iterator[Claim]:
    """widen96To128 gives 128 bits of the same elements, if they divide 128."""
    wide = s.model.llt.widen(_type(s))
    yield same("the result has 128 bits", _total(wide), 128)
    if s.split == "scalar":
        yield same("a scalar stays a scalar", wide.elements, 0)
    else:
        yield Claim("a vector keeps its element type", and_(le(1, wide.elements), eq(wide.size, s.split)))


def _align(s: Scenario) -> Int:
    return one_of(s.pick.integer("log_align", 0, 31), [2**n for n in range(32)])


@SUITE.property("value", "load96", domain=Domain(tuple(_OF_96_BITS)))
def load_value(s: Scenario) -> Iterator[Claim]:
    """A uniform 96-bit load yields the same 12 bytes whether it is split, widened or left whole."""
    memory = s.pick.bits("memory", 128)
    value = s.model.llt.read96(pick_generation(s), _OF_96_BITS[s.split], _align(s), memory)
    yield same("the parts make up the value", value, bits.extract(memory, 0, 96))


@SUITE.property("footprint", "load96", domain=Domain(tuple(_OF_96_BITS)))
def footprint(s: Scenario) -> Iterator[Claim]:
    """It touches no 16-byte block that the original does not, so it cannot fault where that would not."""
    align, address = _align(s), s.pick.integer("address", 0, 2**64 - 1)
    loads = s.model.llt.load96(pick_generation(s), _OF_96_BITS[s.split], align)

    def within(part: LowLevelType[Int], offset: Int) -> Bool:
        last = address + offset + div(_total(part), 8) - 1
        blocks = and_(le(0, offset), between(div(address, 16), div(last, 16), div(address + 11, 16)))
        return implies(lt(0, _total(part)), blocks)

    parts = [within(loads.first, 0), within(loads.second, loads.second_offset)]
    yield Claim("each load stays within the original's blocks", parts, eq(mod(address, align), 0))
    widened = and_(eq(mod(address, align), 0), lt(96, _total(loads.first)))
    last = address + div(_total(loads.first), 8) - 1
    yield same("a widened load stays in one block", div(last, 16), div(address, 16), given=widened)
