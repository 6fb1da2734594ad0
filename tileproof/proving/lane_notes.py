"""For a memory op's counterexample: where each lane should aim, and which accesses the op made."""

from itertools import islice, product

from properties.pto.lane_accesses import Lanes, groups
from symbolic.pto.transition import Transition
from symbolic.running.run import SpecError
from symbolic.terms import bits
from symbolic.terms.dag import as_constant

_MOST_SHOWN = 8


def lane_notes(t: Transition) -> list[list[str]]:
    """Each note is a name and a text. `t` is a replay."""
    places = (
        (lanes, row, column)
        for lanes in groups(t)
        for row, column in product(*(range(as_constant(extent)) for extent in lanes.extents))
    )
    notes = [_of_lane(*each) for each in islice(places, _MOST_SHOWN)]
    if rest := sum(as_constant(each.extents[0] * each.extents[1]) for each in groups(t)) - len(notes):
        notes.append(["other lanes", f"{rest} more"])
    if not t.error and (count := as_constant(t.after.trace.count)):
        made = (t.after.access(n) for n in range(min(count, _MOST_SHOWN)))
        said = ", ".join(f"{'stores to' if a.store else 'loads from'} {a.address.value:#x}" for a in made)
        notes.append(["the op", said + ", ..." * (count > _MOST_SHOWN)])
    return notes


def _of_lane(lanes: Lanes, row: int, column: int) -> list[str]:
    name = f"lane {row},{column}" + ("" if lanes.pe is None else f" of PE {lanes.pe}")
    try:
        if not lanes.enabled(row, column):
            return [name, "is masked off"]
        aim = f"should access {as_constant(bits.uint(lanes.address(row, column))):#x}"
        if lanes.pe is None:
            index = bits.uint(lanes.t.tile("indices").value(row, column))
            aim = f"has the index {as_constant(index):#x}, and {aim}"
    except SpecError:
        aim = "has an index or a mask bit that cannot be read"
    return [name, aim]
