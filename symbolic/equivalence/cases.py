"""Splitting the calls of a dispatcher by what its decoder says, so that each part is compared by itself."""

from collections.abc import Collection
from typing import NamedTuple

from symbolic.asl.call_graph import CallGraph
from symbolic.equivalence.abstract_run import AbstractRun, Plan, State
from symbolic.equivalence.revisions import Function, Side
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import INT, Bool, Unsupported, Value, interval, variable

_MOST_SURPRISES = 256
_MOST_STEPS = 100_000

Pair = tuple[int, int]


class Case(NamedTuple):
    """The calls in which `selector`, a function of the first arguments, gives these old and new results.

    Nothing else is assumed of those arguments, so a proof for a case covers more than it must.
    """

    selector: str
    results: Pair
    through: frozenset[str]
    """The functions between the dispatcher and its call of the selector."""


def between(graph: CallGraph, dispatcher: str, selector: str) -> frozenset[str]:
    return frozenset(graph.above([selector]) & graph.below([dispatcher]) - {dispatcher, selector})


def unexpected_pairs(
    state: State, selector: Function, expected: Collection[Pair], solver: Solver
) -> dict[Pair, list[Value]]:
    """Every other pair of results that the two selectors give for the same arguments, with such arguments."""
    signature = state.revisions.signature(selector, ())
    arguments = [layout.free(f"argument {n}") for n, layout in enumerate(signature.arguments)]
    (old, old_fails), (new, new_fails) = (selection(state, selector, side, arguments) for side in Side)
    if solver.check(ops.or_(old_fails, new_fails)).status is not Status.UNSAT:
        raise Unsupported(f"{selector.old.name} may fail")
    # Compared with a constant, a chain of hundreds of choices would be rebuilt for each.
    names = [
        variable(f"selected {n}", INT, interval(each)[0], interval(each)[1] + 1)
        for n, each in enumerate((old, new))
    ]
    named = ops.and_(*map(ops.eq, names, (old, new)))
    pairs, found = set(expected), dict[Pair, list[Value]]()

    while len(found) <= _MOST_SURPRISES:
        known = ops.or_(*(ops.and_(ops.eq(names[0], a), ops.eq(names[1], b)) for a, b in sorted(pairs)))
        answer = solver.check(ops.and_(named, ops.not_(known)), [*names, *arguments])
        if answer.status is Status.UNSAT:
            return found
        if answer.status is Status.UNKNOWN:
            break
        pair = answer.values[names[0]], answer.values[names[1]]
        pairs.add(pair)
        found[pair] = [answer.values.get(each, each) for each in arguments]
    raise Unsupported(f"the two revisions of {selector.old.name} could not be matched")


def selection(state: State, selector: Function, side: Side, arguments: list[Value]) -> tuple[Value, Bool]:
    """What the selector gives, and when it fails."""
    graph = state.revisions.graph
    below = graph.below([selector.old.name])
    run = AbstractRun(state, side, Plan(_MOST_STEPS, opened=below), lambda _: False)
    outcome = run.start(selector[side], (), arguments)
    if graph.uses(selector.old.name) or run.doubts or not outcome.through:
        raise Unsupported(f"{selector.old.name} is no plain function of its arguments")
    return outcome.through[0], run.failed
