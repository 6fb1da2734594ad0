"""Which edits to try for an op, and on which cases to try them first."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from random import Random

from concrete.errors import InputError
from concrete.pto.case import Case
from symbolic.asl.edits import Edit, edits
from symbolic.asl.errors import AslError
from symbolic.asl.paths import Variables
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import from_datum, random_value
from symbolic.claims.scenario import Models
from symbolic.pto.profile import ALLOCATORS
from symbolic.pto.spec.binding import Binding, entry_points
from symbolic.pto.spec.intrinsics import EVENT_GLOBALS
from symbolic.pto.transition import Transition
from symbolic.running.run import Site
from symbolic.solving.solver import Solver
from symbolic.terms import values
from symbolic.terms.dag import Bits
from tileproof.cases import execution
from tileproof.proving.operands import OPERANDS
from tileproof.search.sketches import random_case

_CASES, _MOST_DRAWS = 300, 6000
_SCRAMBLED_CASES, _MOST_SCRAMBLED_SCALARS = 32, 500
_RINGS = 16


def shuffled_edits(binding: Binding, op: str, solver: Solver, seed: int) -> list[Edit]:
    """Every edit to a statement that a symbolic run of the op comes to. Others cannot change what it does.

    The binding must have run nothing else.
    """
    models = Models(binding, binding)
    for split in OPERANDS.splits(op, models):
        OPERANDS.scenario(op, models, split, solver)
    functions = binding.spec.reachable(entry_points(op))
    return reached_edits(binding.spec, binding.executor.reached(), functions, f"{op} {seed}")


def reached_edits(spec: Spec, sites: Collection[Site], names: Collection[str], seed: str) -> list[Edit]:
    """In a seeded order, those in some functions that touch one of these statements."""
    reached = {(site.file, site.line) for site in sites}
    functions = (each for name in sorted(names) for each in spec.declarations.get(name, ()))
    found = [
        edit
        for function in functions
        for edit in edits(spec, function)
        if any((edit.file, line) in reached for line in edit.statement)
    ]
    Random(seed).shuffle(found)
    return found


def trial_runs(binding: Binding, op: str) -> list[tuple[Case, Transition]]:
    """Random cases that the spec can load, each with its run."""
    rng, scrambled = Random(op), 0
    runs: list[tuple[Case, Transition]] = []
    for case in islice(iter(lambda: random_case(rng, op), None), _MOST_DRAWS):
        if len(runs) == _CASES:
            break
        if (t := run_if_loadable(case, binding)) and t.faulted and scrambled < _SCRAMBLED_CASES:
            # A trap saves much state, in which a slip is not seen while all of it is zero.
            case = replace(case, globals=_random_globals(binding, op, rng), ring=scrambled % _RINGS)
            t = run_if_loadable(case, binding)
            scrambled += bool(t and t.faulted)
        if t:
            runs.append((case, t))
    return runs


def run_if_loadable(case: Case, binding: Binding) -> Transition | None:
    try:
        return execution.replay(case, binding, Transition)
    except AslError:
        raise
    except InputError:
        return None


def _random_globals(binding: Binding, op: str, rng: Random) -> dict[str, int]:
    """Words are even, as some are addresses to return to."""
    chosen: dict[str, int] = {}
    variables, reset = Variables(binding.executor), binding.reset()
    for name in sorted(binding.touched([op]) - binding.spec.reachable(ALLOCATORS) - {*EVENT_GLOBALS}):
        drawn = random_value(rng, binding.executor.global_type(name))
        data = (
            {} if values.is_long(drawn) else variables.changes({name: reset[name]}, {name: drawn}, runs=False)
        )
        for path, datum in data.items() if len(data) <= _MOST_SCRAMBLED_SCALARS else ():
            value = from_datum(datum, variables.place(path).type)
            chosen[path] = value.value & ~int(value.width == 64) if type(value) is Bits else int(value)
    return chosen
