"""The solver wrapper, with stand-ins for a solver that misbehaves."""

import sys

import pytest
import z3

from concrete.errors import InputError
from symbolic.solving import solver
from symbolic.solving.prover import Prover, proves, proves_by_cases
from symbolic.solving.solver import Disagreement, OutOfTime, Solver, allowing
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, INT, Bits, Sort, variable

STAND_IN = """
import json, sys, time
for line in sys.stdin:
    request = json.loads(line)
    {}
    print(json.dumps([status, {{}}]), flush=True)
"""


@pytest.fixture
def x(request):
    """A variable of this test's own, so that no answer comes from a cache."""
    return variable(request.node.name, INT, -100, 100)


@pytest.fixture
def stand_in(monkeypatch):
    process = solver._Process()
    monkeypatch.setattr(solver, "_process", process)

    def behave(statement):
        process.command = (sys.executable, "-c", STAND_IN.format(statement))
        return process

    yield behave
    process.stop()


def test_an_answer_has_a_value_of_each_sort(x):
    word, flag = variable("word", Sort("bits", 8)), variable("flag", BOOL)
    answer = Solver().check(ops.and_(3 * x == -21, word + 1 == Bits(8, 0), ops.not_(flag)), [x * x])
    assert answer.status == "sat"
    assert answer.values == {x: -7, word: Bits(8, 255), flag: False, x * x: 49}


def test_a_variable_keeps_to_its_range():
    odd = variable("odd range", INT, -5, 40)
    assert Solver().check(odd * odd > 1600).status != "sat"
    assert Solver().check(ops.and_(odd % 64 > 40, odd % 64 < 59)).status == "unsat"


@pytest.mark.parametrize(("square", "status"), [(49, "sat"), (50, "unsat")])
@pytest.mark.parametrize("integers", [False, True])
def test_an_exported_query_stands_alone(x, tmp_path, square, status, integers):
    assert Solver(export=tmp_path / "out").check(x * x == square, integers=integers).status == status
    (file,) = (tmp_path / "out").iterdir()
    assert z3.Z3_eval_smtlib2_string(z3.Context().ref(), file.read_text()).strip() == status


def test_a_time_out_is_unknown():
    a, b, c = (variable(name, Sort("bits", 64)) for name in "abc")
    hard = (a * (b ^ c)) != a * (b | c) - a * (b & c)
    answer = Solver(seconds=0.05).check(hard)
    assert (answer.status, answer.reason) == ("unknown", "z3: no answer within 0.05 s")


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("time.sleep(600); status = 'unsat'", "no answer within"),
        ("sys.exit(1)", "crashed"),
        ("print('garbage', flush=True); status = 'unsat'", "crashed"),
    ],
    ids=["hangs", "crashes", "garbles"],
)
def test_a_failing_process_costs_one_answer(x, stand_in, monkeypatch, statement, reason):
    process = stand_in(statement)
    with monkeypatch.context() as patch:
        if "sleep" in statement:
            patch.setattr(solver, "_GRACE_SECONDS", -59.9)
        answer = Solver().check(x * x == 49)
    assert answer.status == "unknown"
    assert reason in answer.reason
    del process.command
    assert Solver().check(x * x == 64).status == "sat"


def test_unknown_proves_nothing(x, stand_in):
    stand_in("status = 'unknown'")
    true = ops.not_(x * x == 50)
    assert not proves(Solver(), true)
    assert not proves_by_cases(Solver(), true, [])
    prover = Prover(Solver())
    prover.assume_of_few(x * x > 50, "", [x])
    assert not prover.impossible
    assert prover.decide(x == 0) is (x == 0)


def test_a_query_that_was_cut_short_is_asked_again(x, stand_in):
    stand_in("status = 'unknown' if request['seconds'] < 60 else 'unsat'")
    with pytest.raises(OutOfTime), allowing(5):
        proves(Solver(), ops.not_(x * x == 50))
    assert proves(Solver(), ops.not_(x * x == 50))


def test_two_solvers_must_agree(x, stand_in):
    pytest.importorskip("bitwuzla")
    stand_in("status = 'sat' if request['solver'] == 'z3' else 'unsat'")
    with pytest.raises(Disagreement, match="z3 says sat but bitwuzla says unsat"):
        Solver(("z3", "bitwuzla")).check(x * x == 49)


def test_two_solvers_must_both_answer(x, stand_in):
    pytest.importorskip("bitwuzla")
    stand_in("status = 'unsat' if request['solver'] == 'z3' else 'unknown'")
    assert Solver(("z3", "bitwuzla")).check(x * x == 50).status == "unknown"


def test_an_unknown_solver_is_bad_input():
    with pytest.raises(InputError, match="no solver is called 'yices'"):
        Solver(("yices",))
