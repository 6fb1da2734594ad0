"""Generated pairs through the whole sign-off. benchmarks/false_equivalents.py runs many more."""

from collections import Counter

import pytest

from tests.fuzzing import fuzzer
from tests.fuzzing.oracle import START, Behaviours
from tests.fuzzing.pairs import Pair, generate

OOPS = "type Oops of exception { code: integer };\n"


def test_no_verdict_on_a_generated_pair_is_wrong(oracle, tmp_path):
    trials = {seed: fuzzer.trial(generate(seed), oracle, tmp_path) for seed in range(100, 160)}
    assert {seed: each for seed, each in trials.items() if each.fault} == {}
    statuses = Counter(each.status for each in trials.values())
    assert min(statuses[0], statuses[1]) >= 12


def test_no_generated_function_that_can_fail_is_proved_safe(oracle, tmp_path):
    trials = {seed: fuzzer.safety_trial(generate(seed), oracle, tmp_path) for seed in range(20)}
    assert {seed: each for seed, each in trials.items() if each.fault} == {}
    assert sum(each.status == 0 for each in trials.values()) >= 5


def edited(text):
    """`«a¦b»` is `a` in the old revision and `b` in the new."""
    before, rest = text.split("«")
    readings, after = rest.split("»")
    return Pair(*(f"{before}{each}{after}\n" for each in readings.split("¦")))


def body(statement, declarations=""):
    return f"{declarations}func F(a: integer{{0..3}}) begin if a == 3 then {statement} end; end;"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (body("«print 1;¦print 2;»"), ["F"]),
        (body("«assert FALSE;¦pass;»"), ["F"]),
        (body("«assert FALSE;¦- = 1 DIV (3 - a);»"), []),
        (body("«while TRUE do pass; end;¦unreachable;»"), []),
        (body("throw Oops {code = «1¦2»};", OOPS), ["F"]),
        (body("«_G = FALSE;¦pass;»", "var _G: boolean;\n"), ["F"]),
        (body("print «(ARBITRARY: boolean)¦TRUE»;"), ["F"]),
        (body("print «(ARBITRARY: boolean)¦!(ARBITRARY: boolean)»;"), []),
        ("var _G: integer = «1¦2»;", [START]),
        (body("G();", "func G() begin «print 1;¦print 2;» end;\n"), ["F"]),
        (body("let G = 1;", "func G() begin «print 1;¦print 2;» end;\n"), ["G"]),
        (
            body(
                "G·2();",
                "impdef func G() begin «print 1;¦pass;» end;\nimplementation func G() begin pass; end;\n",
            ),
            ["G"],
        ),
    ],
)
def test_brute_force_sees_each_kind_of_behaviour(text, rows, oracle):
    behaviours = Behaviours(edited(text), oracle)
    assert list(behaviours.differences(list(behaviours.probes()))) == rows


@pytest.mark.parametrize(
    ("text", "answer", "fault"),
    [
        ("«print 1;¦print 2;»", (0, [], ""), fuzzer.FALSE_EQUIVALENT),
        ("«print 1;¦print 2;»", (3, [{"op": "F", "verdict": "equivalent"}], ""), fuzzer.FALSE_EQUIVALENT),
        ("«print 3;¦print a;»", (1, [{"op": "F", "verdict": "differs"}], ""), fuzzer.FALSE_DIFFERS),
        ("«print 3;¦print a;»", (2, [], ""), fuzzer.VALID_REFUSED),
        ("«print 3;¦print a;»", (3, [], "internal error"), fuzzer.TRACEBACK),
        ("«print 3;¦a = 1;»", (0, [], ""), fuzzer.INVALID_SIGNED_OFF),
    ],
)
def test_each_wrong_answer_is_a_fault(text, answer, fault, oracle, tmp_path, monkeypatch):
    monkeypatch.setattr(fuzzer, "sign_off", lambda *_: answer)
    pair = edited(body(text))._replace(invalid=fault == fuzzer.INVALID_SIGNED_OFF)
    assert fuzzer.trial(pair, oracle, tmp_path).fault == fault
