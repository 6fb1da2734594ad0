"""The binding for the properties of any tile op, which is called as its record says."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial

from concrete.pto import profile
from concrete.pto.vocabulary import Pad
from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Globals
from symbolic.asl.routines import Frame, Hook
from symbolic.pto.interface import NO_ACCESSES, Record
from symbolic.pto.spec.binding import AMBIENT_GHOST, Binding
from symbolic.pto.spec.intrinsics import TRACE, StorageIndices
from symbolic.pto.spec.operations import Operations, PtoOperation
from symbolic.running.run import Run
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, Sort, Unsupported, Value, variable
from symbolic.terms.loop_terms import Function

MAY_FAIL = "may fail: "  # with a function's name, a variable that is false if that function never fails


class OperationBinding(Binding):
    def __init__(self, operations: Operations, executor: Executor) -> None:
        super().__init__(operations, executor)
        self._unknown = cache(Function)
        self.intrinsics[StorageIndices].unites_masks = True
        self.consulted: dict[str, set[str]] = defaultdict(set)
        """The functions that each op's properties have called, which a verdict depends on too."""

    def find(self, op: str) -> PtoOperation | None:
        return next(iter(self.operations.callable.get(op, ())), None)

    def may_write(self, op: str, name: str) -> bool:
        return name in self._effects(self.entry_points(op))[1]

    def has(self, op: str) -> bool:
        return bool(self.find(op))

    def adopted(self, state: Globals) -> Globals:
        """A state that was built from a case, with the ghosts that a view needs."""
        state, pad = state.copy(), int(Pad.Null)
        if state[profile.HAS_ATTRIBUTES]:
            pad = state[profile.ATTRIBUTES]["pad_value"].value
        state[TRACE], state[AMBIENT_GHOST] = NO_ACCESSES, Record(pad=pad)
        return state

    def apply(self, run: Run, state: Value, function: str, args: Sequence[Value]) -> tuple[Value, Globals]:
        return self.executor.call(run, state, function, list(args), hooks=self.hooks(run))

    def hooks(self, run: Run, bypassed: str | None = None) -> Mapping[str, Hook]:
        return self.proof_hooks if run.reasoner else self.recorders.hooks()

    @cached_property
    def proof_hooks(self) -> dict[str, Hook]:
        declared = self.spec.declarations.items()
        defaults = [name for name, each in declared if any("impdef" in d.qualifiers for d in each)]
        return {name: partial(self._profile, name) for name in defaults} | self.intrinsics.hooks

    def _profile(
        self, name: str, frame: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]
    ) -> Value:
        """A profile's function that cannot run on terms, as with reals, is unknown but for its arguments."""
        run, result = frame.run, frame.signature.result
        recorded = len(run.failures)
        try:
            return proceed(args)
        except Unsupported:
            parts = result.items if isinstance(result, types.TupleOf) else [result]
            plain = all(each == types.BOOLEAN or isinstance(each, types.BitVector) for each in parts)
            if not plain or not self.recorders.is_pure(name):
                raise
        del run.failures[recorded:]
        given = [leaf for each in args for leaf in (each.values() if isinstance(each, dict) else [each])]
        fails = ops.and_(variable(MAY_FAIL + name, BOOL), self._unknown(f"{name} fails", BOOL)(*given))
        run.check(ops.not_(fails), frame.signature.site)
        sorts = [Sort("bits", of.width or 0) if isinstance(of, types.BitVector) else BOOL for of in parts]
        results = tuple(self._unknown(f"{name}.{n}", sort)(*given) for n, sort in enumerate(sorts))
        return results if isinstance(result, types.TupleOf) else results[0]
