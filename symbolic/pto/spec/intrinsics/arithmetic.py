"""MultiplyWord and DivideWordUnsigned, for which a proof knows only that equal operands give equal results.

The hand-written model and the properties use the same uninterpreted functions. So each of the spec's must
first be proved to be the shift-and-add or the long division that its function stands for.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from concrete.pto import profile
from symbolic.asl.routines import Frame, Hook
from symbolic.pto.model import memory
from symbolic.pto.spec.intrinsics.base import BoundSpec, Intrinsic, Proceed
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.answers import Validity
from symbolic.solving.prover import proves, solver_of
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bits, Bool, Sort, Value, Word, variable
from symbolic.terms.loop_terms import Function

_WORD = Sort("bits", 64)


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


class _Operator(NamedTuple):
    meaning: Callable[[Word, Word], Word]
    fails: Callable[[Word, Word], Bool]
    stand_in: Callable[[Word, Word], Word]


_OPERATORS = {
    profile.MULTIPLY: _Operator(memory.shift_and_add, lambda *_: False, memory.multiply),
    profile.DIVIDE: _Operator(long_division, lambda _, divisor: ops.eq(divisor, bits.zeros(64)), QUOTIENT),
}


class WordArithmetic(Intrinsic):
    def __init__(self, bound: BoundSpec) -> None:
        super().__init__(bound)
        self._has_its_meaning = shared_fact(self._prove_meaning)

    def hooks(self) -> Mapping[str, Hook]:
        return {name: partial(self._apply, name) for name in _OPERATORS}

    def _prove_meaning(self, name: str, solver: Solver) -> bool:
        """Whether the spec's function gives the operator's result, and fails exactly where that does."""
        if not self.is_pure(name) or len(self.executor.signatures(name)) != 1:
            return False
        words, run = [variable(side, _WORD) for side in ("left", "right")], Run(choices=Choices())
        result, operator = self.executor.call(run, {}, name, words)[0], _OPERATORS[name]
        claim = ops.and_(ops.eq(run.failed, operator.fails(*words)), ops.eq(result, operator.meaning(*words)))
        return proves(solver, claim) is Validity.YES

    def _apply(self, name: str, frame: Frame, args: Sequence[Value], proceed: Proceed) -> Value:
        solver = solver_of(frame.run)
        if not solver or not self._has_its_meaning(name, solver):
            return proceed(args)
        frame.run.check(ops.not_(_OPERATORS[name].fails(*args)), frame.signature.site)
        return _OPERATORS[name].stand_in(*args)
