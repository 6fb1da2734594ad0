"""Induction against every input of small generated loops. Nothing here looks for a counterexample first."""

import os
from itertools import count, product
from random import Random

from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.runs.abstract_run import AlignedState, Call, RunPlan
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.safety_run import SafetyRun
from symbolic.running.run import Run, SpecError
from symbolic.solving.answers import Status
from tests.symbolic.equivalence.support import SOLVER


def program(rng):
    names = count()

    def number(known):
        return rng.choice([*known, "0", "1", f"({rng.choice(known)} + {rng.choice(known)})"])

    def test(known):
        return f"{rng.choice(known)} {rng.choice(['<', '<=', '>=', '!='])} {number(known)}"

    def block(known, depth):
        return " ".join(statement(known, depth) for _ in range(rng.randint(1, 2)))

    def statement(known, depth):
        i, target = f"i{next(names)}", rng.choice("ab")
        match rng.randrange(7 if depth < 2 else 3) if depth else rng.randrange(4, 7):
            case 0 | 1:
                return f"{target} = {target} {rng.choice('++-')} {rng.choice(['1', '1', number(known)])};"
            case 2:
                then = rng.choice(["return;", f"{target} = 0;", "assert a >= 0;"])
                return f"if {test(known)} then {then} end;"
            case 3 | 4:
                span = rng.choice([f"0 to {rng.choice('nm')}", "n downto m"])
                return f"for {i} = {span} do {block([*known, i], depth + 1)} end;"
        body = f"{block([*known, i], depth + 1)} {i} = {i} + 1;"
        limit = rng.choice(["", "looplimit 3", "looplimit 9"])
        loop = rng.choice([f"while {i} < n {limit} do {body} end;", f"repeat {body} until {i} >= n {limit};"])
        return f"var {i}: integer = 0; {loop}"

    known = ["a", "b", "n", "m"]
    return f"""func F(n: integer {{0..4}}, m: integer {{-1..2}}) begin
        var a: integer = 0; var b: integer = m; {block(known, 0)} assert {test(known)}; end;"""


def fails(executor, arguments):
    try:
        executor.call(Run(), {}, "F", arguments)
    except SpecError:
        return True
    return False


def test_every_input_that_fails_raises_the_alarm():
    proved = 0
    for seed in range(int(os.environ.get("FUZZ_PROGRAMS", "12"))):
        text = program(Random(seed))
        spec = Spec.from_sources({"spec.asl": text})
        state, executor = AlignedState(Revisions(spec, spec)), Executor(spec)
        (function,) = set(state.revisions.functions("F").values())
        run = SafetyRun(state, Call.any(function), RunPlan(1000), SOLVER.limited(500))
        n, m = (
            each.free(f"argument {k}") for k, each in enumerate(state.revisions.signature(function, ())[0])
        )
        for point in product(range(5), range(-1, 3)):
            if fails(executor, point):
                there = run.alarm & (n == point[0]) & (m == point[1])
                assert SOLVER.limited(500).check(query(there)).status is not Status.UNSAT, (text, point)
        proved += SOLVER.limited(500).check(query(run.alarm)).status is Status.UNSAT
    print(proved, "proved")
    assert proved
