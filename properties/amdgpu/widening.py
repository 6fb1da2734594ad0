"""Wide and packed operations mean the same once they are done in 32-bit halves."""

from collections.abc import Callable, Iterator

from concrete.amdgpu.vocabulary import Bank, Extension
from properties.amdgpu.suite import SUITE, WHOLE, pick_bank
from symbolic.claims.claim import Claim, same
from symbolic.claims.properties import Defect
from symbolic.claims.scenario import Domain, Scenario
from symbolic.terms import bits
from symbolic.terms.bits import extract, sint, uint
from symbolic.terms.dag import Bool, Int, Word
from symbolic.terms.ops import among, and_, eq, implies, ite, le, lt, not_

_KINDS = Domain([kind.value for kind in Extension])
_AT_16_BITS: dict[str, Callable[[Word, Word], Word]] = {
    "add": bits.add,
    "sub": bits.sub,
    "mul": bits.mul,
    "shl": lambda a, b: bits.shift_left(a, uint(b)),
    "lshr": lambda a, b: bits.shift_right(a, uint(b)),
    "ashr": lambda a, b: bits.shift_right(a, uint(b), arithmetic=True),
    "smin": lambda a, b: ite(le(sint(a), sint(b)), a, b),
    "smax": lambda a, b: ite(le(sint(a), sint(b)), b, a),
    "umin": lambda a, b: ite(le(uint(a), uint(b)), a, b),
    "umax": lambda a, b: ite(le(uint(a), uint(b)), b, a),
    "abs": lambda a, _: ite(lt(sint(a), 0), 0 - a, a),
}


def _extends(says: str, kind: Extension, result: Word, source: Word, given: Bool = True) -> Claim:
    if kind == Extension.ANY:
        return same(says, extract(result, 0, source.width), source, given=given)
    extend = bits.sign_extend if kind == Extension.SIGN else bits.zero_extend
    return same(says, result, extend(source, result.width), given=given)


@SUITE.property("high-half", "extend", domain=_KINDS)
def high_half(s: Scenario) -> Iterator[Claim]:
    """extendLow32IntoHigh32 completes the extension. Its boolean flag needs a low half of 0 or -1."""
    kind, low, boolean = Extension(s.split), s.pick.bits("low", 32), s.pick.boolean("boolean")
    high = s.model.widening.extend_low_into_high(kind, low, boolean, s.pick.bits("junk", 32))
    allowed = implies(and_(boolean, kind == Extension.SIGN), among(low, (bits.zeros(32), bits.ones(32))))
    yield _extends("the two halves are the extension", kind, bits.concat(high, low), low, allowed)


@SUITE.property("value", "extend", domain=_KINDS)
def extend(s: Scenario) -> Iterator[Claim]:
    """An s1, s8, s16 or s32 extends to s64 rightly from every bank, whatever lies above it."""
    kind, bank = Extension(s.split), pick_bank(s, "bank", Bank.SGPR)
    source, junk = s.pick.bits("source", 32), s.pick.bits("junk", 64)
    for size in (1, 8, 16, 32):
        result = s.model.widening.extend(kind, size, bank, source, junk)
        typed = not_(eq(bank, Bank.AGPR if size == 1 else Bank.VCC))
        yield _extends(f"an s{size} is extended", kind, result, extract(source, 0, size), typed)


def _size(s: Scenario) -> Int:
    return s.pick.integer("size", 1, 63)


def _sign_extended_in_place(s: Scenario, lowering: Callable[[Word, Int], Word]) -> Iterator[Claim]:
    value, size = s.pick.bits("value", 64), _size(s)
    above = bits.shift_left(bits.ones(64), size)
    expected = ite(bits.bit(value, size - 1), value | above, value & bits.invert(above))
    yield same("the bits above the field copy its top bit", lowering(value, size), expected)


_WRONG_HALF = Defect(
    "wrong-half",
    "LLVM 19 lowers a G_SEXT_INREG of 33 to 63 bits in a VGPR s64 by extending the low half into the high.",
    lambda s: lt(32, _size(s)),
)


@SUITE.property("value", "sext-inreg", domain=WHOLE, defects=[_WRONG_HALF])
def sext_inreg(s: Scenario) -> Iterator[Claim]:
    """LLVM's lowering of G_SEXT_INREG on a VGPR s64 extends the field's sign."""
    return _sign_extended_in_place(s, s.model.widening.sext_inreg)


@SUITE.property("corrected", "sext-inreg", domain=WHOLE)
def sext_inreg_corrected(s: Scenario) -> Iterator[Claim]:
    """Reading the high half makes the lowering right for every width."""
    return _sign_extended_in_place(s, s.model.widening.sext_inreg_corrected)


@SUITE.property("halves", "unpack-v2s16", domain=_KINDS)
def halves(s: Scenario) -> Iterator[Claim]:
    """unpackV2S16ToS32 extends each element, so packing the low halves again returns the pair."""
    kind, pair = Extension(s.split), s.pick.bits("pair", 32)
    for n, half in enumerate(s.model.widening.unpack(kind, pair)):
        yield _extends(f"element {n} is extended", kind, half, extract(pair, 16 * n, 16))


@SUITE.property("arithmetic", "unpack-v2s16", domain=Domain(tuple(_AT_16_BITS)))
def arithmetic(s: Scenario) -> Iterator[Claim]:
    """Unpacking, working in 32 bits and truncating is the 16-bit operation, for shifts by less than 16."""
    op, a, b = s.split, s.pick.bits("a", 32), s.pick.bits("b", 32)
    result = s.model.widening.packed(op, a, b)
    for n in (0, 1):
        x, y, z = (extract(word, 16 * n, 16) for word in (a, b, result))
        defined = implies(op in ("shl", "lshr", "ashr"), lt(uint(y), 16))
        yield same(f"element {n} of {op} is right", z, _AT_16_BITS[op](x, y), given=defined)
