"""Neither the clock nor what a process did before may change a result."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from symbolic.claims.claim import Claim
from symbolic.claims.properties import Property
from symbolic.claims.scenario import Domain, Models
from symbolic.running.run import Site, Span, Step
from symbolic.solving.session import Session
from symbolic.solving.solver import Solver
from symbolic.solving.solver_process import Reply
from symbolic.terms import ops
from tests.tileproof.pto.example import SOLVER, SPEC, SWAPPED_OFFSET, edited, save
from tests.tileproof.pto.whole import compare, pair_of
from tileproof.proving import engine, selection
from tileproof.proving.cache import Cache
from tileproof.proving.deciding import decide
from tileproof.search.witnesses import WitnessSearch
from tileproof.signoff.whole import verdicts

TIMEOUT, GAVE_UP = Reply("timeout"), Reply("unknown")
SWAPPED = edited(SWAPPED_OFFSET)


@pytest.fixture
def failing(monkeypatch):
    """`failing(n, reply)` gives that reply to the nth query from now. It returns the queries as they come."""
    exchange, answered = Session.exchange, {}
    lender = Session()

    def at(number, reply):
        asked = []

        def answer(_, request, seconds):
            asked.append(key := json.dumps(request))
            if key not in answered:
                answered[key] = exchange(lender, request, seconds)
            return reply if len(asked) == number else answered[key]

        monkeypatch.setattr(Session, "exchange", answer)
        return asked

    return at


def untimed(value):
    if isinstance(value, dict):
        return {key: untimed(each) for key, each in value.items() if key not in ("seconds", "cached")}
    return [untimed(each) for each in value] if isinstance(value, list) else value


def stays_zero(s):
    """Only the solver can tell that this loop leaves its state alone."""
    count, x = s.pick.integer("count", 1, 1000), s.pick.integer("x", 0, 9)

    def body(_, state):
        return Step(ops.ite(ops.eq(x * x, 50), 2 * state + 1, state))

    yield Claim("it stays zero", ops.eq(s.new_run().loop(Site("F"), Span(1, count), 0, body).state, 0))


def toy(claims):
    return engine.check(Property("toy", "OP", "claim", claims, Domain(), ()), Models(None, None), Solver())[0]


@pytest.mark.parametrize("reply", [TIMEOUT, GAVE_UP], ids=["time-out", "gave-up"])
def test_no_answer_becomes_a_bound_or_a_vacuous_claim(failing, reply):
    asked = failing(0, None)
    assert (toy(stays_zero).verdict, len(asked) > 1) == ("proved", True)
    seen = set()
    for number in range(1, len(asked) + 1):
        failing(number, reply)
        found = toy(stays_zero)
        assert not found.bounds and found.timed_out == (reply is TIMEOUT)
        seen.add(found.verdict)
    assert "unknown" in seen and seen <= ({"unknown"} if reply is TIMEOUT else {"unknown", "proved"})


def test_a_time_out_anywhere_is_unknown_and_is_not_remembered(failing, tmp_path):
    [task], asked = selection.select(["TEXTRACT"], ["frame"], SPEC).tasks, failing(0, None)
    right = untimed([result.to_json() for result in decide(task, Solver())])
    solver, stride = Solver(), len(asked) // 8
    cache, stopped = Cache(solver, tmp_path), 0
    while True:  # each try goes on from what the session has kept, and is stopped some queries further on
        asked = failing(stride, TIMEOUT)
        results = decide(task, solver, cache)
        if len(asked) < stride:
            break
        assert [(r.verdict, r.timed_out, r.bounds) for r in results] == [("unknown", True, [])]
        assert "time limit" in results[0].reason and cache.load(task) is None
        stopped += 1
    assert stopped >= 8 and untimed([result.to_json() for result in results]) == right


def test_a_comparison_says_that_the_clock_stopped_it(failing):
    failing(1, TIMEOUT)
    found = compare(SPEC, SWAPPED, "TEXTRACT", solver=Solver())
    assert (found.verdict, found.timed_out) == ("unknown", True) and "time limit" in found.reason


def test_shrinking_says_that_it_stopped(monkeypatch):
    def claims(s):
        yield Claim("it is small", s.pick.integer("x", 0, 1 << 40) < 1 << 30)

    whole = toy(claims)
    assert (whole.counterexample["inputs"], whole.partly_shrunk) == ({"x": 1 << 30}, False)
    monkeypatch.setattr(Domain, "replay_cost", lambda *_: 200)
    assert toy(claims).partly_shrunk


def test_a_case_that_was_handed_in_is_not_cached_as_the_propertys_own(tmp_path):
    [task], solver = selection.select(["TEXTRACT"], ["placement"], SWAPPED).tasks, SOLVER
    [own], cache = decide(task, solver), Cache(solver, tmp_path)
    lead = replace(own, counterexample=own.counterexample | {"agent": 1})
    assert decide(task, solver, cache, [lead])[0].counterexample != own.counterexample
    assert decide(task, solver, cache)[0].counterexample == own.counterexample


def test_a_fresh_process_finds_what_a_used_one_does(tmp_path):
    """It has another hash seed, and gives each property a worker of its own."""
    folder, ids = save(SWAPPED, tmp_path / "spec"), ["total", "placement"]
    command = [sys.executable, "-m", "tileproof", "prove", "TEXTRACT", "--spec", folder, "-j2"]
    command += [*(f"--property={id}" for id in ids), "--no-cache", "--json", "out.json"]
    env = {"PYTHONHASHSEED": "7", "PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True).returncode == 1
    tasks = selection.select(["TEXTRACT"], ids, SWAPPED).tasks
    here = json.dumps([result.to_json() for task in tasks for result in decide(task, SOLVER)])
    assert untimed(json.loads((tmp_path / "out.json").read_text())["results"]) == untimed(json.loads(here))


def test_a_comparison_spends_and_finds_the_same_in_a_used_session():
    search = WitnessSearch(SPEC, SWAPPED, {"TEXTRACT"})

    def compared():
        before = SOLVER.session.spent
        row = verdicts.compare(pair, "TEXTRACT", search.resumed("TEXTRACT", []), SOLVER)
        return untimed(row.to_json()), SOLVER.session.spent - before

    pair = pair_of(SPEC, SWAPPED)
    first = compared()
    assert first == compared() and first[0]["verdict"] == "differs"


def test_the_text_of_a_query_does_not_depend_on_the_age_of_its_terms():
    program = """
import sys
from symbolic.solving.smtlib import Script
from symbolic.terms import dag, ops
v = {name: dag.variable(name, dag.INT, 0, 9) for name in sys.argv[1]}
print(Script(ops.and_(v["a"] * v["b"] == v["c"], v["a"] + v["c"] < v["b"], v["c"] != v["a"])).text)
"""
    root = Path(__file__).parents[2]
    texts = {
        subprocess.check_output([sys.executable, "-c", program, ages], cwd=root) for ages in ("abc", "cba")
    }
    assert len(texts) == 1
