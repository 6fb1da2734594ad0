"""A sign-off from start to end: the rows, the properties, the definitions and the waivers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import tileproof
from concrete.errors import InputError
from concrete.pto.vocabulary import OPS
from symbolic.asl.errors import AslError
from symbolic.claims.properties import Property
from symbolic.pto.spec.revisions import ALLOCATORS, Revisions
from symbolic.solving.solver import Solver
from tileproof import systems
from tileproof.cache import Cache, source_digest
from tileproof.proving import decide, undecided
from tileproof.pto.building import DECODERS
from tileproof.pto.comparing import verdicts
from tileproof.pto.comparing.revision_pair import Pair
from tileproof.reports.progress import Progress
from tileproof.results import UNKNOWN, UNSUPPORTED, Result
from tileproof.runner import map_tasks
from tileproof.signoff import accounting, regressions, waivers
from tileproof.signoff.accounting import Accounts
from tileproof.signoff.definitions import Changes
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import Json, Kind, OpVerdict, Regression, Shard, Signoff, Verdict
from tileproof.signoff.rows import Rows
from tileproof.signoff.sources import Revision, blaming

_STORAGE = "STORAGE"
_LEFT_OUT = "models-agree"  # an intended change always breaks it
# These look at more than an op's results: at writes that leave no trace, and at the return from a trap.
_SEE_MORE = ("validate-before-write", "trap-entry")

_T = TypeVar("_T")


class Settings(NamedTuple):
    solver: Solver
    ops: Sequence[str] = ()  # instructions or definitions, as a user spells them; none means the whole spec
    waivers: Sequence[Json] = ()
    properties: bool = True
    cache: Cache | None = None
    jobs: int | None = None
    thorough: bool = False
    shard: tuple[int, int] | None = None  # its index, from 1, and their count


class _Job(NamedTuple):
    group: str  # jobs of one group share what a process has built
    work: Callable[[], Any]
    without_answer: Callable[[Any, str], Any]  # given a verdict and a reason
    prop: Property | None = None  # a comparison has none


def sign_off(old: Revision, new: Revision, settings: Settings) -> Signoff:
    reach = Reach(old, new)
    changes = Changes(old, new, reach.has_decoders)
    signoff = _from_the_text(old, new, changes, reach, settings)
    named = (
        w | {"op": reach.resolve(w["op"])} if w.keys() >= {"op", "verdict"} else w for w in settings.waivers
    )
    settings = settings._replace(waivers=list(named))
    proofs = Proofs(reach, settings.solver, settings.thorough)
    rows = Rows(reach, changes, proofs, old.tests, settings.thorough)
    accounts = Accounts(reach, proofs, rows.names)
    chosen = signoff.only or rows.names
    signoff.absent = [name for name in signoff.only or OPS if not any(reach.has(name))]
    signoff.ops = rows.at_first_sight([name for name in chosen if any(reach.has(name))], settings.jobs)
    props = _properties(changes.text, signoff, settings)
    if settings.shard:
        props = _keep_share(signoff, props, settings)
    _decide_ops(signoff, rows, Pair(old.spec, new.spec), props, settings)
    for definition in signoff.definitions:
        accounts.settle(definition, closer=settings.thorough or not rows.some_differ)
    accounting.conclude(signoff)
    waivers.apply(signoff, settings.waivers)
    return signoff


def _from_the_text(
    old: Revision, new: Revision, changes: Changes, reach: Reach, settings: Settings
) -> Signoff:
    for revision in (old, new):
        written = (name for name in changes.text.changed if changes.definitions[name].file != DECODERS)
        with blaming(revision.name):
            revision.spec.check_syntax(written)
    tool = {"version": tileproof.__version__, "source": source_digest()}
    signoff = Signoff(old.source(), new.source(), tool, settings.solver.versions())
    signoff.properties_checked, signoff.thorough = settings.properties, settings.thorough
    signoff.only = list(dict.fromkeys(map(reach.resolve, settings.ops)))
    signoff.definitions = list(changes.definitions.values())
    signoff.fingerprint, signoff.setup = changes.fingerprint(changes.definitions), changes.setup_notes()
    modelled = [op for op in signoff.only or OPS if op in OPS and any(reach.has(op))]
    reached = set().union(*map(changes.text.changed_for, modelled)) if changes.text.changed else set()
    signoff.unreached = [d.place for d in signoff.definitions if d.kind == Kind.ASL and d.name not in reached]
    return signoff


def _properties(text: Revisions, signoff: Signoff, settings: Settings) -> list[Property]:
    """Those that the change can affect, and those with a waiver, which might have gone stale."""
    if not settings.properties or not any(row.op in OPS for row in signoff.ops):
        return []
    changed = {op for op in (*OPS, _STORAGE) if text.changed_for(op)}
    return [
        prop
        for prop in systems.properties_of(systems.PTO)
        if prop.id != _LEFT_OUT
        and (not signoff.only or any(op in signoff.only for op in systems.ops_of(prop)))
        and (not changed.isdisjoint(systems.ops_of(prop)) or _is_waived(prop, settings))
    ]


def _is_waived(prop: Property, settings: Settings) -> bool:
    return any((w.get("op"), w.get("property")) == (prop.op, prop.id) for w in settings.waivers)


def _keep_share(signoff: Signoff, props: Sequence[Property], settings: Settings) -> list[Property]:
    """Leaves the sign-off this shard's rows, and gives its properties."""
    assert settings.shard
    index, count = settings.shard
    # Dealt like cards, and those that need work first, so that every shard gets some of them.
    dealt = sorted(signoff.ops, key=lambda row: row.verdict != Verdict.UNKNOWN)
    turn = {row.op: number for number, row in enumerate(dealt)}
    plan = {row.op: turn[row.op] % count + 1 for row in signoff.ops}
    signoff.shard = Shard(index, count, plan)
    signoff.ops = [row for row in signoff.ops if plan[row.op] == index]
    # A property goes with its op, whose equivalence may make it needless.
    return [p for p in props if min(turn.get(op, len(turn)) for op in systems.ops_of(p)) % count + 1 == index]


