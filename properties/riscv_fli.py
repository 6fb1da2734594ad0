"""What FLI and its classifier must do, over every bit pattern of each format."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from concrete.fli_vocabulary import FORMATS, Format, Hart, Kind
from symbolic.claims.claim import Claim, same
from symbolic.claims.properties import Suite
from symbolic.claims.scenario import Domain, Scenario
from symbolic.terms import bits
from symbolic.terms.dag import Bits, Bool, Int, Word, as_constant
from symbolic.terms.ops import among, and_, between, eq, implies, ite, le, not_, or_
from symbolic.terms.values import equal

SUITE = Suite("riscv-fli")

_OPS = {f"fli.{letter}": fmt for letter, fmt in FORMATS.items()}
_WHOLE = Domain()
_DECIMALS = """-1 min 0.0000152587890625 0.000030517578125 0.00390625 0.0078125 0.0625 0.125
    0.25 0.3125 0.375 0.4375 0.5 0.625 0.75 0.875 1 1.25 1.5 1.75 2 2.5 3 4
    8 16 128 256 32768 65536 inf nan"""


def _flens(fmt: Format) -> list[int]:
    return [flen for flen in (32, 64, 128) if flen >= fmt.width]


def _entry(s: Scenario) -> Int:
    return s.pick.integer("entry", 0, 31)


def _fields(fmt: Format, pattern: Word) -> tuple[Bool, Int, Int]:
    field = bits.extract(pattern, fmt.fraction_bits, fmt.exponent_bits)
    fraction = bits.extract(pattern, 0, fmt.fraction_bits)
    return bits.bit(pattern, fmt.width - 1), bits.uint(field), bits.uint(fraction)


def _meaning(fmt: Format, pattern: Bits) -> Any:
    """A constant pattern as IEEE 754 reads it: a fraction, or the name that FLI has for it."""
    sign, *numbers = _fields(fmt, pattern)
    negative, (field, fraction) = bool(sign), map(as_constant, numbers)
    part = Fraction(fraction, 2**fmt.fraction_bits)
    if field > 2 * fmt.bias:
        return {(False, Fraction(0)): "inf", (False, Fraction(1, 2)): "nan"}.get((negative, part))
    if (negative, field, fraction) == (False, 1, 0):
        return "min"
    return (-1) ** negative * (part + (field > 0)) * Fraction(2) ** (max(field, 1) - fmt.bias)


def _sign(fmt: Format) -> Bits:
    return Bits(fmt.width, 1 << fmt.width - 1)


@SUITE.property("values", *_OPS, domain=_WHOLE)
def values(s: Scenario) -> Iterator[Claim]:
    """Each entry has exactly the value that Zfa lists. In binary16, entry 29 is infinity."""
    fmt, entry = _OPS[s.op], _entry(s)
    listed: list[Any] = [text if text.isalpha() else Fraction(text) for text in _DECIMALS.split()]
    if fmt.letter == "h":
        listed[29] = "inf"
    right = [n for n, value in enumerate(listed) if _meaning(fmt, s.model.constant(fmt, n)) == value]
    yield Claim("the entry has its listed value", among(entry, right), actual=s.model.constant(fmt, entry))


@SUITE.property("sound", *_OPS, domain=_WHOLE)
def sound(s: Scenario) -> Iterator[Claim]:
    """If the classifier accepts a pattern, the entry that it names loads that very pattern."""
    fmt = _OPS[s.op]
    pattern = s.pick.bits("pattern", fmt.width)
    record = s.model.classify(fmt, pattern)
    entry = s.model.entry_of(record)
    yield Claim("the entry fits its five bits", between(0, entry, 31), record.valid, actual=entry)
    yield same("the entry loads the pattern", s.model.constant(fmt, entry), pattern, given=record.valid)


@SUITE.property("complete", *_OPS, domain=_WHOLE)
def complete(s: Scenario) -> Iterator[Claim]:
    """The classifier accepts whatever FLI loads, and names its entry: 30 for binary16's entry 29."""
    fmt, entry = _OPS[s.op], _entry(s)
    record = s.model.classify(fmt, s.model.constant(fmt, entry))
    yield Claim("the entry's pattern is accepted", record.valid)
    twin = and_(fmt.letter == "h", eq(entry, 29))
    yield same("the classifier names the entry", s.model.entry_of(record), ite(twin, 30, entry))


@SUITE.property("refusals", *_OPS, domain=_WHOLE)
def refusals(s: Scenario) -> Iterator[Claim]:
    """3.5, zero, every NaN but the canonical one, and every negative but -1.0 are refused."""
    fmt = _OPS[s.op]
    pattern = s.pick.bits("pattern", fmt.width)
    negative, field, fraction = _fields(fmt, pattern)
    quarter = 1 << fmt.fraction_bits - 2
    nan = and_(eq(field, 2 * fmt.bias + 1), not_(eq(fraction, 0)))
    refused = {
        "3.5": and_(eq(field, fmt.bias + 1), eq(fraction, 3 * quarter)),
        "zero": and_(eq(field, 0), eq(fraction, 0)),
        "a NaN that is not canonical": and_(nan, or_(negative, not_(eq(fraction, 2 * quarter)))),
        "a negative other than -1.0": and_(negative, not_(and_(eq(field, fmt.bias), eq(fraction, 0)))),
    }
    accepted = s.model.classify(fmt, pattern).valid
    for name, given in refused.items():
        yield Claim(f"{name} is refused", not_(accepted), given)


