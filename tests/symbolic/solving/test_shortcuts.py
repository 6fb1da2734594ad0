"""Rewrites that spare the solver work must keep a formula's meaning."""

from itertools import product

import pytest

from symbolic.claims.free_inputs import Picks
from symbolic.pto.opaque_indices import hide
from symbolic.running.choices import Choices
from symbolic.running.run import Run, Site
from symbolic.solving.loop_alignment import LoopAlignment
from symbolic.solving.loop_facts import used_in_loops
from symbolic.solving.prover import Prover
from symbolic.terms import ops
from symbolic.terms.dag import Bits
from symbolic.terms.tables import one_of
from tests.session import SOLVER
from tests.symbolic.asl.support import executor, free_bits, free_integer
from tests.symbolic.evaluate import Evaluation

N, M, KEY = free_integer("n", 0, 200), free_integer("m", 0, 200), free_bits("key", 8)


def summarised(prover, body, loop="0 to n - 1"):
    program = executor(f"""var _Out: array [[512]] of bits(8);
        func F(n: integer, m: integer, key: bits(8)) => integer
        begin for i = {loop} do {body} end; return 999; end;""")
    result, state = program.call(Run(prover, Choices()), {}, "F", [N, M, KEY])
    return result if "return" in body else state["_Out"]


WRITE, SEARCH = "_Out[[i]] = key + i;", "if i > m then return i; end;"


@pytest.mark.parametrize(
    ("reference", "other", "loop", "alike"),
    [
        (WRITE, "_Out[[i]] = (key XOR i[7:0]) + ((key AND i[7:0])[6:0] :: '0');", "0 to n - 1", True),
        (WRITE, "_Out[[i]] = key + i MOD 199;", "0 to n - 1", False),
        (WRITE, "_Out[[i MOD 199]] = key + i;", "0 to n - 1", False),
        (WRITE, "if i != 150 then _Out[[i]] = key + i; end;", "0 to n - 1", False),
        (WRITE, WRITE, "0 to n - 2", False),
        (SEARCH, "if Max(i, m) != m then return i; end;", "0 to n - 1", True),
        (SEARCH, "if i > m && i != 150 then return i; end;", "0 to n - 1", False),
    ],
)
def test_loops_are_aligned_only_if_they_do_the_same(reference, other, loop, alike):
    prover = Prover(SOLVER)
    first, second = summarised(prover, reference), summarised(prover, other, loop)
    assert first is not second
    assert (LoopAlignment(prover, True, [first])(second) is first) == alike


@pytest.mark.parametrize(("extent", "rewritten"), [(N, True), (M, False), (N + 1, False)])
def test_a_fact_about_every_iteration_is_used_only_for_those_iterations(extent, rewritten):
    pick, key = Picks(), free_integer("k", 0, 5)

    def active(i):
        return ops.not_(ops.eq(i, key))

    formula = ops.and_(pick.forall([N], active), pick.exists([extent], lambda i: ops.and_(active(i), i > 1)))
    simpler = used_in_loops(formula)
    assert (simpler is not formula) == rewritten
    for point in product(range(5), repeat=3):
        at = Evaluation(dict(zip((N, M, key), point, strict=True)))
        assert at(simpler) == at(formula)


@pytest.mark.parametrize(("most", "learnt"), [(400, True), (399, False)])
def test_only_a_true_fact_of_arithmetic_is_learnt(most, learnt):
    prover = Prover(SOLVER)
    prover.assume(N + M <= 40)
    prover.learn(most >= N * M, "")
    assert (len(prover.assumptions) == 2) == learnt


def test_a_remembered_call_fails_only_on_the_path_that_makes_it():
    program = executor("""
        pure func Half(x: integer) => integer begin assert x != 4; return x DIVRM 2; end;
        func F(x: integer, key: bits(8)) => integer
        begin if key[0] == '1' then return Half(x); elsif key[1] == '1' then return Half(x) + 1; end;
        return 0; end;""")
    selector = free_integer("selector", 0, 2)
    run = Run(Prover(SOLVER), Choices())
    value = program.call(run, {}, "F", [one_of(selector, [2, 4, 8]), KEY])[0]
    for (chosen, x), key in product(enumerate([2, 4, 8]), range(4)):
        at = Evaluation({selector: chosen, KEY: Bits(8, key)})
        assert at(run.failed) == (x == 4 and key > 0)
        assert x == 4 or at(value) == (0 if key == 0 else x // 2 + (key == 2))


@pytest.mark.parametrize(
    ("index", "united"),
    [
        (lambda tile, row, column: row * tile.columns + column, True),
        (lambda tile, row, column: column * tile.rows + row, False),
    ],
)
def test_a_masks_index_is_the_linear_one_only_if_it_goes_by_rows(index, united):
    def checked(run, tile, row, column):
        run.check(ops.and_(row < tile.rows, column < tile.columns), Site("index"))
        run.check(tile.rows * tile.columns <= 1024, Site("index"))
        return ops.narrow(index(tile, row, column), 0, 1023)

    def linear(run, tile, row, column):
        run.check(ops.and_(row < tile.rows, column < tile.columns), Site("index"))
        return row * tile.columns + column

    mask, numeric = hide(SOLVER, "predicate", checked, 1024), hide(SOLVER, "linear", linear, 1024)
    assert mask.goes_by_rows(numeric) is united
