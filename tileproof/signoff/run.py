"""A sign-off from start to end: what the text settles, then the comparisons and the properties."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple, TypeVar

import tileproof
from concrete.errors import InputError
from concrete.pto.vocabulary import OPS
from symbolic.asl.errors import AslError
from symbolic.claims.properties import Property
from symbolic.pto.spec.binding import entry_points
from symbolic.pto.spec.revisions import ALLOCATORS, Revisions
from symbolic.solving.solver import Solver
from tileproof import systems
from tileproof.cache import Cache, source_digest
from tileproof.proving import decide, undecided
from tileproof.pto.comparing import verdicts
from tileproof.pto.comparing.revision_pair import Pair
from tileproof.reports.progress import Progress
from tileproof.results import UNKNOWN, UNSUPPORTED, Result
from tileproof.runner import map_tasks
from tileproof.signoff import definitions, regressions, waivers
from tileproof.signoff.record import ADDED, EQUIVALENT, RETIRED, Json, OpVerdict, Regression, Signoff
from tileproof.signoff.sources import Revision

_STORAGE = "STORAGE"
_LEFT_OUT = "models-agree"  # an intended change always breaks it
# These look at more than an op's results: at writes that leave no trace, and at the return from a trap.
_SEE_MORE = ("validate-before-write", "trap-entry")

_T = TypeVar("_T")


class Settings(NamedTuple):
    solver: Solver
    ops: Sequence[str] = ()  # none means all
    waivers: Sequence[Json] = ()
    properties: bool = True
    cache: Cache | None = None
    jobs: int | None = None


class _Job(NamedTuple):
    title: str
    group: str  # jobs of one group share what a process has built
    work: Callable[[], Any]
    without_answer: Callable[[str, str], Any]  # given a verdict and a reason
    prop: Property | None = None  # a comparison has none


def sign_off(old: Revision, new: Revision, settings: Settings) -> Signoff:
    tool = {"version": tileproof.__version__, "source": source_digest()}
    signoff = Signoff(old.to_json(), new.to_json(), tool, settings.solver.versions())
    text, chosen = Revisions(old.spec, new.spec), list(dict.fromkeys(settings.ops or OPS))
    for revision in (old, new):
        try:
            revision.spec.check_syntax(text.changed)
        except AslError as error:
            raise InputError(f"in {revision.name}: {error}") from None
    has = {op: [entry_points(op)[0] in spec.declarations for spec in (old.spec, new.spec)] for op in chosen}
    reached = {op: text.changed_for(op) for op in chosen if any(has[op])}
    found = {
        op: OpVerdict(op, EQUIVALENT if all(has[op]) else RETIRED if has[op][0] else ADDED) for op in reached
    }
    compared = [op for op in reached if reached[op] and all(has[op])]
    scope = [*chosen, *([] if settings.ops else [_STORAGE])]
    props = _properties(text, scope, settings) if settings.properties and reached else []
    plan = systems.plan(props, new.spec) if props else systems.Plan()
    before = {task.prop.name: task for task in systems.plan(props, old.spec).tasks} if props else {}
    proofs = [_proof(task, before.get(task.prop.name), settings) for task in plan.tasks]
    decided, signoff.properties, spared = _compare_and_prove(
        Pair(old.spec, new.spec), compared, proofs, settings
    )
    found |= decided
    signoff.not_checked = plan.not_checked + [
        f"{op} {', '.join(prop.id for prop in spared if prop.op == op)}: the op is equivalent"
        for op in dict.fromkeys(prop.op for prop in spared)
    ]
    for op, names in reached.items():
        found[op].definitions = definitions.located(text, names)
        found[op].fingerprint = definitions.fingerprint(text, names) if names else None
    signoff.ops, signoff.absent = list(found.values()), [op for op in chosen if op not in reached]
    signoff.properties_checked, signoff.setup = settings.properties, definitions.setup_notes(text)
    signoff.unreached = definitions.located(text, text.changed.difference(*reached.values()))
    signoff.unreached += definitions.lesser_overloads(text, (f for op in reached for f in entry_points(op)))
    waivers.apply(signoff, settings.waivers, scope)
    return signoff


def _properties(text: Revisions, ops: Collection[str], settings: Settings) -> list[Property]:
    """Those that the change can affect, and those with a waiver, which might have gone stale."""
    changed = {op for op in (*OPS, _STORAGE) if text.changed_for(op)}
    return [
        prop
        for prop in systems.properties_of(systems.PTO)
        if prop.id != _LEFT_OUT
        and any(op in ops for op in systems.ops_of(prop))
        and (not changed.isdisjoint(systems.ops_of(prop)) or _is_waived(prop, settings))
    ]


def _is_waived(prop: Property, settings: Settings) -> bool:
    return any((waiver["op"], waiver.get("property")) == (prop.op, prop.id) for waiver in settings.waivers)


def _compare_and_prove(
    pair: Pair, ops: Sequence[str], proofs: Sequence[_Job], settings: Settings
) -> tuple[dict[str, OpVerdict], list[Regression], list[Property]]:
    """The verdicts, the states of the properties, and the properties that equivalence made needless.

    A proof starts as soon as a core is free, and is called off if its ops turn out to be equivalent.
    """
    # The new revision may allocate tiles that no comparison has seen.
    same_tiles = not pair.changed_under(ALLOCATORS)
    alike = {op for op in OPS if same_tiles and not pair.changed_for(op)}

    def wanted(job: _Job) -> bool:
        prop = job.prop
        if not prop or prop.id in _SEE_MORE or _is_waived(prop, settings):
            return True
        return not alike.issuperset(systems.ops_of(prop))

    jobs = [*(_comparison(pair, op, settings) for op in ops), *proofs]
    answers: dict[int, Any] = {}
    for index, answer in _run(jobs, settings, wanted):
        answers[index] = answer
        if index < len(ops) and same_tiles and answer.is_same:
            alike.add(ops[index])
    proved = [each for n, job in enumerate(jobs) if job.prop and wanted(job) for each in answers[n]]
    spared = [job.prop for job in jobs if job.prop and not wanted(job)]
    return {op: answers[n] for n, op in enumerate(ops)}, proved, spared


def _comparison(pair: Pair, op: str, settings: Settings) -> _Job:
    work = partial(verdicts.compare, pair, op, settings.solver)
    return _Job(f"{op} compared", op, work, lambda v, why: OpVerdict(op, v, by="solver", reason=why))


def _proof(task: systems.Task, old: systems.Task | None, settings: Settings) -> _Job:
    """One property on both revisions. In one process they share each query that the change leaves alone."""
    prop = task.prop

    def results(on: systems.Task, elsewhere: Sequence[Result] = ()) -> list[Result]:
        prove = partial(decide, on, settings.solver, settings.cache, elsewhere)
        return _attempt(prove, partial(undecided, on))

    def work() -> list[Regression]:
        new = results(task)
        return list(regressions.classify(new, results(old, new) if old else None))

    def without_answer(verdict: str, why: str) -> list[Regression]:
        return list(regressions.classify(undecided(task, verdict, why), None))

    return _Job(f"{prop.op} {prop.id}", prop.op, work, without_answer, prop)


def _attempt(work: Callable[[], _T], without_answer: Callable[[str, str], _T]) -> _T:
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
                progress.advance(jobs[index].title)
                yield index, answer
