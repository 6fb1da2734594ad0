import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tileproof.conftest import load, toy_spec


@pytest.fixture
def proofs(copy):
    for file in Path("proofs").glob("test_*.py"):
        if file.name != "test_pto.py":
            file.unlink()
    return lambda *argv, path="proofs", **env: copy.run(
        path, "--no-cache", "-pno:hypothesispytest", *argv, module="pytest", **env
    )


def test_a_green_run_shows_the_known_defects(proofs):
    status, out, _ = proofs("-v", "-n0", "-k", "DOUBLE")
    assert status == 0 and "3 passed, 1 deselected" in out
    assert "test[DOUBLE-grows] PASSED" in out and "at-zero: zero stays zero. It breaks grows of DOUBLE" in out


def test_an_op_keeps_to_one_worker_and_a_failure_is_drawn_and_saved(proofs):
    status, out, _ = proofs("-v", "-n2", "--spec", toy_spec("return 3", "return 4"), "--solver", "z3")
    assert status == 1 and "2 failed, 2 passed" in out
    assert "TRIPLE at toy.asl:4" in out and "expected" in out
    assert load("counterexamples/triple-sum.json")["inputs"] == {"x": 1}
    assert (
        len({line.split()[0] for line in out.splitlines() if "[gw" in line and "::test[DOUBLE" in line}) == 1
    )


def test_an_absent_op_is_skipped_and_alone_is_no_success(proofs):
    spec = toy_spec("func TRIPLE", "func OTHER")
    status, out, _ = proofs("--spec", spec)
    assert status == 0 and "2 passed, 2 skipped" in out and "the spec has no TRIPLE" in out
    assert proofs("-n0", "--spec", spec, "-k", "TRIPLE")[0] == pytest.ExitCode.NO_TESTS_COLLECTED


def test_a_vacuous_proof_fails(proofs, copy):
    copy.edit("properties/toy.py", "6 * number(s))", "6 * number(s), given=False)")
    status, out, _ = proofs("-n0", "-k", "sixfold")
    assert status == 1 and "DOUBLE sixfold: vacuous" in out


def test_a_bad_option_is_a_usage_error(proofs):
    status, _, err = proofs("--solver", "yices")
    assert status == pytest.ExitCode.USAGE_ERROR and "no solver is called" in err


# It serves one connection on a socket that the test has bound, so no other program can have the port.
SERVER = """
import socket, sys
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = get_execmodel("thread")
socketserver.startserver(socket.socket(fileno=int(sys.argv[1])))
"""


def test_a_remote_worker_sends_its_counterexamples_home(proofs):
    spec = Path(toy_spec("return 3", "return 4")).resolve()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        argv = [sys.executable, "-c", SERVER, str(listener.fileno())]
        env = os.environ | {"PYTHONPATH": os.getcwd()}  # as if that machine had the package installed
        with subprocess.Popen(
            argv, pass_fds=[listener.fileno()], stdout=subprocess.DEVNULL, env=env
        ) as server:
            try:
                worker = f"socket=127.0.0.1:{listener.getsockname()[1]}//chdir={Path.cwd() / 'remote'}"
                status, out, _ = proofs(
                    "-d",
                    "--tx",
                    worker,
                    "--rsyncdir=proofs",
                    f"--spec={spec}",
                    path=os.path.abspath("proofs"),
                )
            finally:
                server.kill()
    assert status == 1 and "2 failed, 2 passed" in out and "at-zero: zero stays zero" in out, out
    assert load("counterexamples/triple-sum.json")["property"] == "sum"
    assert Path("remote/proofs").exists() and not Path("remote/counterexamples").exists()


def test_pysmt_reads_the_queries_and_its_objection_is_a_failure(proofs, copy):
    copy.edit("properties/toy.py", "6 * number(s))", "6 * number(s), given=number(s) * number(s) > 3)")
    status, out, _ = proofs("-n0", "-k", "sixfold")
    assert status == 0 and re.search(r"[1-9]\d* queries read, [1-9]\d* models evaluated, 0 queries that", out)
    copy.edit("symbolic/solving/smtlib.py", 'f"(< {', 'f"(> {')
    status, out, _ = proofs("-n0", "-k", "sixfold")
    assert status == 1 and "pySMT objects to the query" in out


def test_a_bound_that_the_tool_chose_must_be_accepted(proofs, copy):
    bounded = 'def number(s):\n    s.prover and s.prover.bound(True, "small numbers")\n'
    copy.edit("properties/toy.py", "def number(s):\n", bounded)
    status, out, _ = proofs("-n0", "-k", "sixfold")
    assert status == 1 and "--accept-bounds passes it" in out
    assert proofs("-n0", "-k", "sixfold", "--accept-bounds")[0] == 0
