"""The spec's ASL as the model of any tile op: its guard and its handler, called as its record says."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial

from concrete.pto import profile
from concrete.pto.profile import SETUP
from concrete.pto.vocabulary import Pad
from symbolic.asl import types
from symbolic.asl.errors import UnsupportedAsl
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Globals
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import parameter_types
from symbolic.pto.interface import NO_ACCESSES, Arguments, Record
from symbolic.pto.spec import assumptions, tile_numbers
from symbolic.pto.spec.binding import AMBIENT_GHOST, Binding
from symbolic.pto.spec.intrinsics import TRACE, StorageIndices
from symbolic.pto.spec.operations import Operations, PtoOperation
from symbolic.running.run import Run
from symbolic.terms import ops, values
from symbolic.terms.dag import BOOL, Bool, Sort, Unsupported, Value, variable
from symbolic.terms.loop_terms import Function

MAY_FAIL = "may fail: "  # with a function's name, a variable that is false if that function never fails


class OperationBinding(Binding):
    def __init__(self, operations: Operations, executor: Executor) -> None:
        super().__init__(executor.spec, executor)
        self.operations = operations
        self._unknown = cache(Function)
        self.intrinsics[StorageIndices].unites_masks = True
        self.consulted: dict[str, set[str]] = defaultdict(set)
        """The functions that each op's properties have called, which a verdict depends on too."""

    @property
    def written(self) -> Spec:
        return self.operations.original

    def operation(self, op: str) -> PtoOperation:
        return self.operations.callable[op][0]

    def formals(self, op: str) -> Mapping[str, types.Type]:
        return parameter_types(self.executor, self.operation(op))

    def roles(self, op: str) -> list[str]:
        return self.operations.tile_operands(self.operation(op))

    def may_write(self, op: str, name: str) -> bool:
        return name in self._effects(self.entry_points(op))[1]

    def has(self, op: str) -> bool:
        return op in self.operations.callable

    def entry_points(self, op: str) -> tuple[str, ...]:
        return self.operation(op).body_function, self.operation(op).guard_function

    def fingerprint(self, op: str) -> str:
        """The cases that bound a proof are drawn with the op's own functions, so this covers them too."""
        reached = sorted(self.spec.reachable([self.operation(op).entry, *SETUP]))
        return self._digest(list(map(self.spec.fingerprint, reached)))

    def sees_pending_fault(self, op_names: Sequence[str]) -> bool:
        return False  # an operation starts by clearing it

    def _singled_out(self, op_names: tuple[str, ...]) -> list[tile_numbers.SingledOut]:
        entries = []
        for op in op_names:
            places = [n for n, name in enumerate(self.formals(op)) if name in self.roles(op)]
            entries += [(function, len(self.formals(op)), places) for function in self.entry_points(op)]
        return assumptions.singled_out(self.executor, self.names, (), entries)

    def _inputs_left_out(self, op_names: Sequence[str]) -> Iterator[str]:
        yield from super()._inputs_left_out(())
        yield from assumptions.globals_left_out(self.executor, self.functions_of(op_names))

    def adopted(self, state: Globals) -> Globals:
        """A state that was built from a case, with the ghosts that a view needs."""
        state, pad = state.copy(), int(Pad.Null)
        if state[profile.HAS_ATTRIBUTES]:
            pad = state[profile.ATTRIBUTES]["pad_value"].value
        state[TRACE], state[AMBIENT_GHOST] = NO_ACCESSES, Record(pad=pad)
        return state

    def apply(self, run: Run, state: Value, function: str, args: Sequence[Value]) -> tuple[Value, Globals]:
        hooks = self.proof_hooks if run.reasoner else self.recorders.hooks()
        return self.executor.call(run, state, function, list(args), hooks=hooks)

    def legal(self, run: Run, state: Value, op: str, args: Arguments) -> Bool:
        self._check_memory(op)
        guard = self.operation(op).guard_function
        returned, after = self.apply(run, state, guard, [args[name] for name in self.formals(op)])
        if values.differences(state, after):
            site = self.executor.signatures(guard)[0].site
            raise UnsupportedAsl("a legality predicate that writes a global", site)
        legal: Bool = returned
        return legal

    def execute(self, run: Run, state: Value, op: str, args: Arguments, bypass: bool) -> Value:
        given = [args[name] for name in self.formals(op)]
        return self.apply(run, self.fresh(state), self.operation(op).body_function, given)[1]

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