@SUITE.property("record", *_OPS, domain=_WHOLE)
def packed_record(s: Scenario) -> Iterator[Claim]:
    """The record survives packing and tells constants apart, and its fields spell the constant."""
    fmt = _OPS[s.op]
    pattern, other = s.pick.bits("pattern", fmt.width), s.pick.bits("other", fmt.width)
    record = s.model.classify(fmt, pattern)
    packed = s.model.pack(record)
    yield Claim("unpacking returns the record", equal(tuple(s.model.unpack(packed)), tuple(record)))
    alike = and_(record.valid, eq(packed, s.model.pack(s.model.classify(fmt, other))))
    yield same("no other pattern has the same packed record", other, pattern, given=alike)
    negative, field, fraction = _fields(fmt, pattern)
    yield same("the sign is the pattern's", record.sign, negative, given=record.valid)
    finite = and_(record.valid, eq(record.kind, Kind.FINITE))
    yield Claim("the exponent lies in 0..32", between(0, record.exponent, 32), finite)
    spelt = and_(
        eq(record.exponent - 16, field - fmt.bias),
        eq(record.mantissa * 2 ** (fmt.fraction_bits - 2), fraction),
    )
    yield Claim("the exponent and mantissa spell a normal number", spelt, and_(finite, le(1, field)))


@SUITE.property("negation", *_OPS, domain=_WHOLE)
def negation(s: Scenario) -> Iterator[Claim]:
    """FLI and then FNEG is exact, and is chosen for just the negated entries that one FLI cannot load."""
    fmt, entry = _OPS[s.op], _entry(s)
    pattern = s.pick.bits("pattern", fmt.width)
    plan = s.model.plan(fmt, pattern)
    for flen in _flens(fmt):
        loaded = s.model.load(fmt, flen, plan.entry)
        wanted = bits.concat(bits.ones(flen - fmt.width), pattern)
        yield same("one FLI gives the pattern", loaded, wanted, given=plan.direct)
        yield same(
            "FLI and FNEG give the pattern", s.model.fneg(fmt, flen, loaded), wanted, given=plan.negated
        )
    constant = s.model.constant(fmt, entry)
    yield Claim("an entry takes one FLI", and_(plan.direct, not_(plan.negated)), eq(pattern, constant))
    yield Claim(
        "a negated entry has a plan", or_(plan.direct, plan.negated), eq(pattern, constant ^ _sign(fmt))
    )


@SUITE.property("encoding", *_OPS, domain=_WHOLE)
def encoding(s: Scenario) -> Iterator[Claim]:
    """The instruction word holds the format, entry and register, and no other word decodes as FLI."""
    fmt, entry, rd = _OPS[s.op], _entry(s), s.pick.integer("rd", 0, 31)
    word = s.model.encode(fmt, entry, rd)
    laid_out = 0xF0100053 + fmt.code * 2**25 + entry * 2**15 + rd * 2**7
    yield same("the word has Zfa's layout", word, bits.of_int(laid_out, 32))
    yield Claim(
        "decoding returns the operands", equal(tuple(s.model.decode(word)), (True, fmt.code, entry, rd))
    )
    other = s.pick.bits("word", 32)
    read = s.model.decode(other)
    again = s.model.encode(fmt, read.entry, read.rd)
    yield same("only that word decodes so", again, other, given=and_(read.valid, eq(read.code, fmt.code)))


@SUITE.property("boxing", *_OPS, domain=_WHOLE)
def boxing(s: Scenario) -> Iterator[Claim]:
    """FLI fills the register above the constant with ones. Without them it reads as the canonical NaN."""
    fmt, entry = _OPS[s.op], _entry(s)
    constant, nan = s.model.constant(fmt, entry), s.model.constant(fmt, 31)
    for flen in _flens(fmt):
        box = bits.ones(flen - fmt.width)
        yield same("the constant is boxed", s.model.load(fmt, flen, entry), bits.concat(box, constant))
        register = s.pick.bits(f"register{flen}", flen)
        low = bits.extract(register, 0, fmt.width)
        expected = ite(eq(register, bits.concat(box, low)), low, nan)
        yield same("only a whole box is unboxed", s.model.unbox(fmt, flen, register), expected)


@SUITE.property("availability", *_OPS, domain=_WHOLE)
def availability(s: Scenario) -> Iterator[Claim]:
    """FLI needs Zfa and the format's own extension, and nothing else: not RV64, and not Zfh beside Zvfh."""
    fmt, hart = _OPS[s.op], Hart(*map(s.pick.boolean, Hart._fields))
    enablers = {"h": (hart.zfh, hart.zvfh), "s": (True,), "d": (hart.d,), "q": (hart.q,)}[fmt.letter]
    runs = s.model.available(fmt, hart)
    yield Claim("each such extension is enough", [implies(each, runs) for each in enablers], hart.zfa)
    yield Claim("it runs on no other hart", and_(hart.zfa, or_(*enablers)), runs)
