"""What a property of any tile op is given: a transition on the spec's ASL, and runs to compare it with.

Operands go by their record's fields, such as `source0`, and also by the handler's names for them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, product
from typing import Self

from concrete.pto import profile
from symbolic.pto import pre_states
from symbolic.pto.interface import CONTENTS, Record, State
from symbolic.pto.spec.operation_binding import MAY_FAIL, OperationBinding
from symbolic.pto.transition import Tile, Transition, View
from symbolic.running.choices import Choices
from symbolic.running.run import SpecError
from symbolic.terms import bits, loop_terms, ops, values
from symbolic.terms.dag import (
    INT,
    Bool,
    Int,
    Term,
    Unsupported,
    Value,
    Word,
    as_constant,
    interval,
    sort_of,
    subterms,
    variable,
)
from symbolic.terms.loop_terms import Point

_EVERY_BIT = bits.invert(bits.zeros(64))


def is_destination(role: str) -> bool:
    return role.startswith("destination")


class AnyOp(Transition):
    model: OperationBinding
    _folding = 0

    def start(self, state: State, args: Record, choices: Choices) -> Self:
        named = {each.name: each.variable for each in self.model.operation(self.op).parameters}
        if self.destinations:
            named["destination"] = self.destinations[0]
        self.spare = {name: args[role] for name, role in named.items() if role in self.model.roles(self.op)}
        return self.perform(state, args, choices, False)

    @property
    def destinations(self) -> list[str]:
        return [role for role in self.model.roles(self.op) if is_destination(role)]

    @property
    def sources(self) -> list[str]:
        return [role for role in self.model.roles(self.op) if not is_destination(role)]

    def trusting_the_profile(self) -> None:
        """Take it as a bound that a profile's function does not fail, if it could not be run on terms."""
        names = (each for each in subterms([self.failed]) if each.op == "var")
        for name in (each for each in names if each.args[0].startswith(MAY_FAIL)):
            assert self.prover
            why = "is taken not to fail, as it cannot be run on unknown values"
            self.prover.bound(ops.not_(name), f"{name.args[0].removeprefix(MAY_FAIL)} {why}")

    def positions(self, rows: Int, columns: Int) -> Iterable[Point]:
        """Each row and column below constant extents, and otherwise any one, which may lie beyond them."""
        if type(rows) is Term or type(columns) is Term:
            return [self.position()]
        assert isinstance(rows, int) and isinstance(columns, int)
        return product(range(rows), range(columns))

    def some(self, extents: Sequence[Int], holds: Callable[..., Bool]) -> Bool:
        if any(type(extent) is Term for extent in extents):
            return self.pick.exists(extents, holds)
        return ops.or_(*(holds(*at) for at in product(*(range(as_constant(each)) for each in extents))))

    def fold(
        self, first: int, end: Int, initial: Word, step: Callable[[Word, Int], Word], mask: Word = _EVERY_BIT
    ) -> Callable[[Int], Word]:
        """`step` at each index from `first` up to `end`, in order. Gives the word just before any index.

        `mask` tells a proof in which bits the spec's own running value should agree.
        """
        if type(end) is not Term:
            running = list(accumulate(range(first, as_constant(end)), step, initial=initial))
            return lambda index: running[max(as_constant(index) - first, 0)]
        name = f"?fold{self._folding}"
        index = variable(name, INT, first, max(first, interval(end)[1] - 1))
        carried = variable(f"{name} carried", sort_of(initial))
        self._folding += 1
        try:
            new = step(carried, index)
        finally:
            self._folding -= 1
        carrying = loop_terms.fold(loop_terms.space((index, first, end - 1)), carried, initial, new, mask)
        return partial(loop_terms.folded, carrying)

    def call(self, function: str, *args: Value) -> Value:
        """One of the spec's functions, in the state before the op. Text stands for an enumeration's label."""
        if function not in self.model.spec.declarations:
            raise Unsupported(f"the property needs the spec's function {function}")
        self.model.consulted[self.op].add(function)
        given = [self.label(each) if isinstance(each, str) else each for each in args]
        try:
            return self.model.apply(self.new_run(), self.before.state, function, given)[0]
        except SpecError as error:
            raise Unsupported(f"{function} fails on what the property gives it: {error.reason}") from None

    def label(self, name: str) -> Int:
        if name not in self.model.spec.labels:
            raise Unsupported(f"the property needs the spec's label {name}")
        return self.model.executor.label(name)

    def type_of(self, tile: Tile) -> Int:
        """Its data type as the spec's functions take it."""
        return self.model.names.data_type.theirs(tile.data_type)

    def separated(self, destination: str) -> Self:
        """The same run, but with a copy of this destination in a tile that is no operand."""
        state, taken = self.before.state, {self.args[role] for role in self.model.roles(self.op)}
        spare = min(set(range(len(taken) + 1)) - taken)
        state = values.replace(
            state, (profile.TILES, spare), state[profile.TILES].get(self.args[destination])
        )
        args = self.args.having(**{destination: spare})
        return self._next(self.op, self.model, state, args, self.choices, self.legal)

    def with_other_leftovers(self) -> Self:
        """The same run on tiles that have only the defined elements of the sources' valid regions in common.

        With constant shapes all else is as in a new tile. Two runs that agree with that one agree together.
        """
        read = dict.fromkeys(self.args[role] for role in self.sources)
        if self.prover and self.split.kinds:
            refilled = pre_states.pre_state(self.prover, self.model, self.split, (self.op,), "'")
            state = values.replace(self.before.state, (profile.TILES,), refilled[profile.TILES])
            other = View(self.model, state, {}, self.prover)
            alike = ops.and_(*(self._alike(self.before.tile(n), other.tile(n)) for n in read))
        else:
            state, alike, new = self.before.state, True, self.model.reset()[profile.TILES]
            for number in dict.fromkeys(self.args[role] for role in self.model.roles(self.op)):
                blank = {name: value for name, value in new.get(number).items() if name in CONTENTS}
                state, tile = self.model.with_fields(state, number, blank), self.before.tile(number)
                for at in self.positions(*tile.valid) if number in read else ():
                    value, defined = tile.element(*at)
                    if defined:
                        state = self.model.write(self.new_run(), state, number, at[0], at[1], value)
        return self._next(self.op, self.model, state, self.args, self.choices, ops.and_(self.legal, alike))

    def _alike(self, one: Tile, other: Tile) -> Bool:
        def agree(*at: Int) -> Bool:
            (a, defined), (b, also) = one.element(*at), other.element(*at)
            return ops.and_(ops.eq(defined, also), ops.implies(defined, ops.eq(a, b)))

        return self.pick.forall(one.valid, agree)
