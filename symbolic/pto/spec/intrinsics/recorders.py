"""The event recorders, for which a proof appends to a trace of any length.

The spec's buffer is short, and each event in it depends on the earlier ones, so a loop that records has no
summary. The trace stands in only if the recorders are proved to do nothing but hold what they are given.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from concrete.pto import profile
from concrete.pto.profile import RECORDERS
from symbolic.asl import types
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.typed_values import free
from symbolic.pto.interface import (
    EVENT_BUFFER,
    NO_ACCESSES,
    PES,
    Record,
    access_at,
    all_collide,
    any_accesses,
    traced,
)
from symbolic.pto.model.datatypes import low_bits
from symbolic.pto.spec.intrinsics.base import BoundSpec, Intrinsic, Proceed
from symbolic.pto.spec.revisions import without
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.prover import proves, solver_of
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops, values
from symbolic.terms.dag import BOOL, INT, Int, Sort, Value, variable
from symbolic.terms.tables import one_of

TRACE = "the trace"  # the key of a ghost global
EVENT_GLOBALS = (profile.EVENTS, profile.EVENT_COUNT)


class Recorders(Intrinsic):
    def __init__(self, bound: BoundSpec) -> None:
        super().__init__(bound)
        self.captures_faithfully = shared_fact(self._prove_capture)

    def hooks(self) -> Mapping[str, Hook]:
        return {name: partial(self._record, store) for store, name in RECORDERS.items()}

    def goes_around_recorders(self, functions: Sequence[str]) -> bool:
        """Whether these use the event buffer other than through the recorders, or switch capture."""
        directly = without(self.executor.spec, RECORDERS.values()).reachable(functions)
        return (
            not directly.isdisjoint(EVENT_GLOBALS) or profile.CAPTURE in self.executor.effects(functions)[1]
        )

    def _record(self, store: bool, frame: Frame, args: Sequence[Value], proceed: Proceed) -> Value:
        given = dict(zip(frame.parameter_names, args, strict=True))
        access = self._access(
            store, given["agent"], given["address"], given["size_bytes"], given["value"], given["order"]
        )
        frame.globals = values.replace(frame.globals, (TRACE,), traced(frame.globals[TRACE], access))
        solver = solver_of(frame.run)
        return None if solver and self.captures_faithfully(solver) else proceed(args)

    def _access(
        self, store: Value, agent: Int, address: Value, size: Int, value: Value, order: Int
    ) -> Record:
        orders = [int(self.executor.label(name)) for name in profile.ORDERS]
        ours = one_of(order, [orders.index(n) if n in orders else 0 for n in range(max(orders) + 1)])
        return Record(
            store=store, agent=agent, address=address, size=size, value=low_bits(value, 8 * size), order=ours
        )

    def capture(self, run: Run, state: Value, access: Record) -> Value:
        order = one_of(access.order, [self.executor.label(name) for name in profile.ORDERS])
        offered = Record(access, size_bytes=access.size, order=order)

        def record(store: bool) -> Value:
            args = self.bound.names.arguments(RECORDERS[store], offered)
            return self.executor.call(run, state, RECORDERS[store], args)[1]

        return run.branch(access.store, partial(record, True), partial(record, False))

    def captured(self, state: Value) -> Record:
        """The spec's buffer as a trace, if its length is constant."""
        count, trace = state[profile.EVENT_COUNT], NO_ACCESSES
        for position in range(count if isinstance(count, int) else 0):
            event = Record(state[profile.EVENTS].get(position))
            store = ops.eq(event.kind, self.executor.label(profile.STORE_EVENT))
            known = ops.or_(store, ops.eq(event.kind, self.executor.label(profile.LOAD_EVENT)))
            value = ops.ite(store, event.write_value, event.read_value)
            size = ops.ite(known, event.size_bytes, 0)
            access = self._access(store, event.agent, event.address, size, value, event.order)
            trace = traced(trace, access.having(value=value))
        return trace

    def _fits_a_trace(self, recorder: str) -> bool:
        """Whether an entry of the trace can tell apart all that a recorder may be given."""
        signatures = self.executor.signatures(recorder)
        if len(signatures) != 1:
            return not signatures
        [signature] = signatures
        typed = dict(zip(signature.parameter_names, signature.parameter_types, strict=True))
        held = {"agent": ((0, PES - 1),), "size_bytes": ((1, 2), (4, 4), (8, 8))}
        known = set(getattr(typed.get("order"), "labels", ())) <= set(profile.ORDERS)
        return known and all(k in typed and types.within(typed[k], types.Integer(v)) for k, v in held.items())

    def _prove_capture(self, solver: Solver) -> bool:
        """Recording touches only the buffer, and that only under capture, and holds what fits as given."""
        reads, writes = self.executor.effects(RECORDERS.values())
        if not all(self._fits_a_trace(each) and self.is_plain(each) for each in RECORDERS.values()):
            return False
        if not (reads <= {profile.CAPTURE, *EVENT_GLOBALS} and writes <= set(EVENT_GLOBALS)):
            return False
        accesses = any_accesses(
            lambda name: variable(name, BOOL),
            lambda name, lo, hi: variable(name, INT, lo, hi),
            lambda name, width: variable(name, Sort("bits", width)),
        )
        idle, run = self.bound.reset(), Run(choices=Choices())
        for name in EVENT_GLOBALS:
            idle[name] = free(name, self.executor.global_type(name))
        idle[profile.CAPTURE] = False
        if values.differences(idle, self.capture(run, idle, accesses[0])) or run.failed is not False:
            return False
        state = values.replace(self.bound.reset(), (profile.CAPTURE,), True)
        # The recorder is handed whole words, and cuts them to size itself.
        for n, access in enumerate(accesses):
            state = self.capture(run, state, access.having(value=variable(f"value{n}", Sort("bits", 64))))
        captured = self.captured(state)
        held = [values.equal(access_at(captured, n), access) for n, access in enumerate(accesses)]
        return captured.count == EVENT_BUFFER and all(
            proves(solver, claim).decided("how events are recorded")
            for claim in (ops.implies(run.failed, all_collide(accesses)), *held)
        )
