"""All instruction words, split by the fixed bits of some encodings.

The encodings only suggest the split. Whatever they are, each word lies in some part, and a proof about a part
still runs the spec's own decoder.
"""

from collections.abc import Collection, Mapping
from functools import reduce
from itertools import groupby
from typing import NamedTuple

from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word

NO_INSTRUCTION = ""


class Pattern(NamedTuple):
    length: int
    mask: int
    match: int

    def overlaps(self, other: "Pattern") -> bool:
        return self.length == other.length and not (self.match ^ other.match) & self.mask & other.mask

    def fits(self, word: Word) -> Bool:
        return ops.eq(bits.and_(word, self.mask), bits.const(word.width, self.match & self.mask))

    def imposed_on(self, word: Word) -> Word:
        """The word with these fixed bits. Most tests of a decoder are then constant."""
        pieces = []
        for is_fixed, run in groupby(range(word.width), lambda at: self.mask >> at & 1):
            lowest, *others = run
            source = bits.const(word.width, self.match) if is_fixed else word
            pieces.append(bits.extract(source, lowest, 1 + len(others)))
        return reduce(lambda low, high: bits.concat(high, low), pieces)


class Words(NamedTuple):
    """Those that fit a pattern, and none of some others."""

    pattern: Pattern
    unless: tuple[Pattern, ...] = ()

    def has(self, word: Word, length: Int) -> Bool:
        fixed = self.pattern.imposed_on(word)
        others = (ops.not_(each.fits(fixed)) for each in self.unless)
        return ops.and_(ops.eq(length, self.pattern.length), self.pattern.fits(word), *others)


def split(encodings: Mapping[str, Collection[Pattern]], lengths: Collection[int]) -> dict[str, list[Words]]:
    """The parts of each instruction, and under NO_INSTRUCTION those of all other words.

    A word that fits several patterns is left to those with the most fixed bits.
    """
    patterns = sorted({each for own in encodings.values() for each in own})

    def part(own: Pattern, fixed: int) -> Words:
        return Words(own, tuple(e for e in patterns if e.overlaps(own) and e.mask.bit_count() > fixed))

    parts = {name: [part(each, each.mask.bit_count()) for each in own] for name, own in encodings.items()}
    return parts | {NO_INSTRUCTION: [part(Pattern(length, 0, 0), -1) for length in lengths]}
