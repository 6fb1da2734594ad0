"""Splitting the calls of a dispatcher by what its decoder says, so that each part is compared by itself."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from symbolic.asl import types
from symbolic.asl.routines import Routine
from symbolic.effort import DECODER_STEPS, MOST_DECODER_SURPRISES
from symbolic.kernel.runs.abstract_run import AbstractRun, AlignedState, RunPlan
from symbolic.kernel.runs.alignment import FunctionPair, Side
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import INT, Bool, Unsupported, Value, interval, variable

NO_INSTRUCTION = ""  # owns the cases that no instruction does
_MOST_RESULTS = 1 << 16

Pair = tuple[int, int]


class SelectorCase(NamedTuple):
    """The calls in which `selector`, a function of the first arguments, gives these old and new results.

    Nothing else is assumed of those arguments, so a proof for a case covers more than it must.
    """

    selector: str
    results: Pair
    through: frozenset[str]
    """The functions between the dispatcher and its call of the selector."""
    is_plain: bool = False
    """Whether the selector is proved never to fail, and uses no global."""


class CaseSplit:
    """Cases that cover every call of a dispatcher, grouped by the instruction that owns each.

    `owners` is only a suggestion: a case that it gives to no instruction goes to NO_INSTRUCTION. With no
    `expected` pairs of results, the cases cover every call only if the selector is the same in both
    revisions.
    """

    def __init__(
        self,
        state: AlignedState,
        dispatcher: str,
        selector: FunctionPair,
        owners: Callable[[Pair], Collection[str]],
        solver: Solver,
        expected: Collection[Pair] | None = None,
    ) -> None:
        graph, self.selector, self.is_plain = state.revisions.graph, selector.old.name, expected is not None
        through = graph.above([self.selector]) & graph.below([dispatcher]) - {dispatcher, self.selector}
        self.examples = {} if expected is None else unexpected_pairs(state, selector, expected, solver)
        """For each pair that was not expected, arguments that give it."""
        pairs = [(each, each) for each in results_of(selector.old)] if expected is None else expected
        self._cases = defaultdict[str, list[SelectorCase]](list)
        for pair in [*pairs, *self.examples]:
            for owner in sorted(owners(pair)) or [NO_INSTRUCTION]:
                self._cases[owner].append(
                    SelectorCase(self.selector, pair, frozenset(through), self.is_plain)
                )

    def of(self, instruction: str) -> list[SelectorCase]:
        if instruction not in self._cases and instruction != NO_INSTRUCTION:
            raise Unsupported(f"{self.selector} never selects it")
        return self._cases.get(instruction, [])


def results_of(selector: Routine) -> list[int]:
    """Every value of the selector's result type. Any other result would fail that type's check."""
    result = selector.signature.result
    if not isinstance(result, types.Integer) or result.ranges is None:
        raise Unsupported(f"{selector.name} does not give a bounded integer")
    if sum(hi - lo for lo, hi in result.ranges) > _MOST_RESULTS:
        raise Unsupported(f"the type of {selector.name} allows more than {_MOST_RESULTS} results")
    return sorted({n for lo, hi in result.ranges for n in range(lo, hi + 1)})


def unexpected_pairs(
    state: AlignedState, selector: FunctionPair, expected: Collection[Pair], solver: Solver
) -> dict[Pair, list[Value]]:
    """Every other pair of results that the two selectors give for the same arguments, with such arguments."""
    arguments = state.revisions.signature(selector, ()).free_arguments()
    (old, old_fails), (new, new_fails) = (selection(state, selector, side, arguments) for side in Side)
    if solver.check(ops.or_(old_fails, new_fails)).status is not Status.UNSAT:
        raise Unsupported(f"{selector.old.name} may fail")
    # Name the two results. Else each comparison with a constant would rebuild a chain of hundreds of `ite`s.
    names = [
        variable(f"selected {n}", INT, interval(each)[0], interval(each)[1] + 1)
        for n, each in enumerate((old, new))
    ]
    named = ops.and_(*map(ops.eq, names, (old, new)))
    pairs, found = set(expected), dict[Pair, list[Value]]()

    while len(found) <= MOST_DECODER_SURPRISES:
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


def selection(
    state: AlignedState, selector: FunctionPair, side: Side, arguments: list[Value]
) -> tuple[Value, Bool]:
    """What the selector gives, and when it fails."""
    graph = state.revisions.graph
    below = graph.below([selector.old.name])
    run = AbstractRun(state, side, RunPlan(DECODER_STEPS, opened=below), lambda _: False)
    outcome = run.start(selector[side], (), arguments)
    if graph.uses(selector.old.name) or run.doubts or not outcome.through:
        raise Unsupported(f"{selector.old.name} is no plain function of its arguments")
    return outcome.through[0], run.failed
