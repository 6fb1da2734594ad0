"""From the names that a user gives to the tasks of a `prove` run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

from concrete.errors import InputError
from properties.pto import invariants
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property, Suite
from tileproof import own as own_files
from tileproof import systems
from tileproof.own import Own
from tileproof.pto.totality import Forms


def load_own(file: str | PathLike[str] | None) -> Own | None:
    if file is None:
        return None
    own = own_files.load(Path(file))
    own.check_against(systems.properties_of(systems.PTO), invariants.DEFECTS)
    return own


def select(
    targets: Sequence[str | Suite] = (),
    ids: Sequence[str] = (),
    spec: Spec | None = None,
    own: Own | None = None,
    afresh: bool = False,
) -> systems.Plan:
    """With no targets, every system; or PTO alone if there is a spec."""
    props: list[Property] = []
    of_forms: dict[str, systems.Task] = {}
    forms = cache(lambda: Forms(spec, own) if spec else None)
    for target in targets or ([systems.PTO] if spec else systems.SYSTEMS):
        try:
            props += target.properties if isinstance(target, Suite) else systems.named(target, own)
        except InputError:
            if not (tasks := (found := forms()) and found.tasks(str(target))):
                raise
            of_forms |= {task.prop.op: task for task in tasks}
    everything = [*props, *(task.prop for task in of_forms.values())]
    wanted = set(map(id, systems.with_ids(everything, ids)))
    props = [prop for prop in props if id(prop) in wanted]
    plan = systems.plan(props, spec) if props or not of_forms else systems.Plan(spec=spec)
    plan.tasks = [replace(task, afresh=afresh) for task in plan.tasks]
    plan.tasks += [task for task in of_forms.values() if id(task.prop) in wanted]
    plan.own = own
    return plan
