"""The simplifying constructors, the lowering and the grounding, against plain Python."""

from importlib import util

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbolic.running.loop_rules import assuming
from symbolic.solving import arithmetic
from symbolic.solving.answers import Validity
from symbolic.solving.grounding import propagate
from symbolic.solving.prover import proves, proves_by_cases, refute
from symbolic.solving.solver import Solver
from symbolic.terms import arrays, bits, loop_terms, ops
from symbolic.terms.dag import (
    BOOL,
    INT,
    Bits,
    Sort,
    Substitution,
    Term,
    Unsupported,
    interval,
    substitute,
    variable,
)
from symbolic.terms.tables import one_of
from tests.symbolic.evaluate import Evaluation
from tests.symbolic.samples import POINTS, Pool, plain

RANDOMS = st.randoms(use_true_random=True)
SCALARS, WITH_LOOPS = ("int", "bool", "bits"), ("int", "bool", "array", "loop", "loop")
SOLVER = Solver()
# Each example is dozens of terms and at least one query.
FEWER = settings(max_examples=settings().max_examples // 4)


def constant(sample, n):
    width = getattr(sample.term, "width", 0)
    return Bits(width, sample.values[n]) if width else sample.values[n]


def facts(pool, n):
    return [ops.eq(sample.term, constant(sample, n)) for sample in pool.scalars()]


@pytest.mark.parametrize("kinds", [("int", "bool"), ("bool",), ("bits", "bits", "array", "bool", "int")])
@given(rng=RANDOMS)
def test_a_term_has_its_plain_value_and_keeps_to_its_interval(kinds, rng):
    pool = Pool(rng, kinds).grow(60)
    for n in range(POINTS):
        at = Evaluation(pool.point(n))
        for term, values in pool.scalars():
            assert plain(at(term)) == values[n], (term, pool.point(n))
            if type(term) is Term and term.sort is INT:
                assert term.lo <= values[n] <= term.hi, term
                assert values[n] % ops.stride(term) == 0, term


@given(RANDOMS)
def test_substituting_some_variables_first_changes_nothing(rng):
    pool = Pool(rng, (*WITH_LOOPS, "bits")).grow(25)
    point = pool.point(0)
    first = Substitution({name: value for name, value in point.items() if rng.random() < 0.5})
    at = Evaluation(point)
    for term, values in pool.scalars():
        assert plain(at(term)) == plain(at(first(term))) == values[0], term


@given(RANDOMS)
def test_simplifying_under_a_context_keeps_the_value_where_it_holds(rng):
    pool = Pool(rng, ("bool", "bool", "int")).grow(40)
    at = Evaluation(pool.point(0))
    context = ops.and_(*(ops.eq(term, values[0]) for term, values in rng.sample(pool.by_kind["bool"], 3)))
    for term, values in pool.scalars():
        assert at(assuming(context, term)) == values[0], (context, term)


@given(RANDOMS)
def test_propagation_keeps_the_meaning(rng):
    pool = Pool(rng, ("bool", "bool", "int")).grow(40)
    parts = rng.choices(pool.by_kind["bool"], k=4)
    simpler = propagate(ops.and_(*(ops.eq(term, values[0]) for term, values in parts)))
    for n in range(POINTS):
        assert Evaluation(pool.point(n))(simpler) == all(values[n] == values[0] for _, values in parts)


@pytest.mark.parametrize(
    ("name", "integers"), [("z3", False), ("z3", True), ("cvc5", False), ("bitwuzla", False)]
)
@FEWER
@given(rng=RANDOMS)
def test_a_solver_computes_the_plain_values(name, integers, rng):
    if util.find_spec(name) is None:
        pytest.skip(f"needs {name}")
    pool = Pool(rng, SCALARS[:2] if integers else SCALARS).grow(50)
    asked = [sample for sample in pool.scalars() if type(sample.term) is Term]
    answer = Solver((name,)).check(pool.pinned(0), [term for term, _ in asked], integers)
    assert answer.status == "sat"
    for term, values in asked:
        assert plain(answer.values.get(term, values[0] if term.op == "var" else None)) == values[0], term


@FEWER
@given(RANDOMS)
def test_grounding_resolves_array_reads_exactly(rng):
    pool = Pool(rng, ("array", "array", "bits", "bool")).grow(20)
    true = ops.and_(*facts(pool, 0))
    assert refute(SOLVER, ops.and_(pool.pinned(0), true)).status == "sat"
    assert refute(SOLVER, ops.and_(pool.pinned(0), ops.not_(true))).status == "unsat"


@settings(max_examples=settings().max_examples // 2)
@given(RANDOMS)
def test_grounding_never_refutes_what_is_true(rng):
    pool = Pool(rng, (*WITH_LOOPS, "bits")).grow(7)
    true = ops.and_(pool.pinned(0), *facts(pool, 0))
    assert refute(SOLVER, true, [(1,), (0, 1), (2, 2), (-1,), (7, 0)]).status == "sat"


@FEWER
@given(RANDOMS)
def test_the_laws_of_products_are_true(rng):
    names = [variable(f"factor{n}", INT, 0, 50) for n in range(4)]
    point = {name: rng.choice([0, 1, 2, 2, 3, 50]) for name in names}
    products = [ops.eq(a * b, point[a] * point[b]) for a in names for b in names]
    assert refute(SOLVER, ops.and_(*products, *map(ops.eq, point, point.values()))).status == "sat"


X, Y = variable("x", INT, -40, 100), variable("y", INT, 0, 50)


@pytest.mark.parametrize(
    ("claim", "true"),
    [
        (X // 8 * 8 * Y + X % 8 * Y == X * Y, True),
        (ops.implies(X >= 5, (X + 3) // 8 * Y >= Y), True),
        (ops.implies(X >= 4, (X + 3) // 8 * Y >= Y), False),
        ((X + 3) // 8 * Y < 12 * 50, False),
        (ops.implies(X == 2 * Y + 1, X * Y <= 99 * 49), True),
        (ops.implies(X == 2 * Y + 1, X * Y < 99 * 49), False),
    ],
)
def test_nonlinear_claims_are_decided_at_their_edges(claim, true):
    assert proves_by_cases(SOLVER, claim, []) is (Validity.YES if true else Validity.NO)


@pytest.mark.parametrize("divide", [ops.div, ops.mod])
def test_a_sum_with_a_multiple_of_a_table_divides(divide):
    dividend = ops.weighted_sum(1, 4, one_of(Y, [1, 5, 2]), 1, X)
    assert Evaluation({X: 10, Y: 1})(divide(dividend, 4)) == divide(1 + 4 * 5 + 10, 4)


def test_merging_equal_variables_keeps_both_ranges():
    formula, _ = arithmetic.merged(ops.and_(X == Y, X * X > 2500), [])
    assert SOLVER.check(formula).status == "unsat"


def test_the_arguments_of_a_function_do_not_wrap():
    function = loop_terms.Function("free", INT, 0, 9)
    assert proves(SOLVER, function(Y) == function(Y + 64)) is Validity.NO
    assert proves(SOLVER, function(Y - 64) == function(Y)) is Validity.NO
    assert proves(SOLVER, ops.implies(X == Y + 64, function(X) == function(Y + 64))) is Validity.YES


def test_a_wide_vector_reads_back_what_was_inserted():
    vector = bits.insert(bits.const(4096, 0xF0F << 40), Y + 30, Bits(4, 0b1001))
    for y in (0, 9, 12, 50):
        expected = (0xF0F << 40 & ~(15 << y + 30) | 0b1001 << y + 30) >> 38 & 0xFFFF
        assert Evaluation({Y: y})(bits.extract(vector, 38, 16)) == Bits(16, expected)


INDEX = variable("#0", INT, 0, 50)
SOME_MULTIPLE = loop_terms.exists(loop_terms.space((INDEX, 0, Y)), 7 * INDEX == X)


def test_substitution_leaves_a_bound_index_alone():
    mixed = ops.ite(SOME_MULTIPLE, INDEX, -1)
    assert Evaluation({X: 14, Y: 3})(substitute(mixed, {INDEX: 40})) == 40


def test_substitution_refuses_to_capture_an_index():
    with pytest.raises(Unsupported, match="captured"):
        substitute(SOME_MULTIPLE, {X: INDEX})


def test_a_fact_about_every_iteration_says_nothing_beyond_the_loop():
    cells = variable("cells", Sort("array", 8, 1000))
    none_set = ops.not_(
        loop_terms.exists(loop_terms.space((INDEX, 0, Y)), arrays.select(cells, INDEX) != Bits(8, 0))
    )
    at = variable("at", INT, 0, 999)
    is_set = ops.and_(none_set, arrays.select(cells, at) != Bits(8, 0))
    assert refute(SOLVER, ops.and_(is_set, at <= Y), [(at,)]).status == "unsat"
    assert refute(SOLVER, is_set, [(at,)]).status == "sat"


def test_a_count_too_large_for_its_function_is_not_taken_for_impossible():
    index, count = variable("#0", INT, 0, 1 << 40), variable("count", INT, 0, 1 << 40)
    total = loop_terms.total(loop_terms.tally(loop_terms.space((index, 1, count)), True))
    assert interval(total)[1] == 1 << 40
    with pytest.raises(Unsupported, match="count"):
        proves(SOLVER, total < 1 << 35)


def test_a_term_has_no_truth_value():
    with pytest.raises(TypeError, match="no truth value"):
        bool(X > 0)


def test_one_fact_shortens_thousands_of_implications():
    premise, *results = (variable(f"flag{n}", BOOL) for n in range(5001))
    assert ops.and_(premise, *(ops.implies(premise, each) for each in results)) is ops.and_(premise, *results)


@pytest.mark.parametrize("from_the_cell", [False, True])
def test_a_word_of_many_conditional_bits_is_stored_in_few_writes(from_the_cell):
    array, chosen = variable("cells", Sort("array", 64, 4)), variable("chosen", Sort("bits", 64))
    word = arrays.select(array, 1) if from_the_cell else variable("other", Sort("bits", 64))
    for n in range(64):  # as a long division makes its quotient
        word = ops.ite(bits.bit(chosen, n), bits.insert(word, n, bits.ones(1)), word)
    assert len(arrays.writes_since(stored := arrays.store(array, True, 1, 0, word), array)) <= 256
    given = {array: arrays.filled(bits.zeros(64), 4), chosen: bits.const(64, 0x8001)}
    given[variable("other", Sort("bits", 64))] = bits.zeros(64)
    assert arrays.select(substitute(stored, given), 1) == bits.const(64, 0x8001)
