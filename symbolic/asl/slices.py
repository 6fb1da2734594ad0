"""Slices of bit-vectors and integers. A slice's position may be symbolic; its length may not."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import combinations

from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.polynomials import rewritten
from symbolic.asl.scope import Scope
from symbolic.asl.types import INTEGER
from symbolic.running.run import Site
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bits, Int, Term, Unsupported, Value, Word

MAX_BITS = 1 << 26
"""The widest bit-vector, the largest integer in bits, and the longest array."""

Spans = Sequence[tuple[Int, int]]
"""The lowest bit and the length of each piece, most significant piece first."""


def size(m: Machine, value: Int, site: Site) -> int:
    """A width or a length."""
    if type(value) is Term:
        raise Unsupported("a width or length that depends on a symbolic value")
    if value < 0:
        m.fail(site, "a width or length is negative")
    if value > MAX_BITS:
        raise Unsupported(f"a width or length above {MAX_BITS}")
    return int(value)


def spans(scope: Scope, node: Node) -> tuple[Code, int | None]:
    """Code that gives the `Spans`, and their total length if that is known already."""
    pieces = [_span(scope, part) for part in node.children]
    lengths = [length for _, length in pieces if length is not None]
    total = sum(lengths) if len(lengths) == len(pieces) else None
    if len(pieces) == 1:
        only = pieces[0][0]
        return lambda m: (only(m),), total
    return lambda m: [code(m) for code, _ in pieces], total


def _span(scope: Scope, node: Node) -> tuple[Code, int | None]:
    operands = [scope.expression(part, INTEGER) for part in node.children]
    first, last, site, kind = operands[0].code, operands[-1].code, scope.site(node), node.kind
    if kind == "one_bit":
        return lambda m: (first(m), 1), 1

    high, low = node.children[0], node.children[-1]
    measure = rewritten(scope, high, low) if kind == "high_low" else rewritten(scope, low)

    def span(m: Machine) -> tuple[Int, int]:
        if kind == "high_low":  # `high : low` is short for `low +: high - low + 1`.
            start = last(m)
            return start, size(m, measure(m) if measure else first(m) - start + 1, site)
        start = 0 if kind == "lowest" else first(m) * last(m) if kind == "scaled" else first(m)
        return start, size(m, (measure or last)(m), site)

    length = operands[-1].constant
    if kind == "high_low" and length is not None:
        length = None if operands[0].constant is None else operands[0].constant - length + 1
    return span, length


def _position(m: Machine, low: Int, length: int, width: int, site: Site) -> Int:
    # As in ASLRef, even an empty slice must start at a bit that exists.
    highest = width - (length or 1)
    if type(low) is Term and highest >= 0:
        m.require(ops.between(0, low, highest), site, "a slice is out of bounds")
    elif highest < 0 or not 0 <= low <= highest:
        m.fail(site, f"the slice {low} +: {length} is out of bounds for bits({width})")
    return low


def read(m: Machine, word: Word, pieces: Spans, site: Site) -> Word:
    if len(pieces) > 1:
        return reduce(bits.concat, (read(m, word, [piece], site) for piece in pieces))
    low, length = pieces[0]
    if type(word) is Bits and type(low) is int and 0 <= low < word.width and low + length <= word.width:
        return Bits(length, word.value >> low & (1 << length) - 1)
    return bits.extract(word, _position(m, low, length, word.width, site), length)


def read_integer(m: Machine, number: Int, pieces: Spans, site: Site) -> Word:
    """Slices of the two's complement, which goes on for ever."""
    parts: list[Word] = []
    for low, length in pieces:
        m.require(ops.le(0, low), site, "a slice is out of bounds")
        if type(number) is not Term and type(low) is not Term:
            parts.append(bits.const(length, number >> low))
            continue
        width = max(low.hi if type(low) is Term else low, 0) + length
        if width > bits.WIDEST:
            raise Unsupported(f"a symbolic slice of an integer that may reach above bit {bits.WIDEST}")
        parts.append(bits.extract(bits.of_int(number, width), low, length))
    return reduce(bits.concat, parts)


def write(m: Machine, word: Word, pieces: Spans, new: Value, site: Site) -> Word:
    remaining = sum(length for _, length in pieces)
    if new.width != remaining:
        m.fail(site, f"a value of bits({new.width}) is not of type bits({remaining})")
    for (a, a_length), (b, b_length) in combinations(pieces, 2):
        m.require(ops.or_(ops.le(a + a_length, b), ops.le(b + b_length, a)), site, "overlapping slices")
    if not remaining:  # The language reference's rule lets this pass, and ASLRef's tests require it to fail.
        above = ops.or_(*(ops.le(word.width, low) for low, _ in pieces))
        m.refuse(above, site, "a write of no bits that starts above the top bit")
    for low, length in pieces:
        remaining -= length
        part = new if length == new.width else bits.extract(new, remaining, length)
        word = bits.insert(word, _position(m, low, length, word.width, site), part)
    return word
