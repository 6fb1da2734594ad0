"""pySMT's reading of queries and models, and the files that other solvers read."""

import subprocess
import sys
from io import StringIO
from itertools import pairwise

import pytest
import z3

from symbolic.solving import smtlib
from symbolic.solving.answers import Disagreement, Status
from symbolic.solving.second_reader import SecondReader
from symbolic.solving.session import Session
from symbolic.solving.solver import Solver
from symbolic.terms import bits, ops
from symbolic.terms.dag import INT, UNBOUNDED, Sort, variable
from symbolic.terms.loop_terms import Function

X, Y = (variable(name, INT, -100, 100) for name in "xy")
MANY = [variable(f"n{n}", INT, -100, 100) for n in range(12)]
ANY, BYTE = variable("any", INT, -UNBOUNDED, UNBOUNDED), variable("byte", Sort("bits", 8))
F, G = Function("f", INT, 0, 255), Function("g", INT, 0, 255)


@pytest.fixture
def asked():
    solver = Solver()
    solver.session.reader = SecondReader()
    return solver


def test_queries_and_models_are_counted(asked):
    assert asked.check(ops.and_(F(X) == 3, F(Y) == 4, X * Y == -35), [X + Y]).status is Status.SAT
    assert asked.check(X * X == 50).status is Status.UNSAT
    assert asked.check(ops.and_(ANY % 7 == 3, bits.of_int(ANY, 8) == BYTE)).status is Status.SAT
    reader = asked.session.reader
    assert reader.counts == {"read": 2, "evaluated": 2} and not reader.objections
    assert reader.inexpressible == {"it has no integer int2bv or mod": 1}
    assert "pysmt" in asked.versions() and "pysmt" not in Solver().versions()


def rewriting(monkeypatch, old, new):
    write = smtlib.Script.__init__

    def broken(script, *args):
        write(script, *args)
        assert old in script.text
        script.text = script.text.replace(old, new)

    monkeypatch.setattr(smtlib.Script, "__init__", broken)


ASCENDING = ops.and_(*(a < b for a, b in pairwise(MANY)), MANY[0] < 0, MANY[-1] > 0)
BROKEN_WRITERS = {
    "ill-sorted": (X * Y == 6, "sign_extend 7", "sign_extend 6", "well-formed|type"),
    "undeclared": (X * Y == 6, "(declare-fun t0 ", "(declare-fun t99 ", "'t0' has no declaration"),
    "unknown operator": (X * Y == 6, "bvmul", "bvtimes", "bvtimes"),
    "unsigned": (ASCENDING, "bvslt", "bvult", "it is false|that of our term"),
    "zero extension": (sum(MANY) == -1, "sign_extend", "zero_extend", "that of our term"),
    "narrow range": (sum(MANY) == 1200, "(_ bv100 8)", "(_ bv99 8)", "it is false"),
    "one function": (F(X) != G(X), "(f1 t", "(f0 t", "two functions have one name"),
    "no assertion": (X * X == 50, "\n(assert t2)", "", "our formula does not"),
}


@pytest.mark.parametrize("fault", BROKEN_WRITERS)
def test_a_broken_writer_is_caught(asked, monkeypatch, fault):
    formula, old, new, why = BROKEN_WRITERS[fault]
    rewriting(monkeypatch, old, new)
    with pytest.raises(Disagreement, match=f"pySMT objects.*({why})"):
        asked.check(formula)
    assert asked.session.reader.objections


@pytest.mark.parametrize("fault", ["unsigned", "narrow range", "one function"])
def test_without_the_reader_such_a_writer_gives_a_wrong_unsat(monkeypatch, fault):
    formula, old, new, _ = BROKEN_WRITERS[fault]
    assert Solver().check(formula).status is Status.SAT
    rewriting(monkeypatch, old, new)
    assert Solver().check(formula).status is Status.UNSAT


def test_a_logic_that_lacks_a_sort_is_caught(asked, monkeypatch):
    monkeypatch.setattr(smtlib.IntegerScript, "logic", "QF_UFNIA")
    with pytest.raises(Disagreement, match="QF_UFNIA has no bit vectors"):
        asked.check(ANY * ANY + bits.uint(BYTE) < ANY)


@pytest.mark.parametrize(
    ("formula", "why"),
    [(X * Y == 35, "it is false"), (ops.and_(F(X) == 1, F(Y) == 2), "another value")],
    ids=["a variable", "a function"],
)
def test_a_broken_model_is_caught(asked, monkeypatch, formula, why):
    exchange = Session.exchange

    def spoilt(session, request, seconds):
        reply = exchange(session, request, seconds)
        declared = [name for name in reply.values if f"(declare-fun {name} " in request["text"]]
        return reply._replace(values=reply.values | dict.fromkeys(declared, 0))

    monkeypatch.setattr(Session, "exchange", spoilt)
    with pytest.raises(Disagreement, match=f"a model from z3 .*{why}"):
        asked.check(formula)


@pytest.mark.parametrize("absent", [[], ["z3", "cvc5", "bitwuzla"]])
def test_the_reader_needs_no_solver_and_starts_none(absent):
    program = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
import symbolic.solving.solver, tileproof.api, tileproof.cli
assert not {{"pysmt", "hypothesis"}} & sys.modules.keys()
from symbolic.solving import second_reader, smtlib
from symbolic.terms.dag import INT, variable
second_reader.SecondReader().read(smtlib.Script(variable("x", INT, 0, 99) * 3 > 7))
assert not any(map(sys.modules.get, ["cvc5", "bitwuzla"]))
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def by_cvc5(text):
    cvc5 = pytest.importorskip("cvc5")
    solver = cvc5.Solver(cvc5.TermManager())
    parser, said = cvc5.InputParser(solver), StringIO()
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "query")
    while not (command := parser.nextCommand()).isNull():
        said.write(command.invoke(solver, parser.getSymbolManager()))
    return said.getvalue()


def by_z3(text):
    return z3.Z3_eval_smtlib2_string((_context := z3.Context()).ref(), text)


@pytest.mark.parametrize("solve", [by_z3, by_cvc5])
@pytest.mark.parametrize(
    ("formula", "logic", "status"),
    [
        (ANY * ANY + bits.uint(BYTE) < ANY, "ALL", "unsat"),
        (ops.and_(bits.uint(BYTE) == ANY + 1, bits.const(8, 0xA1) == BYTE, ANY != 0xA0), "ALL", "unsat"),
        (ops.and_(bits.of_int(ANY, 4) == bits.const(4, 13), ops.between(-3, ANY, -2)), "ALL", "sat"),
        (ops.and_(bits.of_int(ANY, 4) == bits.const(4, 13), ops.between(-2, ANY, 12)), "ALL", "unsat"),
        (ops.and_(ANY % 7 == 3, F(ANY) == 2), "QF_UFNIA", "sat"),
        (F(X) * 2 == 7 + 2 * Y, "QF_UFBV", "unsat"),
    ],
)
def test_each_solver_reads_an_exported_query(tmp_path, solve, formula, logic, status):
    assert Solver(export=tmp_path).check(formula).status == status
    (text,) = (file.read_text() for file in tmp_path.iterdir())
    assert text.startswith(f"(set-logic {logic})") and solve(text).strip() == status
