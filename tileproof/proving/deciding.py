"""Deciding a plan's properties: from the cache where it can, and on every core where it cannot."""

from collections.abc import Callable, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from weakref import WeakKeyDictionary

from concrete.errors import InputError
from symbolic.asl import reading
from symbolic.solving.solver import Solver
from tileproof.proving.cache import Cache, source_digest
from tileproof.proving.record import ProofRun
from tileproof.proving.results import UNKNOWN, Result, Verdict
from tileproof.proving.systems import Task, TaskList
from tileproof.specs.hashing import digest
from tileproof.version import VERSION
from tileproof.workers import map_tasks

_MOST_SECONDS = 1_000_000  # solvers keep their limit in 32 bits of milliseconds
# The properties of one op share its runs, and so what those have read.
_journals = WeakKeyDictionary[object, dict[str, set[reading.Read]]]()


def make_solver(
    names: Sequence[str] | None = None, timeout: float | None = None, smt2: str | PathLike[str] | None = None
) -> Solver:
    """What is not given takes Solver's own default."""
    seconds = Solver.seconds if timeout is None else timeout
    if type(seconds) not in (int, float) or not 0.001 <= seconds <= _MOST_SECONDS:
        raise InputError(f"timeout: expected seconds from 0.001 to {_MOST_SECONDS}, got {timeout!r}")
    chosen = tuple(map(str, names)) if names else Solver().names
    return Solver(chosen, seconds, None if smt2 is None else Path(smt2))


def decide(
    task: Task, solver: Solver, cache: Cache | None = None, elsewhere: Sequence[Result] = ()
) -> list[Result]:
    """One property, in this process."""
    if solver.export:  # a cached verdict has no queries to export
        cache = None
    leads = [result.counterexample for result in elsewhere if result.counterexample]
    if cache and (kept := cache.load(task) or (leads and cache.load(task, leads))):
        return kept
    journal = _journals.setdefault(task.spec or task.prop.domain, {}).setdefault(task.prop.op, set())
    with reading.recording(journal, files=task.prop.origin is not None):
        results = task.check(solver, elsewhere)
        read = reading.so_far()
    if cache:
        cache.store(task, results, leads, read)
    return results


def undecided(task: Task, verdict: str, why: str) -> list[Result]:
    """What stands in for the results of a check that did not end."""
    return [
        Result(task.prop.system, task.prop.op, task.prop.id, Verdict.short_of_a_proof(verdict), reason=why)
    ]


def decide_all(
    tasks: Sequence[Task],
    solver: Solver,
    cache: Cache | None = None,
    jobs: int | None = None,
    done: Callable[[list[Result]], object] = lambda results: None,
    told: Callable[[Task, list[Result]], str] | None = None,
) -> list[Result]:
    """The results in the order of the tasks. `done` sees each property's as they come."""
    found: dict[int, list[Result]] = {}
    if joint := [task for task in tasks if task.together]:
        assert joint[0].together
        for task, results in zip(joint, joint[0].together(joint, solver, cache, jobs), strict=True):
            found[id(task)] = results
            done(results)
    apart = [task for task in tasks if not task.together]
    stream = map_tasks(
        lambda task: decide(task, solver, cache),
        apart,
        lost=lambda task, why: undecided(task, UNKNOWN, why),
        jobs=jobs,
        group=lambda task: (task.prop.system, task.prop.op),  # a process keeps an op's transitions
        what="proving",
        told=told,
    )
    with closing(stream):
        for index, results in stream:
            found[id(apart[index])] = results
            done(results)
    return [result for task in tasks for result in found[id(task)]]


def empty_report(plan: TaskList, solver: Solver, spec_path: str | PathLike[str] | None = None) -> ProofRun:
    """A report that says what is about to be proved, and with what."""
    tool = {"version": VERSION, "source": source_digest()}
    tool |= {"properties": plan.own.digest} if plan.own else {}
    spec = {"path": str(spec_path or ""), "sha256": digest(plan.spec.sources)} if plan.spec else None
    return ProofRun([], plan.absent, tool, solver.versions(), spec, not_checked=plan.not_checked)
