"""How a run of an op ends on one revision, and the pieces of state in which two endings differ."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from concrete.pto import profile
from symbolic.pto.interface import State
from symbolic.pto.spec.counterparts import Part
from symbolic.pto.spec.intrinsics import EVENT_GLOBALS
from symbolic.pto.state_comparison import Effect, final_values
from symbolic.pto.transition import Transition
from symbolic.running.choices import Choices
from symbolic.terms import ops, values
from symbolic.terms.dag import Bool, Value
from symbolic.terms.values import Path
from tileproof.signoff.whole.sides import STORAGE, SidePair, read_alike

OLD, NEW = 0, 1


@dataclass
class OpEnding:
    pair: SidePair
    side: int
    t: Transition

    @classmethod
    def of(cls, pair: SidePair, side: int, like: Transition, state: State, choices: Choices) -> "OpEnding":
        """Run the op and operands of `like` on one side."""
        start = copy.copy(like)
        start.setup, start.choices = lambda _: state, choices
        return cls(pair, side, start.on(pair.sides[side], alike=False))

    @cached_property
    def effect(self) -> Effect:
        """Keyed by place in `state_of`, since a piece whose type has changed is there once for each side."""
        own = {n: p.path for n, p in enumerate(self.pair.state_of(self.t.op)) if (p.old, p.new)[self.side]}
        views = self.t.before, self.t.after
        before, after = ({(n,): values.at(view.state, path) for n, path in own.items()} for view in views)
        return Effect(before, after, self.t.quantifier)

    @property
    def accepted(self) -> Bool:
        return ops.and_(self.t.legal, *map(ops.not_, self.t.legality_failures))

    @property
    def refused(self) -> Bool:
        return ops.not_(ops.or_(self.t.legal, *self.t.legality_failures))


def differences(old: OpEnding, new: OpEnding, events: bool) -> list[Bool]:
    """For each piece of the event buffer, or else of the other state, whether the two leave it different."""
    found: dict[Path, Bool] = {}
    for part, a, b in _compared(old, new):
        if (part.path[0] in EVENT_GLOBALS) != events:
            continue
        if not _is_read(old, part):
            found[part.path] = old.t.differ(part.translated(a), b)
        elif part.path[:2] not in found:
            found[part.path[:2]] = _elements_differ(old.t, new.t, part.path[1])
    found = {path: condition for path, condition in found.items() if condition is not False}
    # These add nothing to a proof, but a solver finds a wrong element far sooner by its row and column.
    stored = dict.fromkeys(path[1] for path in found if _is_storage(old, path))
    return [*(_elements_differ(old.t, new.t, number) for number in stored), *found.values()]


def _compared(old: OpEnding, new: OpEnding) -> Iterator[tuple[Part, Value, Value]]:
    """Each piece that either revision writes, with its final values."""
    state = old.pair.state_of(old.t.op)
    for (number,), a, b in sorted(final_values(old.effect, new.effect), key=lambda each: each[0]):
        yield state[number], a, b


def _is_storage(old: OpEnding, path: Path) -> bool:
    return (
        path[:2] in [(profile.TILES, old.t.args[role]) for role in old.pair.sides[OLD].roles(old.t.op)]
        and path[-1] in STORAGE
    )


def _is_read(old: OpEnding, part: Part) -> bool:
    """Whether this is an operand's storage, and can be compared only through the readers."""
    return old.pair.readers_changed and _is_storage(old, part.path)


def _elements_differ(old: Transition, new: Transition, number: Value) -> Bool:
    (row, column), tile = old.position(), old.after.tile(number)
    inside = ops.and_(row < tile.rows, column < tile.columns)
    return inside is not False and ops.and_(
        inside, ops.not_(read_alike(tile, new.after.tile(number), row, column))
    )
