"""The properties that a change can affect, once the ops have their verdicts.

Those of an op that is the same are not run, unless they see more than its results. An op that is not the
same fails the sign-off already, so its properties are only searched for a counterexample, within a counted
budget. With `--thorough` they are proved on both revisions.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case
from concrete.pto.profile import ALLOCATORS
from concrete.pto.vocabulary import OPS
from symbolic import effort
from symbolic.claims.properties import Property
from symbolic.pto.spec.revisions import TextChanges
from symbolic.solving.answers import OutOfWork
from symbolic.terms.dag import Unsupported
from tileproof.proving import broken_by_change, engine, systems
from tileproof.proving import pto_suite as pto
from tileproof.proving.deciding import decide, undecided
from tileproof.proving.operands import OPERANDS
from tileproof.proving.results import REFUTED, Result
from tileproof.search.sketches import sketched
from tileproof.signoff import regressions
from tileproof.signoff.earlier import Earlier
from tileproof.signoff.jobs import Checked, Job, Settings, attempt, run_jobs
from tileproof.signoff.record import ChangeVerdict, OpVerdict, PropertyState, Regression, Signoff

_STORAGE = "STORAGE"
_LEFT_OUT = "models-agree"  # an intended change always breaks it
# These look at more than an op's results: at writes that leave no trace, and at the return from a trap.
_SEE_MORE = ("validate-before-write", "trap-entry")


def affected(text: TextChanges, signoff: Signoff, settings: Settings) -> list[Property]:
    """Those that the change can affect, and those with a waiver, which might have gone stale."""
    if not settings.properties or not any(row.op in OPS for row in signoff.ops):
        return []
    changed = {op for op in (*OPS, _STORAGE) if text.changed and text.changed_for(op)}
    if not changed and not any("property" in waiver for waiver in settings.waivers):
        return []
    return [
        prop
        for prop in systems.properties_of(systems.PTO, settings.own)
        if prop.id != _LEFT_OUT
        and (not signoff.only or any(op in signoff.only for op in systems.ops_of(prop)))
        and (not changed.isdisjoint(systems.ops_of(prop)) or _is_waived(prop, settings))
    ]


def _is_waived(prop: Property, settings: Settings) -> bool:
    return any((w.get("op"), w.get("property")) == (prop.op, prop.id) for w in settings.waivers)


def _is_failing(row: OpVerdict) -> bool:
    """An op that has just been added has no other check than its properties."""
    return not row.is_same and row.verdict not in (ChangeVerdict.ADDED, ChangeVerdict.RETIRED)


def check(
    signoff: Signoff, text: TextChanges, props: Sequence[Property], settings: Settings, earlier: Earlier
) -> None:
    plan = systems.plan(props, text.new)
    before = {task.prop.name: task for task in systems.plan(props, text.old).tasks}
    rows = {row.op: row for row in signoff.ops}
    # The new revision may allocate tiles that no comparison has seen.
    alike = {op for op in OPS if not text.changed_for(op) or (op in rows and rows[op].is_same)}
    alike = set() if text.changed_under(ALLOCATORS) else alike
    failing = [op for op in OPS if op in rows and _is_failing(rows[op]) and not settings.thorough]
    jobs: list[Job] = []
    spared: dict[str, list[str]] = {}
    put_off: list[str] = []
    searched: dict[str, list[Property]] = {}
    for task in plan.tasks:
        prop, ops = task.prop, systems.ops_of(task.prop)
        changed = [op for op in ops if text.changed_for(op)]
        owner = next((op for op in failing if op in ops or prop.op == _STORAGE), None)
        if _is_waived(prop, settings):
            jobs.append(proof(task, before.get(prop.name), changed, settings))
        elif owner:
            searched.setdefault(owner, []).append(prop)
        elif prop.op == _STORAGE and any(map(_is_failing, signoff.ops)) and not settings.thorough:
            put_off.append(prop.id)
        elif alike.issuperset(ops) and prop.id not in _SEE_MORE:
            spared.setdefault(prop.op, []).append(prop.id)
        else:
            jobs.append(proof(task, before.get(prop.name), changed, settings))
    jobs += [_search(text, rows[op], own, settings, earlier) for op, own in searched.items()]
    outcomes = run(jobs, settings)
    signoff.properties = [each for outcome in outcomes for each in outcome.found]
    signoff.not_checked += [
        *plan.not_checked,
        *[f"{_STORAGE} {', '.join(put_off)}: --thorough decides"] * bool(put_off),
        *(f"{op} {', '.join(ids)}: the op is equivalent" for op, ids in spared.items()),
        *(
            f"{', '.join(each.open)}: no counterexample was found; --thorough decides"
            for each in outcomes
            if each.open
        ),
    ]


def run(jobs: Sequence[Job], settings: Settings) -> list[Checked]:
    def told(checked: Checked) -> str:
        return ", ".join(each.state for each in checked.found) or "none refuted"

    return run_jobs("checking properties", jobs, settings, told)


def proof(task: systems.Task, old: systems.Task | None, changed: list[str], settings: Settings) -> Job:
    """One property on both revisions. In one process they share each query that the change leaves alone."""
    prop = task.prop

    def results(on: systems.Task, elsewhere: Sequence[Result] = ()) -> list[Result]:
        prove = partial(decide, on, settings.solver, settings.cache, elsewhere)
        return attempt(prove, partial(undecided, on))

    def work() -> Checked:
        new = results(task)
        found = regressions.classify(new, results(old, new) if old else None)
        return Checked([replace(each, changed_ops=changed) for each in found])

    def without_answer(verdict: Any, why: str) -> Checked:
        return Checked(list(regressions.classify(undecided(task, verdict, why), None)))

    return Job(f"{prop.op} {prop.id}", prop.op, work, without_answer)


def _search(
    text: TextChanges, row: OpVerdict, props: Sequence[Property], settings: Settings, earlier: Earlier
) -> Job:
    def outcome(found: Sequence[Result]) -> Checked:
        refuted = {(each.op, each.property) for each in found}
        rest = [f"{prop.op} {prop.id}" for prop in props if (prop.op, prop.id) not in refuted]
        states = (
            PropertyState.NEWLY_BROKEN if each.verdict == REFUTED else PropertyState.UNDECIDED
            for each in found
        )
        return Checked([Regression(*each, [row.op]) for each in zip(states, found, strict=True)], rest)

    def work() -> Checked:
        own = [prop for prop in props if systems.ops_of(prop) == [row.op]]
        return outcome(list(_by_replay(text, row, own, settings)) or list(_by_solver(text, own, settings)))

    def without_answer(verdict: Any, why: str) -> Checked:
        return outcome([Result(prop.system, prop.op, prop.id, verdict, reason=why) for prop in props])

    # A user's property may read any file, which only its proof takes note of.
    question = [row.op, [prop.name for prop in props], [each.witness for each in row.findings]]
    recalled = work if settings.own else partial(earlier.searched, question, work)
    return Job(f"the properties of {row.op}", row.op, recalled, without_answer)


def _by_replay(
    text: TextChanges, row: OpVerdict, props: Sequence[Property], settings: Settings
) -> Iterator[Result]:
    """On the witnesses, and on the first few random cases that end differently."""
    (old, new), rng, waiting = map(pto.models, (text.old, text.new)), Random(row.op), list(props)
    witnesses: list[Case] = []
    for finding in row.telling:
        with suppress(InputError):
            witnesses.append(parse_case(finding.witness, "witness"))
    cases = [*witnesses, *(sketched(rng, row.op) for _ in range(effort.RANDOM_CASES))]
    runs = broken_by_change.replayed(OPERANDS, row.op, old, cases)
    telling = broken_by_change.differing(OPERANDS, new, runs, always=witnesses)
    for case, before, after in islice(telling, len(witnesses) + effort.EXAMINED_CASES):
        for prop, _, found in list(broken_by_change.broken(waiting, old, case, before, after)):
            shrunk = engine.refutation_by(prop, new, settings.solver, found, outside=prop.defects)
            if shrunk and shrunk.counterexample and broken_by_change.held(prop, old, shrunk.counterexample):
                waiting.remove(prop)
                yield shrunk


def _by_solver(text: TextChanges, props: Sequence[Property], settings: Settings) -> Iterator[Result]:
    old, new = map(pto.models, (text.old, text.new))
    for prop in props:
        with (
            suppress(OutOfWork, Unsupported),
            settings.solver.budget(effort.WORK_FOR_PROPERTIES // len(props)),
        ):
            found = engine.check_outside_defects(prop, new, settings.solver)
            if found.timed_out or (  # a faster machine might have refuted it
                found.verdict == REFUTED
                and found.counterexample
                and broken_by_change.held(prop, old, found.counterexample)
            ):
                yield found
