"""Whether every bit of an encoding is fixed or has an effect: two words that differ in it alone end apart."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from random import Random

from concrete.pto import profile
from properties.pto import inert_bits
from symbolic import effort
from symbolic.asl import types
from symbolic.asl.machine import Globals
from symbolic.kernel.machine.rules import Obligation, by_replay
from symbolic.kernel.proof import Proof
from symbolic.pto.machine.encodings import Encoding
from symbolic.terms import bits, values
from symbolic.terms.dag import Value
from tileproof.programs.running import Word
from tileproof.proving.machine.claims import ClaimChecker, with_reason
from tileproof.proving.machine.suite import BIT_IS_INERT, BITS_MATTER
from tileproof.proving.results import REFUTED, UNKNOWN, Result
from tileproof.proving.systems import MACHINE

_Bit = tuple[Encoding, int]
_Witnesses = dict[_Bit, tuple[Globals, Word, int]]
_BIT = "_InertBit"
_SAYS = "Every bit of an encoding is fixed or has an effect. Clause: PTO-ARCH-ENCODING-OWNERSHIP-001."


class BitEffects:
    def __init__(self, checker: ClaimChecker) -> None:
        """The checker must assume no invariant, as some bits show only in the events that a test captures."""
        self._checker, self._stepper = checker, checker.reacher.stepper

    @cached_property
    def _states(self) -> list[Globals]:
        """The reset, with its arrays full of small addresses, and then of any data."""
        rng, reset, variables = Random(0), self._stepper.runner.reset, self._stepper.runner.globals
        captures = {profile.CAPTURE: True} if variables.has(profile.CAPTURE) else {}
        typed = {name: variables.type_of(name) for name in profile.DATA if variables.type_of(name)}
        return [
            Globals(
                reset.initial,
                reset | captures | {name: _filled(rng, of, is_small) for name, of in typed.items()},
            )
            for is_small in (True, False, False)
        ]

    def of(self, op: str) -> list[Result]:
        """One result for each known defect that it has, and one for its other bits."""
        encodings = [each for each in self._checker.suite.encodings.of[op] if not each.form.is_reserved]
        if not (wanted := {(each, bit) for each in encodings for bit in _open_bits(each)}):
            return []
        result, shown, inert = Result(MACHINE, op, BITS_MATTER, UNKNOWN), _Witnesses(), list[_Bit]()
        with_reason(
            result, lambda: inert.extend((e, bit) for e in encodings for bit in self._settle(e, shown))
        )

        def refuted(own: list[_Bit]) -> Result:
            said = ", ".join(dict.fromkeys(f"bit {bit}{_field_at(each, bit)}" for each, bit in own))
            detail = {"notes": [("proved to have no effect", said)]}
            return Result(MACHINE, op, BITS_MATTER, REFUTED, reason=_SAYS, detail=detail)

        found = []
        for defect in inert_bits.KNOWN:
            if own := [each for each in inert if re.fullmatch(defect.bits, _name(*each))]:
                found.append(replace(refuted(own), known=defect.id, description=defect.summary))
                result.outside.append(defect.id)
                wanted -= set(own)
        if others := [each for each in inert if each in wanted]:
            return [*found, refuted(others)]
        replays = [each in shown and self._ends_apart(*shown[each]) for each in wanted]
        if proof := by_replay((BITS_MATTER, op), replays):
            return [*found, result.proved_by(proof)]
        result.reason = result.reason or "some bit was neither shown to have an effect, nor to have none"
        return [*found, result]

    def _ends_apart(self, state: Globals, word: Word, bit: int, plain: Globals | None = None) -> bool:
        plain, flipped = (
            plain or self._stepper.step(state, word),
            self._stepper.step(state, Word(word.word ^ 1 << bit, word.length)),
        )
        return plain is not None and flipped is not None and not values.same_constants(plain, flipped)

    def _settle(self, encoding: Encoding, shown: _Witnesses) -> Iterator[int]:
        """Notes a witness for each bit that has one, and gives those that are proved to have no effect."""
        rng, (length, mask, match), left = (
            Random(encoding.form.form_id),
            encoding.pattern,
            _open_bits(encoding),
        )

        def try_on(state: Globals, word: Word) -> None:
            plain = self._stepper.step(state, word)
            for bit in left.copy() if plain and word.word & mask == match & mask else ():
                if self._ends_apart(state, word, bit, plain):
                    shown[encoding, bit] = state, word, bit
                    left.remove(bit)

        def at_random(flags: dict[str, Value]) -> None:
            for _, state in product(range(effort.WORDS_FOR_A_BIT), self._states):
                drawn = rng.getrandbits(length) & rng.getrandbits(length)
                if left:
                    try_on(
                        self._stepper.runner.globals.with_data(state, flags),
                        Word(drawn & ~mask | match & mask, length),
                    )

        at_random({})
        checker, op, reset = self._checker, encoding.mnemonic, self._checker.replayer.reset
        while left:
            bit = left[0]
            duty = Obligation(checker.rules, BIT_IS_INERT, op, False, {_BIT: bit}, encoding.pattern)
            found = (
                checker.replayer.satisfying(checker.rules, BIT_IS_INERT, each, reset) for each in duty.alarms
            )
            if given := next(filter(None, found), None):
                data = {p: d for p, d in given.globals.items() if self._stepper.runner.globals.has(p)}
                word, size = given.arguments.values()
                try_on(
                    self._stepper.runner.globals.with_data(self._stepper.runner.reset, data),
                    Word(int(word, 16), size),
                )
                at_random({path: datum for path, datum in data.items() if not path.startswith(profile.DATA)})
            elif isinstance(proof := duty.prove(), Proof) and not proof.bounds:
                yield bit
            left[:] = [each for each in left if each != bit]


def _field_at(encoding: Encoding, bit: int) -> str:
    pieces = ((field, piece) for field in encoding.form.fields for piece in field.pieces)
    return next((f" of {f.name}" for f, p in pieces if 0 <= bit - p.instruction_lsb < p.width), "")


def _name(encoding: Encoding, bit: int) -> str:
    return encoding.mnemonic + (_field_at(encoding, bit) or f" bit {bit}")


def _open_bits(encoding: Encoding) -> list[int]:
    """Those that are not fixed, and that the spec does not mean to ignore."""
    free = (bit for bit in range(encoding.pattern.length) if not encoding.pattern.mask >> bit & 1)
    return [bit for bit in free if not re.fullmatch("|".join(inert_bits.INTENDED), _name(encoding, bit))]


def _filled(rng: Random, of: types.Type | None, is_small: bool) -> Value:
    if isinstance(of, types.ArrayOf):
        array = types.base_value(of)
        for index in range(of.length or 0):
            array = array.put(index, _filled(rng, of.element, is_small))
        return array
    if isinstance(of, types.BitVector) and of.width:
        return bits.const(
            of.width, 8 * rng.randrange(1, 64) if is_small and of.width > 8 else rng.getrandbits(of.width)
        )
    return True if of == types.BOOLEAN else of and types.base_value(of)
