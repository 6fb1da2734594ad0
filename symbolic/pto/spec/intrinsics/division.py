"""DivideWordUnsigned, for which a proof knows only that equal operands give equal quotients.

The properties use the same unknown function, so the spec's must first be proved to be long division.
"""

from collections.abc import Mapping, Sequence

from symbolic.asl.executor import Frame, Hook
from symbolic.pto import profile
from symbolic.pto.spec.intrinsics.registry import BoundSpec, Intrinsic, Proceed, registered
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.answers import Proof
from symbolic.solving.prover import proves, solver_of
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bits, Sort, Value, Word, variable
from symbolic.terms.loop_terms import Function

_NAME, _WORD = profile.DIVIDE, Sort("bits", 64)


def long_division(dividend: Word, divisor: Word) -> Word:
    if type(dividend) is Bits and type(divisor) is Bits and divisor.value:
        return Bits(64, dividend.value // divisor.value)
    wide: Word = bits.zero_extend(divisor, 65)
    rest: Word = bits.zeros(65)
    quotient: Word = bits.zeros(64)
    for place in reversed(range(64)):
        rest = bits.insert(bits.shift_left(rest, 1), 0, bits.extract(dividend, place, 1))
        fits = bits.uint(rest) >= bits.uint(wide)
        rest = ops.ite(fits, rest - wide, rest)
        quotient = ops.ite(fits, bits.insert(quotient, place, bits.ones(1)), quotient)
    return quotient


QUOTIENT = Function("quotient", _WORD, definition=long_division)


@registered
class Division(Intrinsic):
    def __init__(self, bound: BoundSpec) -> None:
        super().__init__(bound)
        self._divides = shared_fact(self._prove_divide)

    def hooks(self) -> Mapping[str, Hook]:
        return {_NAME: self._divide}

    def _prove_divide(self, solver: Solver) -> bool:
        """It fails on a zero divisor, and on no other."""
        words, run = [variable(name, _WORD) for name in ("dividend", "divisor")], Run(choices=Choices())
        if not self.is_pure(_NAME) or len(self.executor.signatures(_NAME)) != 1:
            return False
        quotient = self.executor.call(run, {}, _NAME, words)[0]
        fails = ops.eq(run.failed, ops.eq(words[1], bits.zeros(64)))
        return proves(solver, ops.and_(fails, ops.eq(quotient, long_division(*words)))) is Proof.YES

    def _divide(self, frame: Frame, args: Sequence[Value], proceed: Proceed) -> Value:
        solver = solver_of(frame.run)
        if not solver or not self._divides(solver):
            return proceed(args)
        frame.run.check(ops.not_(ops.eq(args[1], bits.zeros(64))), frame.signature.site)
        return QUOTIENT(*args)
