"""The one comparison of states, for properties, the hand-written model, sign-off and mutation.

States are compared piece by piece, so that each piece is a small query of its own and a report can name it.
In a proof a difference is a condition; in a replay it is True or False.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from symbolic.claims.free_inputs import Picks
from symbolic.terms import arrays, bits, ops, values
from symbolic.terms.dag import Bool, Int, Value
from symbolic.terms.values import Array, Path


def differences(a: Value, b: Value, pick: Picks | None, path: Path = ()) -> dict[Path, Bool]:
    """When each scalar and each long array of two like values differs. One that never does is left out.

    `pick` quantifies over the cells of a long array. Without it, the values must be constants.
    """
    if a is b:
        return {}
    if isinstance(a, dict):
        keys = list({**a, **b})  # globals that were never written read as their initial values
    elif isinstance(a, tuple):
        keys = list(range(len(a)))
    elif type(a) is Array and not values.is_long(a):
        keys = list(a.differences(b))
    else:
        differs = _leaves_differ(a, b, pick) if pick else not values.same_constants(a, b)
        return {} if differs is False else {path: differs}
    below = (differences(values.at(a, (key,)), values.at(b, (key,)), pick, (*path, key)) for key in keys)
    return {place: differs for found in below for place, differs in found.items()}


def _leaves_differ(a: Value, b: Value, pick: Picks) -> Bool:
    if not values.differences(a, b):
        return False
    if not values.is_long(a) and getattr(a, "width", 0) <= bits.WIDEST:
        return ops.not_(ops.eq(a, b))
    a, b = (values.as_term(x) if values.is_long(x) else arrays.bit_array(x) for x in (a, b))
    # One lane at a time, since each lane of a packed word has a writer of its own.
    width = 4 if a.width == 64 else a.width

    def lanes_differ(cell: Int, lane: Int) -> Bool:
        return ops.not_(ops.eq(*(bits.extract(arrays.select(x, cell), width * lane, width) for x in (a, b))))

    return pick.exists([a.sort.length, a.width // width], lanes_differ)


@dataclass
class Effect:
    """The pieces of state before a run and after it."""

    before: Mapping[Path, Value]
    after: Mapping[Path, Value]
    pick: Picks | None

    @cached_property
    def written(self) -> list[Path]:
        """The pieces that the run may have changed."""
        return [path for path, new in self.after.items() if differences(self.before[path], new, self.pick)]


def final_values(first: Effect, second: Effect) -> Iterator[tuple[Path, Value, Value]]:
    """The pairs of values that must be equal for two runs from corresponding states to end alike.

    A piece that neither run writes is alike afterwards, as it was before. One that only one of them has must
    keep its value.
    """
    for path in dict.fromkeys([*first.written, *second.written]):
        a = first.after[path] if path in first.after else second.before[path]
        yield path, a, second.after[path] if path in second.after else first.before[path]
