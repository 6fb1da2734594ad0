"""How a run of an op ends on one revision, and the pieces of state in which two endings differ."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from symbolic.pto import profile
from symbolic.pto.interface import State
from symbolic.pto.spec.counterparts import Part, spelt
from symbolic.pto.spec.intrinsics import EVENT_GLOBALS
from symbolic.pto.splits import roles
from symbolic.pto.state_comparison import Effect, final_values
from symbolic.pto.transition import Transition
from symbolic.running.choices import Choices
from symbolic.terms import ops, values
from symbolic.terms.dag import Bits, Bool, Value, as_constant
from symbolic.terms.values import Array, Path
from tileproof.signoff.whole.revision_pair import STORAGE, Pair, read_alike

OLD, NEW = 0, 1
_MOST_SHOWN = 6


@dataclass
class Ending:
    pair: Pair
    side: int
    t: Transition

    @classmethod
    def of(cls, pair: Pair, side: int, like: Transition, state: State, choices: Choices) -> "Ending":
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


def differences(old: Ending, new: Ending, events: bool) -> list[Bool]:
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
    stored = dict.fromkeys(path[1] for path in found if old.t.prover and _is_storage(old, path))
    return [*(_elements_differ(old.t, new.t, number) for number in stored), *found.values()]


def _compared(old: Ending, new: Ending) -> Iterator[tuple[Part, Value, Value]]:
    """Each piece that either revision writes, with its final values."""
    state = old.pair.state_of(old.t.op)
    for (number,), a, b in sorted(final_values(old.effect, new.effect), key=lambda each: each[0]):
        yield state[number], a, b


def _is_storage(old: Ending, path: Path) -> bool:
    return path[:2] in [(profile.TILES, old.t.args[role]) for role in roles(old.t.op)] and path[-1] in STORAGE


def _is_read(old: Ending, part: Part) -> bool:
    """Whether this is an operand's storage, and can be compared only through the readers."""
    return old.pair.readers_changed and _is_storage(old, part.path)


def _elements_differ(old: Transition, new: Transition, number: Value) -> Bool:
    (row, column), tile = old.position(), old.after.tile(number)
    inside = ops.and_(row < tile.rows, column < tile.columns)
    return inside is not False and ops.and_(
        inside, ops.not_(read_alike(tile, new.after.tile(number), row, column))
    )


def shown_differences(old: Ending, new: Ending) -> dict[str, list[str]]:
    """In a replay, the first few scalars that differ, each with its old and its new value."""
    shown: dict[str, list[str]] = {}
    for part, a, b in _compared(old, new) if old.t.ran and new.t.ran else ():
        number: Value = part.path[1:2] and part.path[1]
        if not _is_read(old, part):
            if old.t.differ(part.translated(a), b):
                for path, *pair in _scalars(part.path, a, b):
                    shown[spelt(path)] = [hex(x.value) if type(x) is Bits else repr(x) for x in pair]
                    if len(shown) >= _MOST_SHOWN:
                        return shown
        elif _elements_differ(old.t, new.t, number):
            at = old.t.position()
            elements = (each.t.after.tile(number).element(*at) for each in (old, new))
            name = f"tile {number}, row {at[0]}, column {at[1]}"
            shown[name] = [
                hex(as_constant(value).value) if defined else "undefined" for value, defined in elements
            ]
    return shown


def _scalars(path: Path, a: Value, b: Value) -> Iterator[tuple[Path, Value, Value]]:
    if isinstance(a, dict | tuple) or type(a) is Array:
        keys = a if isinstance(a, dict) else range(len(a)) if isinstance(a, tuple) else a.differences(b)
        for key in keys:
            yield from _scalars((*path, key), values.at(a, (key,)), values.at(b, (key,)))
    elif type(a) is Bits and a.width > 64:
        if flipped := a.value ^ b.value:
            lowest = (flipped & -flipped).bit_length() - 1
            yield (*path, lowest), a.value >> lowest & 1, b.value >> lowest & 1
    elif repr(a) != repr(b):
        yield path, a, b
