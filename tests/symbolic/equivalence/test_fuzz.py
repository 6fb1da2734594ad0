"""Generated programs against runs on constants. FUZZ_PROGRAMS sets how many; FUZZ_FIRST, the first seed."""

import os
from collections import Counter
from random import Random

from concrete.errors import InputError
from symbolic.asl.edits import edits
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import random_value, to_datum
from symbolic.equivalence.comparison import Comparison, Effort, Standing
from symbolic.equivalence.revisions import Revisions
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Bits
from tests.symbolic.asl import programs
from tests.symbolic.equivalence.support import SOLVER

FIRST = int(os.environ.get("FUZZ_FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("FUZZ_PROGRAMS", "3")))
MUTANTS, POINTS = 4, 40
EFFORT = Effort(3, 2, 300, 300)


def generated(seed):
    return Spec.from_sources({"spec.asl": programs.program(Random(seed))})


def points(program, seed):
    rng = Random(seed)
    for _ in range(POINTS):
        state = {name: random_value(rng, program.global_type(name)) for name in programs.GLOBALS}
        yield [rng.randint(-4, 7), Bits(8, rng.getrandbits(8)), rng.random() < 0.5], state


def ending(program, arguments, state):
    """By the executor alone. Top catches what the others throw."""
    printed = []
    try:
        value, after = program.call(Run(), state, "Top", arguments, output=printed.append)
    except SpecError:
        return "fails"
    return (
        value,
        "".join(printed),
        [to_datum(after[name], program.global_type(name)) for name in programs.GLOBALS],
    )


def test_no_mutant_is_equivalent_that_a_run_tells_apart():
    seen = Counter()
    for seed in SEEDS:
        old = generated(seed)
        possible = [each for name in ("Leaf", "Middle") for each in edits(old, old.declarations[name][0])]
        original = Executor(old)
        for edit in Random(seed).sample(possible, min(MUTANTS, len(possible))):
            try:
                mutant = Executor(edit.applied_to(old))
                mutant.spec.check_syntax()
            except InputError:
                continue
            found = Comparison(Revisions(old, mutant.spec), SOLVER, EFFORT).of_name(edit.function)
            seen[str(found.standing)] += 1
            for point in points(original, seed) if found.same else ():
                assert ending(original, *point) == ending(mutant, *point), (seed, edit, point)
    print(dict(seen))
    assert seen[Standing.SAME]
    assert seen[Standing.DIFFERS]
