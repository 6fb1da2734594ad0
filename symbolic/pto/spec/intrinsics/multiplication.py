"""MultiplyWord, for which a proof knows only that equal factors give equal products.

The hand-written model and the properties use the same unknown function, so the spec's must first be proved
to be the shift-and-add that it stands for.
"""

from collections.abc import Mapping, Sequence

from symbolic.asl.executor import Frame, Hook
from symbolic.pto import profile
from symbolic.pto.model import memory
from symbolic.pto.spec.intrinsics.registry import BoundSpec, Intrinsic, Proceed, registered
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.answers import Proof
from symbolic.solving.prover import proves, solver_of
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops
from symbolic.terms.dag import Sort, Value, variable


@registered
class Multiplication(Intrinsic):
    def __init__(self, bound: BoundSpec) -> None:
        super().__init__(bound)
        self._multiplies = shared_fact(self._prove_multiply)

    def hooks(self) -> Mapping[str, Hook]:
        return {profile.MULTIPLY: self._multiply}

    def _prove_multiply(self, solver: Solver) -> bool:
        words, run = [variable(name, Sort("bits", 64)) for name in ("left", "right")], Run(choices=Choices())
        if not self.is_pure(profile.MULTIPLY) or len(self.executor.signatures(profile.MULTIPLY)) != 1:
            return False
        product = self.executor.call(run, {}, profile.MULTIPLY, words)[0]
        claim = ops.and_(ops.not_(run.failed), ops.eq(product, memory.shift_and_add(*words)))
        return proves(solver, claim) is Proof.YES  # if not, its own body runs

    def _multiply(self, frame: Frame, args: Sequence[Value], proceed: Proceed) -> Value:
        solver = solver_of(frame.run)
        return memory.multiply(*args) if solver and self._multiplies(solver) else proceed(args)
