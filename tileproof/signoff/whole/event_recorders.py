"""Whether two revisions that report the same loads and stores also leave the same event buffer.

A proof sees a trace of calls in place of a faithful recorder. That hides the fields that the recorder works
out for itself, and the order between its events and any that an op adds by other means.
"""

from enum import Enum, auto

from concrete.pto import profile
from symbolic.asl.typed_values import free
from symbolic.pto.interface import any_accesses
from symbolic.pto.spec.counterparts import parts
from symbolic.pto.spec.intrinsics import EVENT_GLOBALS
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.answers import Validity
from symbolic.solving.prover import proves
from symbolic.solving.solver import Solver
from symbolic.terms import ops, values
from symbolic.terms.dag import BOOL, INT, Bool, Sort, Value, variable
from tileproof.signoff.whole.sides import SidePair


class Events(Enum):
    BUFFERS = auto()  # no recorder is hidden, so the buffers themselves compare
    TRACES = auto()  # equal traces give equal buffers
    UNDECIDED = auto()


def how_to_compare(pair: SidePair, op: str, solver: Solver) -> Events:
    if any(side.recorders.goes_around_recorders(side.entry_points(op)) for side in pair.sides):
        return Events.UNDECIDED
    hidden = [side.records([op]) and side.recorders.captures_faithfully(solver) for side in pair.sides]
    if not any(hidden):
        return Events.BUFFERS
    for side, is_hidden in zip(pair.sides, hidden, strict=True):
        if side.records([op]) and not is_hidden:
            return Events.UNDECIDED
    alike = not all(hidden) or not pair.recorders_changed or _record_alike(pair, solver)
    return Events.TRACES if alike else Events.UNDECIDED


def _record_alike(pair: SidePair, solver: Solver) -> bool:
    """From any buffer, even a full one, an access trips both recorders or leaves the same buffer in both."""
    access = any_accesses(
        lambda name: variable(name, BOOL),
        lambda name, lo, hi: variable(name, INT, lo, hi),
        lambda name, width: variable(name, Sort("bits", width)),
    )[0].having(value=variable("value0", Sort("bits", 64)))
    filled = [values.replace(side.reset(), (profile.CAPTURE,), True) for side in pair.sides]
    for state, side in zip(filled, pair.sides, strict=True):
        state[profile.EVENTS] = free(profile.EVENTS, side.executor.global_type(profile.EVENTS))
    lengths = {values.length(state[profile.EVENTS]) for state in filled}
    for part in parts((profile.EVENTS,), *(side.type_of(profile.EVENTS) for side in pair.sides)):
        if part.old and part.new:
            filled[1] = values.replace(filled[1], part.path, part.carried(values.at(filled[0], part.path))[0])
    for count in range(min(lengths) + 1):
        runs = [Run(choices=Choices()) for _ in pair.sides]
        starts = [values.replace(state, (profile.EVENT_COUNT,), count) for state in filled]
        states = [side.capture(run, s, access) for side, run, s in zip(pair.sides, runs, starts, strict=True)]
        alike = ops.or_(runs[0].failed, _same_buffers(pair, starts, states))
        if proves(solver, ops.and_(ops.eq(runs[0].failed, runs[1].failed), alike)) is not Validity.YES:
            return False
    return True


def _same_buffers(pair: SidePair, starts: list[Value], states: list[Value]) -> Bool:
    same = []
    for name in EVENT_GLOBALS:
        for part in parts((name,), *(side.type_of(name) for side in pair.sides)):
            if part.old and part.new:
                old, new = (values.at(state, part.path) for state in states)
                same.append(values.equal(part.translated(old), new))
            else:
                side = int(part.old is None)
                same.append(values.equal(*(values.at(each[side], part.path) for each in (starts, states))))
    return ops.and_(*same)
