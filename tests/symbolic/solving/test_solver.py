"""The solver wrapper, with stand-ins for a solver that misbehaves."""

import sys

import pytest
import z3

from concrete.errors import InputError
from symbolic.solving import solver, solver_process
from symbolic.solving.answers import Disagreement, NoAnswer, OutOfWork, Status, Undecided, Validity
from symbolic.solving.prover import Prover, proves, proves_by_cases
from symbolic.solving.session import Session
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, INT, Bits, Sort, variable

STAND_IN = """
import json, sys, time
for line in sys.stdin:
    request = json.loads(line)
    {}
    print(json.dumps([status, 0, {{}}]), flush=True)
"""


SOLVERS = ["z3", "bitwuzla", "cvc5"]


@pytest.fixture
def x():
    return variable("x", INT, -100, 100)


@pytest.fixture
def stand_in(monkeypatch):
    return lambda statement: monkeypatch.setattr(
        Session, "command", (sys.executable, "-c", STAND_IN.format(statement))
    )


def factoring(product, width):
    a, b = (variable(name, INT, 2, 1 << width) for name in "ab")
    return a * b == product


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


@pytest.mark.parametrize("command", ["(assert undeclared)", "(get-value (true))"])
def test_a_command_that_cvc5_refuses_is_not_passed_over(command):
    pytest.importorskip("cvc5")
    with pytest.raises(RuntimeError):
        solver_process._cvc5(f"{command} (assert false)", "QF_UFBV", [], 60, 1000)


@pytest.mark.parametrize("name", SOLVERS)
def test_a_time_out_is_no_answer(name):
    pytest.importorskip(name)
    with pytest.raises(NoAnswer, match=f"{name}: no answer within the time limit of 0.05 s"):
        Solver((name,), seconds=0.05).check(factoring((1 << 61) - 1, 40))


@pytest.mark.parametrize(("name", "integers"), [*((name, False) for name in SOLVERS), ("z3", True)])
def test_work_and_models_repeat_whatever_was_asked_before(name, integers):
    pytest.importorskip(name)
    formula = factoring(113 * 127, 8) if integers else factoring(2437 * 3541, 12)
    fresh, used = Solver((name,)), Solver((name,))
    for product in (77, 101, 35):
        used.check(factoring(product, 5), integers=integers)
    answer, before = fresh.check(formula, integers=integers), used.session.spent
    assert answer.status is Status.SAT
    assert used.check(formula, integers=integers) == answer
    assert used.session.spent - before == fresh.session.spent > 1
    assert fresh.limited(1).check(formula, integers=integers).status is Status.UNKNOWN


@pytest.mark.parametrize("remembered", [False, True])
def test_a_budget_runs_out_at_the_same_point_with_or_without_memos(remembered):
    claim, first = ops.not_(factoring(1009 * 2003, 12)), Solver()
    proves(first, claim)
    cost, asked = first.session.spent, first if remembered else Solver()
    with pytest.raises(OutOfWork), asked.budget(cost - 1):
        proves(asked, claim)
    with asked.budget(cost):
        assert proves(asked, claim) is Validity.NO


@pytest.mark.parametrize("answer", [*Status, *Validity], ids=str)
def test_an_answer_has_no_truth_value(answer):
    with pytest.raises(TypeError, match="three cases"):
        bool(answer)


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
    stand_in(statement)
    asked = Solver()
    if "sleep" in statement:
        monkeypatch.setattr(solver, "_GRACE_SECONDS", 0.1 - asked.seconds)
    with pytest.raises(NoAnswer, match=reason):
        proves(asked, ops.not_(x * x == 50))
    monkeypatch.undo()
    assert proves(asked, ops.not_(x * x == 50)) is Validity.YES


def test_unknown_proves_nothing(x, stand_in):
    stand_in("status = 'unknown'")
    true = ops.not_(x * x == 50)
    assert proves(Solver(), true) is proves_by_cases(Solver(), true, []) is Validity.UNKNOWN
    with pytest.raises(Undecided, match="whether a branch can be taken"):
        Prover(Solver()).assume_of_few(x * x > 50, "", [x])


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
