"""The suite as tasks of a `prove` run, one for each claim. They are decided together, on every core."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.claims.scenario import Domain, Models
from symbolic.pto.spec.operations import Operations
from symbolic.solving.solver import Solver
from tileproof.proving.cache import Cache
from tileproof.proving.machine.run import RESET, MachineRun
from tileproof.proving.machine.suite import Suite
from tileproof.proving.results import Result
from tileproof.proving.systems import MACHINE, Task
from tileproof.specs.hashing import digest


def tasks_of(suite: Suite) -> list[Task]:
    props = (Property(MACHINE, MACHINE, name, lambda _: (), Domain()) for name in suite.ids)
    return [Task(prop, Models(suite, suite), suite.original, stock=True, together=_decide) for prop in props]


def waivable(spec: Spec, claims: Mapping[str, str]) -> list[Property]:
    """Each pair of an op and a claim that a waiver may name."""
    if Operations(spec).cannot_step:
        return []
    suite = Suite(spec, claims)
    ops = [MACHINE, RESET, *suite.operations.by_name]
    return [replace(task.prop, op=op) for task in tasks_of(suite) for op in ops]


def _decide(
    tasks: Sequence[Task], solver: Solver, cache: Cache | None, jobs: int | None
) -> list[list[Result]]:
    """The results of each. The last also has those of an invariant that fails and was not asked for."""
    suite: Suite = tasks[0].models.symbolic
    ids, cache = [task.prop.id for task in tasks], None if solver.export else cache
    # The step reaches nearly all of a spec, so any change to it has every claim proved again.
    text = digest([suite.original.sources, suite.own])
    kept = {name: cache and cache.kept([MACHINE, text, name]) for name in ids}
    found = {
        name: [replace(Result(**each), cached=True) for each in own] for name, own in kept.items() if own
    }
    if missing := [name for name in ids if name not in found]:
        results = MachineRun(suite, solver, jobs).results(missing)
        others = [each for each in results if each.property not in ids]
        for name in missing:
            found[name] = [each for each in results if each.property == name]
            if cache and not others and not any(each.timed_out for each in results):
                cache.keep([MACHINE, text, name], [asdict(replace(each, proof=None)) for each in found[name]])
        found[ids[-1]] += others
    return [found[name] for name in ids]
