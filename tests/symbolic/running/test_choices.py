"""Free choices, shuffles and marks, in loops written against `Run.loop`."""

from itertools import permutations

import pytest

from concrete.pto.races import choices_for_order
from symbolic.running.choices import SHUFFLED, Choices, Recorded, TakenLast
from symbolic.running.run import Run, Site, Span, Step
from symbolic.solving.prover import Prover
from symbolic.terms import arrays, bits, ops, values
from symbolic.terms.dag import INT, Sort, variable
from symbolic.terms.values import Array
from tests.session import SOLVER
from tests.symbolic.evaluate import Evaluation

N, AT, OTHER = (variable(name, INT, 0, 400) for name in ("n", "at", "other"))
ITEMS = variable("items", Sort("array", 16, 512))
SITE = Site("Shuffle")


def proof(choices=None):
    return Run(Prover(SOLVER), choices or Choices())


def proved(run, claim):
    return run.reasoner.refute(ops.not_(claim), [(AT,), (OTHER,)]).status == "unsat"


def chosen(run, first, last):
    picked = run.loop(SITE, Span(first, last), None, lambda at, _: Step(None, run.choose(False), at))
    return first if picked.stopped is False else ops.ite(picked.stopped, picked.result, first)


def swapped(items, a, b):
    return values.put(values.put(items, b, values.get(items, a)), a, values.get(items, b))


def shuffled(run, items, count, select=chosen, exchange=swapped):
    def step(position, items):
        return Step(exchange(items, position, select(run, position, count - 1)))

    return run.loop(SITE, Span(0, count - 1), items, step).state


def numbered(count):
    items = Array(512, bits.zeros(16))
    for n in range(count):
        items = items.put(n, bits.const(16, 100 + n))
    return items


@pytest.mark.parametrize("order", [*permutations(range(3)), tuple(7 * n % 40 for n in range(40))], ids=str)
def test_a_shuffle_is_the_order_that_its_choices_make(order):
    run, count = proof(), len(order)
    summary = shuffled(run, ITEMS, N)
    assert run.reasoner.bounds == []
    expected = shuffled(Run(choices=Recorded(choices_for_order(order))), numbered(count), count)

    def choose(function, size, position):
        assert (function, size) == (SHUFFLED, count)
        return order[position]

    at = Evaluation({N: count, ITEMS: values.as_term(numbered(count))}, choose)
    for cell in range(count + 1):
        assert at(arrays.select(summary, cell)) == expected.get(cell)


def test_a_shuffle_keeps_every_item_but_not_its_place():
    run = proof()
    start = run.loop(
        SITE, Span(0, N - 1), ITEMS, lambda n, a: Step(values.put(a, n, bits.of_int(n, 16)))
    ).state
    after = shuffled(run, start, N)
    first, second = (bits.uint(arrays.select(after, at)) for at in (AT, OTHER))
    assert proved(run, ops.implies(ops.and_(AT < OTHER, OTHER < N), ops.and_(first != second, first < N)))
    assert not proved(run, ops.implies(AT < N, first == AT))


def test_any_item_can_be_taken_last():
    run = proof(TakenLast(AT, N))
    after = shuffled(run, ITEMS, N)
    assert proved(run, ops.implies(AT < N, arrays.select(after, N - 1) == arrays.select(ITEMS, AT)))


@pytest.mark.parametrize(
    "change",
    [
        {"select": lambda run, first, last: chosen(run, first, last - 1)},
        {"select": lambda run, first, last: chosen(run, 0, last)},
        {"select": lambda run, first, last: chosen(run, first, last + 1)},
        {"select": lambda run, first, last: last},
        {"exchange": lambda items, a, b: values.put(items, a, values.get(items, b))},
    ],
    ids=["never-the-last", "also-behind", "past-the-end", "no-choice", "copies"],
)
def test_what_is_not_quite_a_shuffle_is_bounded(change):
    run = proof()
    shuffled(run, ITEMS, N, **change)
    assert any("the loop in Shuffle" in bound for bound in run.reasoner.bounds)


def test_a_shuffle_that_always_takes_the_first_candidate_moves_nothing():
    def earliest(run, first, last):
        picked = run.loop(SITE, Span(first, last), None, lambda at, _: Step(None, True, at))
        return ops.ite(picked.stopped, picked.result, first)

    run = proof()
    assert shuffled(run, ITEMS, N, select=earliest) is ITEMS and run.reasoner.bounds == []
    assert proved(run, earliest(run, AT, N) == AT)


def test_two_shuffles_need_not_take_the_same_order():
    run = proof()
    first, second = shuffled(run, ITEMS, N), shuffled(run, ITEMS, N)
    assert not proved(run, arrays.select(first, AT) == arrays.select(second, AT))


def test_two_shuffles_in_one_loop_need_not_take_the_same_order():
    run = proof()

    def step(position, both):
        return Step(tuple(swapped(items, position, chosen(run, position, N - 1)) for items in both))

    first, second = run.loop(SITE, Span(0, N - 1), (ITEMS, ITEMS), step).state
    assert not proved(run, arrays.select(first, AT) == arrays.select(second, AT))


def test_each_arm_of_a_branch_may_shuffle():
    run = proof()
    run.branch(OTHER > 200, lambda: shuffled(run, ITEMS, N), lambda: shuffled(run, ITEMS, AT))
    assert run.reasoner.bounds == []


def test_shuffles_that_stop_early_share_nothing():
    def stopped_in(items):
        def step(position, items):
            return Step(swapped(items, position, chosen(run, position, N - 1)), position == OTHER, items)

        run = proof()
        return arrays.select(run.loop(SITE, Span(0, N - 1), items, step).result, AT)

    assert not proved(proof(), stopped_in(ITEMS) == stopped_in(variable("more", ITEMS.sort)))


@pytest.mark.parametrize("count", [N, 3], ids=["summarised", "unrolled"])
def test_each_iteration_and_each_occurrence_chooses_anew(count):
    run = proof()

    def fill():
        def step(n, both):
            return Step(tuple(values.put(items, n, run.choose(bits.zeros(16))) for items in both))

        return run.loop(SITE, Span(0, count - 1), (ITEMS, ITEMS), step).state

    reads = [arrays.select(items, cell) for items in (*fill(), *fill()) for cell in (0, 1)]
    apart = [a != b for n, a in enumerate(reads) for b in reads[:n]]
    assert not proved(run, ops.implies(N > 1, ops.not_(ops.and_(*apart))))


def nest(run, prologue, body):
    def row(i, state):
        prologue()
        return run.loop(SITE, Span(0, OTHER - 1), state, lambda j, _: Step(body(i, j)), tail=True)

    run.loop(SITE, Span(0, N - 1), None, row, nest=True)
    return ops.or_(*run.marks)


def test_a_mark_in_a_nest_is_reached_only_by_an_iteration():
    run = proof()

    def body(i, j):
        with run.when(i + j == 50):
            run.mark()

    marked = nest(run, lambda: None, body)
    sizes = [(26, 26), (26, 25), (60, 0)]
    assert [Evaluation({N: n, OTHER: m})(marked) for n, m in sizes] == [True, False, False]


def test_a_mark_before_an_empty_inner_loop_is_not_lost():
    run = proof()
    marked = nest(run, run.mark, lambda i, j: None)
    assert Evaluation({N: 1, OTHER: 0})(marked)
