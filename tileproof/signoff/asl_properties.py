"""The properties that tile ops have with no model, in a sign-off.

They take far longer than the comparison. So the built-in ones are proved only with `--thorough`, for an op
that has just been added, or to see that a waiver still applies. A user's own are proved for each op that is
not the same.
"""

from collections.abc import Sequence

from properties.pto.any_op import CATALOGUE
from symbolic.asl.spec import Spec
from symbolic.pto.spec.records import Area
from tileproof.proving.any_op import tasks_of
from tileproof.signoff import property_checks
from tileproof.signoff.jobs import Settings
from tileproof.signoff.record import ChangeVerdict, OpVerdict, Signoff

_MOST_NAMED = 12


def check(signoff: Signoff, old: Spec, new: Spec, settings: Settings) -> None:
    rows = {
        row.op: row for row in signoff.ops if row.area == Area.TILE and row.verdict != ChangeVerdict.RETIRED
    }
    changed = [row for row in rows.values() if not row.is_same]
    whole = {row.op for row in changed if settings.thorough or row.verdict == ChangeVerdict.ADDED}
    waived = {(waiver["op"], waiver["property"]) for waiver in settings.waivers if "property" in waiver}
    if whole or waived or (settings.own and settings.own.other_ops):
        built_in = {each.id for each in CATALOGUE}
        tasks = [
            task
            for task in tasks_of(new, settings.own)
            if (row := rows.get(task.prop.op))
            if row.op in whole
            or (row.op, task.prop.id) in waived
            or (task.prop.id not in built_in and not row.is_same)
        ]
        before = {task.prop.name: task for task in tasks_of(old, settings.own, earlier=True) if tasks}
        jobs = [
            property_checks.proof(task, before.get(task.prop.name), [task.prop.op], settings)
            for task in tasks
        ]
        signoff.properties += [each for done in property_checks.run(jobs, settings) for each in done.found]
    signoff.not_checked += _note([row for row in changed if row.op not in whole])


def _note(rows: Sequence[OpVerdict]) -> list[str]:
    names = ", ".join(row.op for row in rows) if len(rows) <= _MOST_NAMED else f"{len(rows)} tile ops"
    return [f"{names}, the properties that need no model: --thorough decides"] * bool(rows)
