"""The spec's functions that a proof does not look into: indices, MultiplyWord and event capture.

None is trusted by its name. Each stand-in is proved against the text at hand before it is used, and
where that fails the function's own body runs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from symbolic.asl import types
from symbolic.asl.executor import Frame, Hook
from symbolic.asl.typed_values import free
from symbolic.pto import opaque_indices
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
from symbolic.pto.model import memory, tiles
from symbolic.pto.model.datatypes import low_bits
from symbolic.pto.spec.functions import RECORDERS
from symbolic.pto.spec.revisions import without
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.answers import Proof
from symbolic.solving.prover import proves, solver_of
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops, values
from symbolic.terms.dag import BOOL, INT, Int, Sort, Value, variable
from symbolic.terms.tables import one_of

if TYPE_CHECKING:
    from symbolic.pto.spec.binding import Binding

__all__ = ["CAPTURE", "EVENT_GLOBALS", "RECORDERS", "TRACE", "Intrinsics"]

Proceed = Callable[[Sequence[Value]], Value]

TRACE = "the trace"  # a ghost among the globals
EVENT_GLOBALS = ("_MemoryEvents", "_MemoryEventCount")
CAPTURE = "_MemoryEventCaptureEnabled"
_ORDERS = [f"MemoryOrder_{name}" for name in ("Relaxed", "Acquire", "Release", "AcquireRelease")]
_INDICES = {
    "TileLinearIndex": tiles.linear_index,
    "TilePackedLinearIndex": tiles.packed_index,
    "TileCubePayloadIndex": tiles.cube_index,
    "TilePredicateLogicalIndex": tiles.predicate_index,
}


class Intrinsics:
    earlier: Intrinsics | None = None  # those of a revision that this one is compared with

    def __init__(self, binding: Binding) -> None:
        self._binding, self._executor = binding, binding.executor
        self.hooks: dict[str, Hook] = {name: partial(self._index, name) for name in _INDICES}
        self.hooks |= {name: partial(self._record, store) for store, name in RECORDERS.items()}
        self.hooks["MultiplyWord"] = self._multiply
        self._hidden, self._multiplies = shared_fact(self._hide), shared_fact(self._prove_multiply)
        self.captures_faithfully = shared_fact(self._prove_capture)

    def goes_around_recorders(self, functions: Sequence[str]) -> bool:
        """Whether these use the event buffer other than through the recorders, or switch capture."""
        directly = without(self._executor.spec, RECORDERS.values()).reachable(functions)
        return not directly.isdisjoint(EVENT_GLOBALS) or CAPTURE in self._executor.effects(functions)[1]

    def _is_pure(self, function: str) -> bool:
        return not self._executor.effects([function])[0]

    def _hide(self, function: str, kind: str, solver: Solver) -> opaque_indices.OpaqueIndex | None:
        binding, builtin = self._binding, _INDICES[function]
        signatures = self._executor.signatures(function)
        if not self._is_pure(function) or [len(each.parameter_names) for each in signatures] != [3]:
            return None
        # Every other field is free, so an index that depends on one is not hidden.
        others = free("any tile", signatures[0].parameter_types[0])
        if builtin.kind == "predicate":
            others = binding.with_tile_fields(others, {"predicate": True})

        def index(run: Run, tile: Record, row: Int, column: Int) -> Int:
            args = [binding.with_tile_fields(others, tile), row, column]
            # The lemma covers every layout and type. Ours fills in for those that the spec lacks.
            return run.branch(
                ops.and_(
                    ops.among(tile.layout, binding.names.layout.shared),
                    ops.among(tile.data_type, binding.names.data_type.shared),
                ),
                lambda: self._executor.call(run, {}, function, args)[0],
                lambda: builtin.index(run, tile, row, column),
            )

        like = [builtin.hidden(kind, solver)]
        if self.earlier and function in self.earlier._binding.spec.declarations:
            like.append(self.earlier._hidden(function, kind, solver))
        return opaque_indices.hide(solver, kind, index, binding.payload_words, *like)

    def _index(self, function: str, frame: Frame, args: Sequence[Value], proceed: Proceed) -> Value:
        run = frame.run
        if not run.reasoner or len(args) != 3:
            return proceed(args)
        tile, site = self._binding.tile(args[0]), frame.signature.site
        return opaque_indices.through(
            run,
            _INDICES[function].kind,
            tile,
            partial(self._hidden, function),
            lambda index: index(run, site, tile, *args[1:]),
            lambda: proceed(args),
        )

    def _prove_multiply(self, solver: Solver) -> bool:
        words, run = [variable(name, Sort("bits", 64)) for name in ("left", "right")], Run(choices=Choices())
        if not self._is_pure("MultiplyWord") or len(self._executor.signatures("MultiplyWord")) != 1:
            return False
        product = self._executor.call(run, {}, "MultiplyWord", words)[0]
        claim = ops.and_(ops.not_(run.failed), ops.eq(product, memory.shift_and_add(*words)))
        return proves(solver, claim) is Proof.YES  # if not, its own body runs

    def _multiply(self, frame: Frame, args: Sequence[Value], proceed: Proceed) -> Value:
        solver = solver_of(frame.run)
        return memory.multiply(*args) if solver and self._multiplies(solver) else proceed(args)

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
        orders = [int(self._executor.label(name)) for name in _ORDERS]
        ours = one_of(order, [orders.index(n) if n in orders else 0 for n in range(max(orders) + 1)])
        return Record(
            store=store, agent=agent, address=address, size=size, value=low_bits(value, 8 * size), order=ours
        )

    def capture(self, run: Run, state: Value, access: Record) -> Value:
        order = one_of(access.order, [self._executor.label(name) for name in _ORDERS])
        offered = Record(access, size_bytes=access.size, order=order)

        def record(store: bool) -> Value:
            return self._binding.call(run, state, RECORDERS[store], offered, hooks={})[1]

        return run.branch(access.store, partial(record, True), partial(record, False))

    def captured(self, state: Value) -> Record:
        """The spec's buffer as a trace, if its length is constant."""
        count, trace = state["_MemoryEventCount"], NO_ACCESSES
        for position in range(count if isinstance(count, int) else 0):
            event = Record(state["_MemoryEvents"].get(position))
            store = ops.eq(event.kind, self._executor.label("MemoryEvent_Store"))
            known = ops.or_(store, ops.eq(event.kind, self._executor.label("MemoryEvent_Load")))
            value = ops.ite(store, event.write_value, event.read_value)
            size = ops.ite(known, event.size_bytes, 0)
            access = self._access(store, event.agent, event.address, size, value, event.order)
            trace = traced(trace, access.having(value=value))
        return trace

    def _fits_a_trace(self, recorder: str) -> bool:
        """Whether an entry of the trace can tell apart all that a recorder may be given."""
        signatures = self._executor.signatures(recorder)
        if len(signatures) != 1:
            return not signatures
        [signature] = signatures
        typed = dict(zip(signature.parameter_names, signature.parameter_types, strict=True))
        held = {"agent": ((0, PES - 1),), "size_bytes": ((1, 2), (4, 4), (8, 8))}
        known = set(getattr(typed.get("order"), "labels", ())) <= set(_ORDERS)
        return known and all(k in typed and types.within(typed[k], types.Integer(v)) for k, v in held.items())

    def _prove_capture(self, solver: Solver) -> bool:
        """Recording touches only the buffer, and that only under capture, and holds what fits as given."""
        reads, writes = self._executor.effects(RECORDERS.values())
        if not all(map(self._fits_a_trace, RECORDERS.values())):
            return False
        if not (reads <= {CAPTURE, *EVENT_GLOBALS} and writes <= set(EVENT_GLOBALS)):
            return False
        accesses = any_accesses(
            lambda name: variable(name, BOOL),
            lambda name, lo, hi: variable(name, INT, lo, hi),
            lambda name, width: variable(name, Sort("bits", width)),
        )
        idle, run = self._binding.reset(), Run(choices=Choices())
        for name in EVENT_GLOBALS:
            idle[name] = free(name, self._executor.global_type(name))
        idle[CAPTURE] = False
        if values.differences(idle, self.capture(run, idle, accesses[0])) or run.failed is not False:
            return False
        state = values.replace(self._binding.reset(), (CAPTURE,), True)
        # The recorder is handed whole words, and cuts them to size itself.
        for n, access in enumerate(accesses):
            state = self.capture(run, state, access.having(value=variable(f"value{n}", Sort("bits", 64))))
        captured = self.captured(state)
        held = [values.equal(access_at(captured, n), access) for n, access in enumerate(accesses)]
        return captured.count == EVENT_BUFFER and all(
            proves(solver, claim).decided("how events are recorded")
            for claim in (ops.implies(run.failed, all_collide(accesses)), *held)
        )