def _decide_ops(
    signoff: Signoff, rows: Rows, pair: Pair, props: Sequence[Property], settings: Settings
) -> None:
    """Decides the rows that are still open, and proves the properties."""
    plan = systems.plan(props, pair.new) if props else systems.Plan()
    before = {task.prop.name: task for task in systems.plan(props, pair.old).tasks} if props else {}
    proofs = [_proof(pair, task, before.get(task.prop.name), settings) for task in plan.tasks]
    whole_op = partial(_whole_op, pair, settings)
    compared = [_comparison(rows, row, whole_op) for row in signoff.ops if row.op in rows.open]
    same = {row.op for row in signoff.ops if row.is_same}
    decided, signoff.properties, spared = _compare_and_prove(pair, compared, same, proofs, settings)
    signoff.ops = [decided.get(row.op, row) for row in signoff.ops]
    signoff.not_checked = plan.not_checked + [
        f"{op} {', '.join(prop.id for prop in spared if prop.op == op)}: the op is equivalent"
        for op in dict.fromkeys(prop.op for prop in spared)
    ]


def _compare_and_prove(
    pair: Pair, rows: Sequence[_Job], same: set[str], proofs: Sequence[_Job], settings: Settings
) -> tuple[dict[str, OpVerdict], list[Regression], list[Property]]:
    """The verdicts, the states of the properties, and the properties that equivalence made needless.

    A proof starts as soon as a core is free, and is called off if its ops turn out to be equivalent.
    """
    # The new revision may allocate tiles that no comparison has seen.
    same_tiles = not pair.changed_under(ALLOCATORS)
    alike = {op for op in OPS if same_tiles and (op in same or not pair.changed_for(op))}

    def wanted(job: _Job) -> bool:
        prop = job.prop
        if not prop or prop.id in _SEE_MORE or _is_waived(prop, settings):
            return True
        return not alike.issuperset(systems.ops_of(prop))

    jobs = [*rows, *proofs]
    answers: dict[int, Any] = {}
    for index, answer in _run(jobs, settings, wanted):
        answers[index] = answer
        if index < len(rows) and same_tiles and answer.is_same:
            alike.add(answer.op)
    proved = [each for n, job in enumerate(jobs) if job.prop and wanted(job) for each in answers[n]]
    spared = [job.prop for job in jobs if job.prop and not wanted(job)]
    return {answers[n].op: answers[n] for n in range(len(rows))}, proved, spared


