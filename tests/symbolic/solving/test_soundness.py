"""A formula that some known values satisfy is never refuted, whichever way the prover takes."""

import operator
from random import Random

import pytest

from symbolic.solving import arithmetic
from symbolic.solving.answers import Status, Validity
from symbolic.solving.prover import Prover, proves_by_cases, refute
from symbolic.solving.second_reader import SecondReader
from symbolic.solving.solver import Solver
from symbolic.terms import loop_terms, ops
from symbolic.terms.dag import BOOL, INT, UNBOUNDED, substitute, variable
from tests.session import SOLVER

VAST = 1 << 5000  # beyond the number that stands for "no bound"
A, B, INDEX = (variable(name, INT, -UNBOUNDED, UNBOUNDED) for name in ("a", "b", "index"))


def test_an_integer_with_no_bound_is_given_none():
    assert refute(SOLVER, ops.and_(A == B, A > VAST)).status is Status.SAT
    for rewritten in (arithmetic.solved(A == B + 1), arithmetic.in_digits(ops.and_(B > VAST, B % 4 == 1))):
        assert SOLVER.check(ops.and_(rewritten, B > VAST)).status is Status.SAT
    assert proves_by_cases(SOLVER, ops.or_(A < VAST, B >= -VAST, A * B > 0), []) is Validity.NO
    beyond = loop_terms.exists(loop_terms.space((INDEX, 0, A)), INDEX > VAST)
    assert refute(SOLVER, beyond).status is Status.SAT


def test_variables_that_share_a_name_stay_apart():
    narrow, wide = variable("n", INT, 3, 99), variable("n", INT, 0, 99)
    assert (
        proves_by_cases(SOLVER, ops.implies(wide >= 3, narrow * narrow == wide * narrow), []) is Validity.NO
    )
    assert proves_by_cases(SOLVER, narrow % 4 == wide % 4, []) is Validity.NO


def test_a_name_that_grounding_uses_is_free_for_an_input():
    small, flag = variable("i", INT, 0, 99), variable("search0", BOOL)
    some = loop_terms.exists(loop_terms.space((small, 0, 99)), small == variable("x", INT, 0, 99))
    assert refute(SOLVER, ops.and_(some, ops.not_(flag))).status is Status.SAT
    x, y, z = variable("x", INT, 0, 99), variable("y", INT, 0, 99), variable("product0", INT, 0, 99 * 99)
    assert refute(SOLVER, x * y != z).status is Status.SAT


RANGES = [(0, 3), (-5, 20), (0, 200), (-300, -2), (1, 70), (0, UNBOUNDED), (-UNBOUNDED, UNBOUNDED)]
OPERATORS = [ops.add, ops.sub, ops.mul, ops.div, ops.mod, ops.minimum, lambda a, b: ops.ite(a < b, 4, a)]


def satisfiable(rng):
    ranges = [rng.choice(RANGES[: rng.choice([5, 5, 7])]) for _ in range(3)]
    names = [variable(f"v{n}", INT, *ends) for n, ends in enumerate(ranges)]
    ends = {v: (max(v.lo, -VAST), VAST if v.hi == UNBOUNDED else v.hi) for v in names}
    values = {v: rng.choice([lo, hi, min(max(lo, rng.randint(-9, 9)), hi)]) for v, (lo, hi) in ends.items()}

    def number(depth):
        if not depth or rng.random() < 0.25:
            return rng.choice([*names, *names, -3, 1, 2, 4, 7])
        return rng.choice(OPERATORS)(number(depth - 1), number(depth - 1))

    tests = [rng.choice([ops.eq, ops.lt, operator.ge])(number(2), number(rng.randrange(2))) for _ in range(4)]
    tests += [v == value if abs(value) == VAST else v >= value - 2 for v, value in values.items()]
    return ops.and_(*(ops.eq(each, substitute(each, values)) for each in tests))


@pytest.mark.parametrize("seed", range(4))
def test_what_a_sample_satisfies_is_not_refuted(seed):
    rng, solver = Random(seed), Solver()
    solver.session.reader = SecondReader()
    for _ in range(10):
        formula = satisfiable(rng)
        assert Prover(solver.limited(200)).refute(formula).status is not Status.UNSAT, formula
        assert solver.limited(200).check(arithmetic.in_digits(arithmetic.solved(formula))).status != "unsat"
    assert solver.session.reader.counts["evaluated"]
