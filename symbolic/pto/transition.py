"""What a PTO property is given: one op's pre-state, operands, outcome and post-state."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Self

from concrete.pto.vocabulary import Fault, Outcome
from symbolic.claims.free_inputs import Picks
from symbolic.claims.scenario import Scenario
from symbolic.pto.interface import CONTENTS, DESCRIPTOR, MEMORY_BYTES, Model, Record, State, access_at
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import element_bits, low_bits
from symbolic.pto.pre_states import LARGEST_EXTENT, TRUTHFUL, observe, of_descriptors
from symbolic.pto.spec.binding import Binding
from symbolic.pto.splits import roles
from symbolic.pto.state_comparison import Effect, differences, final_values
from symbolic.running.choices import Choices
from symbolic.running.run import Run, SpecError
from symbolic.solving.answers import Status
from symbolic.solving.loop_alignment import LoopAlignment
from symbolic.solving.prover import Prover
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bool, Int, Term, Unsupported, Value, Word, enumerated, support
from symbolic.terms.loop_terms import Point
from symbolic.terms.values import Path


class Tile(Record):
    """A tile's fields under the spec's names, and its elements by logical row and column."""

    _read: Callable[[Int, Int], tuple[Word, Bool]]

    def element(self, row: Int, column: Int) -> tuple[Word, Bool]:
        """The whole stored word, and whether the element is defined."""
        return self._read(row, column)

    def value(self, row: Int, column: Int) -> Word:
        """The element's own bits, zero-extended."""
        return low_bits(self._read(row, column)[0], self.bits)

    def defined(self, row: Int, column: Int) -> Bool:
        return self._read(row, column)[1]

    @property
    def bits(self) -> Int:
        return element_bits(self.data_type)

    @property
    def valid(self) -> tuple[Int, Int]:
        return self.valid_rows, self.valid_columns

    def is_valid(self, row: Int, column: Int) -> Bool:
        return ops.and_(row < self.valid_rows, column < self.valid_columns)

    def is_padding(self, row: Int, column: Int) -> Bool:
        return ops.and_(row < self.rows, column < self.columns, ops.not_(self.is_valid(row, column)))


class View:
    """A state. Its attributes are the fields of a model's view, such as `ring` and `fault_address`."""

    def __init__(
        self, model: Model, state: State, numbers: Mapping[str, Value], prover: Prover | None
    ) -> None:
        self.model, self.state, self._numbers = model, state, numbers
        self.fields = model.view(state)
        # Several properties look at the same elements, and each look runs the model's readers.
        self._observe = cache(partial(observe, prover, model, state))

    def __getattr__(self, name: str) -> Value:
        return getattr(self.fields, name)

    @property
    def fault(self) -> Int:
        return enumerated(self.fields.fault)

    def tile(self, operand: str | int) -> Tile:
        if isinstance(operand, str) and operand not in self._numbers:
            raise LookupError(f"there is no operand {operand!r} among {', '.join(self._numbers)}")
        number = self._numbers[operand] if isinstance(operand, str) else operand

        def read(row: Int, column: Int) -> tuple[Word, Bool]:
            at = ops.narrow(row, 0, LARGEST_EXTENT), ops.narrow(column, 0, LARGEST_EXTENT)
            return self._observe(number, *at)

        tile = Tile(self.tiles.get(number))
        tile.update(data_type=enumerated(tile.data_type), layout=enumerated(tile.layout))
        tile._read = read
        return tile

    def byte(self, address: Int) -> Word:
        byte: Word = values.get(self.memory, ops.narrow(address, 0, MEMORY_BYTES - 1))
        return byte

    def byte_at(self, address: Word, offset: Int) -> Word:
        return self.byte(bits.uint(address + offset))

    def load(self, address: Word, size: Int) -> Word:
        """`size` bytes of memory, little-endian and zero-extended."""
        word: Word = bits.zeros(0)
        for offset in range(8):
            byte = bits.zeros(8) if (offset < size) is False else self.byte_at(address, offset)
            word = bits.concat(ops.ite(offset < size, byte, bits.zeros(8)), word)
        return word

    def access(self, position: Int) -> Record:
        """The op's loads and stores, in order; there are `trace.count` of them."""
        return access_at(self.trace, ops.narrow(position, 0, values.length(self.trace.entries) - 1))


