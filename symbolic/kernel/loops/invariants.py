"""Loop invariants by guessing and checking: of many candidates, drop those that fail until the rest hold.

This is Flanagan and Leino's Houdini. A poor guess costs time and never soundness.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from symbolic.effort import MOST_INVARIANT_TESTS
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.handles import without_arrays
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Int, Substitution, Term, Value, subterms


def guesses(integers: Sequence[tuple[Int, Int]], count: Int | None) -> Iterator[Bool]:
    """Candidates that compare each integer with its first value, and with that plus or minus the count."""
    for value, first in integers:
        yield from (ops.lt(value, first), ops.lt(first, value))
        for bound in [first] if count is None else [first, first + count, first - count]:
            yield from (ops.le(value, bound), ops.le(bound, value))


def comparisons(conditions: Sequence[Bool], own: int, foreign: int) -> Iterator[Bool]:
    """Candidates from the loop's own tests, reversed and off by one.

    A test must mention a variable in the support mask `own`, and none in `foreign`.
    """
    tests = (t for t in subterms(conditions, own) if t.op == "lt" and not t.support & foreign)
    for a, b in (test.args for test in islice(tests, MOST_INVARIANT_TESTS)):
        yield from (ops.lt(a, b), ops.le(a, b), ops.le(b, a), ops.le(b, a + 1))


def invariant(
    solver: Solver,
    candidates: Sequence[Bool],
    start: tuple[Bool, Mapping[Term, Value]],
    step: tuple[Bool, Mapping[Term, Value]],
) -> Bool:
    """The conjunction of the candidates that hold before every iteration.

    `start` and `step` each give a condition and the state that follows under it: on entry, and after one
    iteration.
    """
    kept = [each for each in dict.fromkeys(candidates) if type(each) is Term]
    for (condition, state), is_step in ((start, False), (step, True)):
        there = Substitution(state)
        while kept:
            claims = [without_arrays(there(each)) for each in kept]
            denial = ops.and_(condition, *(kept if is_step else ()), ops.not_(ops.and_(*claims)))
            answer = solver.check(query(denial), claims)
            if answer.status is Status.UNSAT:
                break
            if answer.status is Status.UNKNOWN:
                return True
            held = [answer.values[each] if type(each) is Term else each for each in claims]
            kept = [] if all(held) else [each for each, holds in zip(kept, held, strict=True) if holds]
    return ops.and_(*kept)
