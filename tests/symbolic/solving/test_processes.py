"""The solver's process, and solvers that are programs."""

import os
import resource
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from concrete.errors import InputError
from symbolic.solving.answers import Disagreement, NoAnswer, Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, INT, Bits, Sort, variable
from tests.symbolic.solving.test_solver import factoring
from tests.tileproof.test_runner import wait_until

ROOT = Path(__file__).parents[3]
Z3 = str(Path(sys.executable).with_name("z3"))  # the wheel installs it
X = variable("x", INT, -100, 100)

MOCK = """
import sys, time
for line in sys.stdin:
    said = "success"
    if line.startswith("(check-sat"):
        said = "unsat"
    {}
    print(said, flush=True)
"""


@pytest.fixture
def mock(tmp_path):
    def write(statement):
        (file := tmp_path / "My Solver.py").write_text(MOCK.format(statement))
        return shlex.join([sys.executable, str(file)])

    return write


@pytest.mark.parametrize("name", [Z3, f" {Z3} -in -smt2 "])
def test_a_program_answers_with_a_value_of_each_sort(name):
    word, flag, asked = variable("word", Sort("bits", 8)), variable("flag", BOOL), Solver((name,))
    answer = asked.check(ops.and_(3 * X == -21, word + 1 == Bits(8, 0), ops.not_(flag)), [X * X])
    assert answer.values == {X: -7, word: Bits(8, 255), flag: False, X * X: 49}
    assert asked.check(X * X == 50).status is Status.UNSAT
    versions = asked.versions()
    assert versions[name.strip()].split(".")[:2] == versions["z3"].split(".")[:2] and "pysmt" in versions


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("if said == 'unsat': said = 'unknown'", "it answered unknown"),
        ("if said == 'unsat': sys.exit(1)", "Solver returned"),
        ("if line.startswith('(assert'): said = '(error \"no\")'", "error"),
        ("if line.startswith('(set-logic'): said = 'unsupported'", "unsupported"),
        ("if said == 'unsat': said = 'unsat, I guess'", "I guess"),
        ("said = '()' if 'get-value' in line else said.replace('unsat', 'sat')", "lacks a value"),
    ],
)
def test_whatever_else_a_program_says_is_no_answer(mock, statement, reason):
    with pytest.raises(NoAnswer, match=reason):
        Solver((mock(statement),)).check(X * X == 49)


def test_a_program_that_hangs_is_stopped(mock):
    with pytest.raises(NoAnswer, match="within the time limit"):
        Solver((mock("if said == 'unsat': time.sleep(600)"),), seconds=0.01).check(X * X == 49)


def test_a_program_may_write_any_amount_of_warnings(mock):
    chatty = mock("sys.stderr.write('warning' * 20000)")
    assert Solver((chatty,)).check(X * X == 50).status is Status.UNSAT


def test_a_program_must_agree_with_a_library(mock):
    with pytest.raises(Disagreement, match=r"z3 says sat but .* says unsat"):
        Solver((mock(""), "Z3")).check(X * X == 49)


def test_a_limit_on_work_holds_though_a_program_counts_none(mock):
    asked = Solver((mock("if said == 'unsat': time.sleep(600)"),)).limited(1)
    assert asked.check(factoring(2437 * 3541, 12)).status is Status.UNKNOWN


def test_the_version_of_a_program_follows_its_files(mock):
    first, again, second = (Solver((mock(text),)).versions() for text in ("", "", "pass"))
    assert first == again != second


@pytest.mark.parametrize("name", ["", "no-such-solver --incremental", "'", __file__, "a\0b"])
def test_a_missing_program_is_bad_input(name):
    with pytest.raises(InputError, match="no solver is called"):
        Solver((name,))


def in_python(program, **options):
    head = "from symbolic.solving.solver import Solver\nfrom symbolic.terms.dag import INT, variable\n"
    head += "a, b = (variable(name, INT, 2, 1 << 60) for name in 'ab')\n"
    return subprocess.Popen([sys.executable, "-c", head + program], cwd=ROOT, text=True, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the limit is not kept")
def test_a_lower_limit_on_memory_stays():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    process = in_python(
        "print(Solver().check((a < b) & (b < a)).status)", preexec_fn=limit, stdout=subprocess.PIPE
    )
    assert process.communicate()[0] == "unsat\n"


def running():
    """The parent and the CPU time of each process."""
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,time=,stat="], text=True)
    return {int(p[0]): (int(p[1]), p[2]) for p in map(str.split, listed.splitlines()) if "Z" not in p[3]}


def descendants(pid, table):
    children = [child for child, (parent, _) in table.items() if parent == pid]
    return [each for child in children for each in (child, *descendants(child, table))]


@pytest.mark.parametrize(("name", "sent"), [("z3", signal.SIGTERM), (Z3, signal.SIGKILL)])
def test_no_solver_outlives_its_parent_in_a_hard_query(name, sent):
    def solving():
        table = running()
        return any(table[pid][1].split(".")[0].strip("0:") for pid in descendants(process.pid, table))

    process = in_python(f"Solver(({name!r},)).check(a * b == (1 << 107) - 1)")
    try:
        wait_until(solving)
        started = descendants(process.pid, running())
    finally:
        os.kill(process.pid, sent)
        process.wait()
    wait_until(lambda: running().keys().isdisjoint(started))