class Transition(Scenario):
    args: Record
    before: View
    after: View  # means something only where nothing failed
    legal: Bool
    # One condition for each place where an assertion or a range annotation may trip.
    legality_failures: list[Bool]
    handler_failures: list[Bool]
    wrote_a_tile: Bool  # before anything tripped
    chose: bool  # in a proof, whether this op or one that led to it made a free choice
    error: SpecError | None  # in a replay, what tripped
    # Tiles that are no operands of this op, by role, and how to build the pre-state on another model.
    spare: Mapping[str, int]
    setup: Callable[[Model], State]

    def perform(self, state: State, args: Record, choices: Choices, bypass: bool, given: Bool = True) -> Self:
        run = Run(self.prover, choices)
        self.args, self.choices, self.bypass, self.error = args, choices, bypass, None
        self.legal, checked, after = False, None, state
        try:
            with run.when(given):
                # On this path the model may take `given` for true, and leave it out of its answer.
                self.legal = ops.and_(given, bypass or self.model.legal(run, state, self.op, args))
                checked, self.legal = len(run.failures), self._spelled_out(state, self.legal)
                self.legal = self.may_hold(self.legal) and self.legal
                if self.legal is not False:
                    with run.when(self.legal):
                        after = self.model.execute(run, state, self.op, args, bypass)
        except SpecError as error:
            self.error = error
        failures: list[Bool] = [True] if self.error else [failure.condition for failure in run.failures]
        self.legality_failures = failures[:checked]
        self.handler_failures = failures[len(self.legality_failures) :]
        self.legality_failures = self._not_ruled_out(self.legality_failures)
        self.wrote_a_tile, self.chose = ops.or_(*run.marks), run.chose
        self.before, self.after = (
            View(self.model, s, {**self.spare, **args}, self.prover) for s in (state, after)
        )
        if self.prover:
            causes = (part for failure in run.failures for part in ops.conjuncts(failure.cause)[-1:])
            self.prover.dispensable.update(ops.not_(cause) for cause in causes)
        return self

    def _spelled_out(self, state: State, legal: Bool) -> Bool:
        """The same condition, with what it implies of each tile's layout in the words of the index lemma."""
        if not self.prover or type(legal) is not Term:
            return legal
        tiles = self.model.view(state).tiles
        for number in [number for number, kind in self.split.tiles.items() if kind.family == "linear"]:
            indexed = self.decide(shapes.is_linear(tiles.get(number)))
            layout = [
                part
                for part in ops.conjuncts(legal)
                if not support([part]) & ~support(tiles.get(number)[f] for f in DESCRIPTOR)
            ]
            if self.decide(ops.implies(ops.and_(*layout), indexed)) is True:
                legal = ops.and_(legal, indexed)
        return legal

    def may_hold(self, condition: Bool) -> bool:
        """False if the condition is known never to hold in this split."""
        return condition is not False and bool(self._not_ruled_out([condition], thoroughly=True))

    def _not_ruled_out(self, conditions: list[Bool], thoroughly: bool = False) -> list[Bool]:
        """In the split for unexpected operands all is hard work, and the descriptors mostly spare it."""
        prover = self.prover
        if not prover or prover.impossible or self.split.covered is None:
            return [] if prover and prover.impossible else conditions
        plain = [prover.decide_jointly(of_descriptors(each)) for each in conditions]
        ask = partial(prover.refute, most_effort=1) if thoroughly else prover.refute_leanly
        possible = {each: ask(each).status is not Status.UNSAT for each in dict.fromkeys(plain)}
        return [each for each, part in zip(conditions, plain, strict=True) if possible[part]]

    @property
    def failed(self) -> Bool:
        return ops.or_(*self.legality_failures, *self.handler_failures)

    @property
    def ran(self) -> Bool:
        """The operands are legal and nothing tripped. The op may have faulted."""
        return ops.and_(self.legal, ops.not_(self.failed))

    @property
    def ok(self) -> Bool:
        return ops.and_(self.ran, ops.eq(self.after.fault, Fault.NoFault))

    @property
    def faulted(self) -> Bool:
        return ops.and_(self.ran, ops.not_(ops.eq(self.after.fault, Fault.NoFault)))

    @property
    def outcome(self) -> Int:
        ran = ops.ite(ops.eq(self.after.fault, Fault.NoFault), Outcome.ok, Outcome.fault)
        return enumerated(ops.ite(self.failed, Outcome.spec_error, ops.ite(self.legal, ran, Outcome.illegal)))

    def decide(self, condition: Bool) -> Bool:
        """True or False if this split's kinds of tile settle the condition."""
        return self.new_run().decide(condition)

    def truthful(self, only_masks: bool = False) -> Bool:
        """That the operands' summaries agree with their definedness flags, for a claim that is about such."""
        masks = {kind.family == "predicate" for kind in self.split.kinds} if self.prover else set()
        masks -= {False} if only_masks else set()
        if not self.prover or not masks or not isinstance(self.model, Binding):
            return True
        given = f"a {'mask' if only_masks else 'tile'} that is marked as defined has its valid region defined"
        self.assumptions = [*self.assumptions, f"the claim is stated for where {given}"]
        for name in self.model.kept.careless:
            self.prover.bound(True, f"{given}, though {name} may not keep it so")
        return ops.and_(*(TRUTHFUL[each] for each in masks))

    def tile(self, operand: str) -> Tile:
        """An operand, as it was before the op."""
        return self.before.tile(operand)

    @property
    def result(self) -> Tile:
        return self.after.tile("destination")

    def position(self, prefix: str = "") -> Point:
        """Any row and column."""
        return self.pick.point(**{f"{prefix}row": LARGEST_EXTENT, f"{prefix}column": LARGEST_EXTENT})

    def _next(self, op: str, model: Model, state: State, args: Record, choices: Choices, given: Bool) -> Self:
        following = copy.copy(self)
        following.op, following.model, following.spare = op, model, {**self.spare, **self.args}
        return following.perform(state, args, choices, False, given)

    def then(self, op: str, **args: Value) -> Self:
        """Another op after this one. It means something only where this one is `ok`."""
        following = self._next(op, self.model, self.after.state, Record(args), self.choices, self.legal)
        if self.chose and following.chose:  # both would get the same choices, and so would a case
            raise Unsupported("two ops in a row that both make ARBITRARY choices")
        following.chose |= self.chose
        return following

    def instead(self, op: str, **args: Value) -> Self:
        """Another op from the same pre-state, with the same choices, where this one is legal."""
        return self._next(op, self.model, self.before.state, Record(args), self.choices, self.legal)

    def choosing(self, choices: Choices) -> Self:
        return self._next(self.op, self.model, self.before.state, self.args, choices, self.legal)

    def on(self, model: Model, alike: bool = True) -> Self:
        """The same op, inputs and choices on another model. One that should be `alike` gets more effort."""
        other = self._next(self.op, model, self.setup(model), self.args, self.choices, True)
        if self.prover and other.legal is not False:
            other._align(self, alike)
        return other

    def _align(self, reference: Transition, persist: bool) -> None:
        """What a handler does counts only where its operands are legal, so that much may be assumed."""
        assert self.prover
        changed = values.differences(reference.before.state, reference.after.state).values()
        terms = [reference.legal, *reference.handler_failures, *(new for _, new in changed)]
        given = of_descriptors(self.legal)
        aligned = LoopAlignment(self.prover, given, terms, persist)
        self.legal = ops.and_(given, aligned(self.legal))
        self.handler_failures = [ops.and_(given, aligned(each)) for each in self.handler_failures]
        state = values.combine(self.before.state, self.after.state, lambda _, old, new: aligned(new))
        self.after = View(self.model, state, {**self.spare, **self.args}, self.prover)

    @property
    def quantifier(self) -> Picks | None:
        """What a comparison of long arrays needs in a proof."""
        return self.pick if self.prover else None

    def differ(self, a: Value, b: Value) -> Bool:
        return ops.or_(*differences(a, b, self.quantifier).values())

    def changes(self) -> dict[str, Bool]:
        """For each area of the state that the op may have changed, whether it has."""
        before, after = self.before.fields, self.after.fields
        # The trace is no state of the spec's, but under capture it stands for the event buffer.
        pieces = defaultdict(list, events=[ops.and_(before.capture, after.trace.count > 0)])
        for path, differs in differences(before, after.having(trace=before.trace), self.quantifier).items():
            pieces[_area(path)].append(differs)
        changed = {area: ops.or_(*pieces[area]) for area in sorted(pieces)}
        return {area: condition for area, condition in changed.items() if condition is not False}

    def ends_unlike(self, other: Transition) -> list[Bool]:
        """For each piece of state that this model has, whether the same op on another leaves it different."""
        # The event buffer and an earlier fault's address are free in a spec, and so start unlike.
        apart = ("tiles", "trace", "captured", "fault_address")
        places: list[Path] = [(name,) for name in self.after.fields if name not in apart]
        places += [("trace", name) for name in self.after.trace]
        for number in dict.fromkeys(self.args[role] for role in roles(self.op)):
            fields = self.after.tiles.get(number).keys() & other.after.tiles.get(number).keys()
            places += [("tiles", number, name) for name in sorted(fields)]

        def effect(t: Transition) -> Effect:
            before, after = (
                {path: values.at(view.fields, path) for path in places} for view in (t.before, t.after)
            )
            return Effect(before, after, t.quantifier)

        return [self.differ(a, b) for _, a, b in final_values(effect(self), effect(other))]


def _area(path: Path) -> str:
    """A piece of a view, in the words of a claim."""
    if path[0] == "tiles":
        return f"the {'contents' if path[2] in CONTENTS else 'descriptor'} of tile {path[1]}"
    return str(path[1] if path[0] == "other" else _AREAS.get(path[0], path[0]))


TRAP_STATE, RESERVATION = "trap state", "the reservation"
_AREAS = dict.fromkeys(("trap", "fault", "fault_address", "ring"), TRAP_STATE) | {
    "captured": "events",
    "reserved": RESERVATION,
    "reservation": RESERVATION,
}