def _whole_op(pair: Pair, settings: Settings, row: OpVerdict) -> OpVerdict:
    """A waiver that was written after a fuller run still holds, so it gets one."""
    compare = partial(verdicts.compare, pair, row.op, settings.solver)
    found = compare(thorough=settings.thorough)
    own = [w for w in settings.waivers if (w.get("op"), w.get("fingerprint")) == (row.op, row.fingerprint)]
    allowed = {kind for w in own for kind in (*w.get("changes", ()), *w.get("may_change", ()))}
    return (
        compare(thorough=True)
        if allowed and not settings.thorough and {*found.undecided} - allowed
        else found
    )


def _comparison(rows: Rows, row: OpVerdict, whole_op: Callable[[OpVerdict], OpVerdict]) -> _Job:
    """Forms of one area share a worker, and so what it has compiled."""
    group = row.op if row.op in OPS else str(row.area)
    return _Job(
        group,
        partial(rows.decide, row, whole_op),
        lambda verdict, why: replace(row, verdict=Verdict(verdict), by="solver", reason=why),
    )


def _proof(pair: Pair, task: systems.Task, old: systems.Task | None, settings: Settings) -> _Job:
    """One property on both revisions. In one process they share each query that the change leaves alone."""
    prop = task.prop

    def results(on: systems.Task, elsewhere: Sequence[Result] = ()) -> list[Result]:
        prove = partial(decide, on, settings.solver, settings.cache, elsewhere)
        return _attempt(prove, partial(undecided, on))

    def work() -> list[Regression]:
        new = results(task)
        changed = [op for op in systems.ops_of(prop) if pair.changed_for(op)]
        found = regressions.classify(new, results(old, new) if old else None)
        return [replace(each, changed_ops=changed) for each in found]

    def without_answer(verdict: Any, why: str) -> list[Regression]:
        return list(regressions.classify(undecided(task, verdict, why), None))

    return _Job(prop.op, work, without_answer, prop)


def _attempt(work: Callable[[], _T], without_answer: Callable[[Any, str], _T]) -> _T:
    """Wrong ASL is bad input. A spec that only lacks what one job needs leaves the rest decidable."""
    try:
        return work()
    except AslError:
        raise
    except InputError as error:
        return without_answer(UNSUPPORTED, str(error))


def _run(
    jobs: Sequence[_Job], settings: Settings, wanted: Callable[[_Job], bool]
) -> Iterator[tuple[int, Any]]:
    if not jobs:
        return
    with Progress(len(jobs)) as progress:
        stream = map_tasks(
            lambda job: _attempt(job.work, job.without_answer),
            jobs,
            lost=lambda job, why: job.without_answer(UNKNOWN, why),
            jobs=settings.jobs,
            group=lambda job: job.group,
            tick=progress.refresh,
            urgent=lambda job: not job.prop,
            wanted=wanted,
        )
        with closing(stream):
            for index, answer in stream:
                if prop := jobs[index].prop:
                    progress.advance(f"{prop.op} {prop.id}: {', '.join(each.state for each in answer)}")
                else:
                    kinds = f" ({', '.join(answer.changes)})" if answer.changes else ""
                    progress.advance(f"{answer.op} compared: {answer.verdict}{kinds}", keep=True)
                yield index, answer
