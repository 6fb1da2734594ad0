"""From the names that a user gives to the tasks of a `prove` run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path

from concrete.errors import InputError, resolve, show, suggestion
from concrete.pto.vocabulary import OPS
from properties.pto import invariants
from properties.pto.any_op import CATALOGUE
from properties.pto.any_op.defects import KNOWN
from symbolic.asl.folders import read_source
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property, Suite
from symbolic.pto.spec.records import Area
from symbolic.pto.spec.totality import AREAS
from tileproof.proving import own as own_files
from tileproof.proving import systems
from tileproof.proving.any_op import SOME_SHAPES, tasks_of
from tileproof.proving.own import Own
from tileproof.proving.systems import MACHINE
from tileproof.proving.totality import TOTAL, Forms


def load_own(file: str | PathLike[str] | None) -> Own | None:
    if file is None:
        return None
    own = own_files.load(Path(file))
    modelled = systems.properties_of(systems.PTO)
    own.check_against(
        modelled,
        [*(d.id for d in invariants.DEFECTS), *(k.defect.id for k in KNOWN)],
        {each.id for each in CATALOGUE} - {prop.id for prop in modelled},
    )
    return own


def select(
    targets: Sequence[str | Suite] = (),
    ids: Sequence[str] = (),
    spec: Spec | None = None,
    own: Own | None = None,
    afresh: bool = False,
    claims: Mapping[str, str] | None = None,
) -> systems.TaskList:
    """With no targets, every system; or if there is a spec, PTO and the ops that the user's file names.

    `claims` has the text of each of a user's files of claims about the machine.
    """
    names = [each.strip().lower() for each in targets if isinstance(each, str)]
    if claims and MACHINE not in names:
        raise InputError(f"claims are about the machine; name `{MACHINE}` among what is to be proved")
    props: list[Property] = []
    asl_only: dict[str, systems.Task] = {}
    given: list[systems.Task] = []
    forms, of_tile_ops = cache(Forms), cache(partial(tasks_of, spec, own))
    if own and own.other_ops:
        of_tile_ops()  # a mistyped op is refused, whatever the targets are
    for target in targets or ([systems.PTO, *(own.other_ops if own else ())] if spec else systems.SYSTEMS):
        if isinstance(target, Suite):
            for prop in target.properties:
                if prop.domain is SOME_SHAPES:
                    given.append(_on_the_spec(prop, spec, of_tile_ops()))
                else:
                    props.append(prop)
            continue
        name, tasks = target.strip().upper(), list[systems.Task]()
        if name.lower() == MACHINE:
            asl_only |= {
                task.prop.name: task for task in _of_the_machine(spec, claims, ids, partial(forms, spec, own))
            }
            continue
        every = bool(spec) and name.lower() == Area.TILE
        if spec and name.lower() not in systems.SYSTEMS:
            tasks += (task for task in of_tile_ops() if every or task.prop.op.upper() == name)
        try:
            props += systems.named(systems.PTO if every else target, own)
        except InputError:
            if spec and not (tasks := tasks or forms(spec, own).tasks(target)):
                _refuse_with_advice(target, of_tile_ops())
            if not tasks:
                raise
        asl_only |= {task.prop.name: task for task in tasks}
    for task in given:
        if asl_only.setdefault(task.prop.name, task).prop is not task.prop:
            raise InputError(
                f"two properties of {task.prop.op} are called {task.prop.id!r}; give one another id"
            )
    everything = [*props, *(task.prop for task in asl_only.values())]
    wanted = set(map(id, systems.with_ids(everything, ids)))
    props = [prop for prop in props if id(prop) in wanted]
    plan = systems.plan(props, spec) if props or not asl_only else systems.TaskList(spec=spec)
    plan.tasks += [task for task in asl_only.values() if id(task.prop) in wanted]
    plan.tasks = [replace(task, afresh=afresh) for task in plan.tasks]
    plan.own = own
    plan.notes = [
        note for task in plan.tasks if task.together for note in task.models.symbolic.notes(task.prop.id)
    ]
    return plan


def read_claims(files: Sequence[str | PathLike[str]]) -> dict[str, str]:
    return {str(file): read_source(file) for file in files}


def _of_the_machine(
    spec: Spec | None, claims: Mapping[str, str] | None, ids: Sequence[str], forms: Callable[[], Forms]
) -> list[systems.Task]:
    """The claims take for granted that the step trips no check, so `total` is proved with them."""
    from tileproof.proving.machine import suite, tasks  # slow to import, and seldom needed

    if not spec:
        raise InputError(f"{MACHINE}: its claims are about a spec; give one with --spec")
    found = tasks.tasks_of(suite.Suite(spec, claims))
    wants_total = not ids or TOTAL in (each.strip().lower() for each in ids)
    return [*found, *(task for area in AREAS if wants_total for task in forms().tasks(area))]


def _on_the_spec(prop: Property, spec: Spec | None, built_in: Sequence[systems.Task]) -> systems.Task:
    """For a property from a module, of an op that has no models."""
    tasks = {task.prop.op: task for task in built_in}
    if prop.op not in tasks:
        scope = "" if spec else " among those that need no spec"
        raise InputError(f"unknown op {show(prop.op)}{scope}; {suggestion(prop.op, [*OPS, *tasks])}")
    return replace(tasks[prop.op], prop=prop, stock=False)


def _refuse_with_advice(name: str, tasks: Sequence[systems.Task]) -> None:
    valid = dict.fromkeys(
        [*systems.SYSTEMS, MACHINE, *map(str, Area), *OPS, *(task.prop.op for task in tasks)]
    )
    resolve(name, valid, "op or system")
