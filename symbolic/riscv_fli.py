"""RISC-V Zfa's FLI instructions and a compiler's classifier for their constants, as terms.

The classifier reads bit fields and never looks at the table, so that each is a check on the other.
"""

from concrete.fli_vocabulary import Decoded, Format, Hart, Kind, Plan, ValueRecord
from symbolic.terms import bits
from symbolic.terms.dag import Bits, Bool, Int, Term, Word, as_constant
from symbolic.terms.ops import among, and_, between, eq, ite, not_, or_
from symbolic.terms.tables import one_of

# Entries 2 to 29, as the r and xx of 0b1.xx * 2 ** r.
_POSITIVE = [
    *((power, 0) for power in (-16, -15, -8, -7, -4, -3)),
    *((power, quarters) for power in (-2, -1, 0) for quarters in range(4)),
    *((1, quarters) for quarters in range(3)),
    *((power, 0) for power in (2, 3, 4, 7, 8, 15, 16)),
]
# The biased exponents that take only a zero mantissa, with their entries.
_SPARSE = {0: 2, 1: 3, 8: 4, 9: 5, 12: 6, 13: 7, 18: 23, 19: 24, 20: 25, 23: 26, 24: 27, 31: 28, 32: 29}


def _join(*fields: Word) -> Word:
    return fields[0] if len(fields) == 1 else bits.concat(fields[0], _join(*fields[1:]))


def _field(word: Word, offset: int, width: int) -> Int:
    return bits.uint(bits.extract(word, offset, width))


def _pattern(fmt: Format, sign: int, field: int, quarters: int) -> Bits:
    fraction = _join(Bits(2, quarters), bits.zeros(fmt.fraction_bits - 2))
    return as_constant(_join(Bits(1, sign), bits.const(fmt.exponent_bits, field), fraction))


def _positive(fmt: Format, power: int, quarters: int) -> Bits:
    if power > fmt.bias:
        return _pattern(fmt, 0, -1, 0)
    if power <= -fmt.bias:
        return Bits(fmt.width, 4 + quarters << fmt.fraction_bits + fmt.bias + power - 3)
    return _pattern(fmt, 0, power + fmt.bias, quarters)


def constant(fmt: Format, entry: Int) -> Word:
    minus_one, least = _pattern(fmt, 1, fmt.bias, 0), _pattern(fmt, 0, 1, 0)
    infinity, nan = _pattern(fmt, 0, -1, 0), _pattern(fmt, 0, -1, 2)
    return one_of(entry, [minus_one, least, *(_positive(fmt, *row) for row in _POSITIVE), infinity, nan])


def encode(fmt: Format, entry: Int, rd: Int) -> Word:
    funct5, rs2, rm, opcode = Bits(5, 0b11110), Bits(5, 1), Bits(3, 0), Bits(7, 0b1010011)
    return _join(funct5, Bits(2, fmt.code), rs2, bits.of_int(entry, 5), rm, bits.of_int(rd, 5), opcode)


def decode(word: Word) -> Decoded[Term]:
    valid = and_(
        eq(_field(word, 27, 5), 0b11110),
        eq(_field(word, 20, 5), 1),  # 0 here is the move from an integer register
        eq(_field(word, 12, 3), 0),
        eq(_field(word, 0, 7), 0b1010011),
    )
    return Decoded(valid, _field(word, 25, 2), _field(word, 15, 5), _field(word, 7, 5))


def available(fmt: Format, hart: Hart[Term]) -> Bool:
    needs = {"h": or_(hart.zfh, hart.zvfh), "s": True, "d": hart.d, "q": hart.q}
    return and_(hart.zfa, needs[fmt.letter])


def _box(flen: int, pattern: Word) -> Word:
    return bits.concat(bits.ones(flen - pattern.width), pattern)


def load(fmt: Format, flen: int, entry: Int) -> Word:
    return _box(flen, constant(fmt, entry))


def unbox(fmt: Format, flen: int, register: Word) -> Word:
    above = bits.extract(register, fmt.width, flen - fmt.width)
    boxed = eq(above, bits.ones(above.width))
    return ite(boxed, bits.extract(register, 0, fmt.width), _pattern(fmt, 0, -1, 2))


def _flip_sign(pattern: Word) -> Word:
    return pattern ^ 1 << pattern.width - 1


def fneg(fmt: Format, flen: int, register: Word) -> Word:
    return _box(flen, _flip_sign(unbox(fmt, flen, register)))


def classify(fmt: Format, pattern: Word) -> ValueRecord[Term]:
    sign, field = bits.bit(pattern, fmt.width - 1), _field(pattern, fmt.fraction_bits, fmt.exponent_bits)
    mantissa = _field(pattern, fmt.fraction_bits - 2, 2)
    short = eq(_field(pattern, 0, fmt.fraction_bits - 2), 0)
    special = eq(field, (1 << fmt.exponent_bits) - 1)
    least = and_(eq(field, 1), eq(mantissa, 0))
    kind = ite(special, ite(eq(mantissa, 0), Kind.INF, Kind.NAN), ite(least, Kind.MIN, Kind.FINITE))

    # A subnormal 0b0.10 or 0b0.01 is a power of two; no other can be an entry.
    subnormal = eq(field, 0)
    normalised = or_(not_(subnormal), among(mantissa, (1, 2)))
    exponent = ite(subnormal, mantissa - 2, field) - fmt.bias + 16
    quarters = ite(subnormal, 0, mantissa)

    dense = and_(between(14, exponent, 17), not_(and_(eq(exponent, 17), eq(quarters, 3))))
    sparse = and_(eq(quarters, 0), among(exponent, _SPARSE))
    minus_one = and_(eq(exponent, 16), eq(quarters, 0))
    finite = and_(not_(special), normalised, ite(sign, minus_one, or_(dense, sparse)))
    named = and_(not_(sign), or_(least, and_(special, among(mantissa, (0, 2)))))
    valid = and_(short, or_(finite, named))
    numeric = and_(short, finite)
    return ValueRecord(
        valid, and_(valid, sign), ite(valid, kind, 0), ite(numeric, quarters, 0), ite(numeric, exponent, 0)
    )


def entry_of(record: ValueRecord[Term]) -> Int:
    entry = 4 * record.exponent + record.mantissa - 48
    for exponent, sparse in _SPARSE.items():
        entry = ite(eq(record.exponent, exponent), sparse, entry)
    entry = ite(eq(record.kind, Kind.FINITE), entry, one_of(record.kind, (0, 1, 30, 31)))
    return ite(and_(record.valid, not_(record.sign)), entry, 0)


def pack(record: ValueRecord[Term]) -> Word:
    numbers = bits.of_int(record.exponent, 6), bits.of_int(record.mantissa, 2), bits.of_int(record.kind, 2)
    return _join(*numbers, bits.from_bool(record.sign), bits.from_bool(record.valid))


def unpack(packed: Word) -> ValueRecord[Term]:
    numbers = _field(packed, 2, 2), _field(packed, 4, 2), _field(packed, 6, 6)
    return ValueRecord(bits.bit(packed, 0), bits.bit(packed, 1), *numbers)


def plan(fmt: Format, pattern: Word) -> Plan[Term]:
    own, opposite = classify(fmt, pattern), classify(fmt, _flip_sign(pattern))
    negated = and_(opposite.valid, not_(own.valid))
    return Plan(own.valid, negated, ite(negated, entry_of(opposite), entry_of(own)))
