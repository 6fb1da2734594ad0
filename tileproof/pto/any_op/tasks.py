"""The properties of a spec's tile ops, as tasks of a `prove` run.

Each is first proved on the shapes of some cases, where most counterexamples are found at once. Then a proof
for all shapes gets a counted budget. If that fails, the bounded verdict stands and says why.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from concrete.pto.casefile import to_json
from properties.pto.any_op import CATALOGUE, Traits
from properties.pto.any_op.defects import defects_of
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.pto.spec.records import Area
from symbolic.solving.answers import OutOfWork
from symbolic.solving.solver import Solver
from tileproof import engine, systems
from tileproof.own import Own
from tileproof.pto.any_op.domains import AllShapes, SomeShapes, models
from tileproof.results import PROVED, REFUTED, Result

SOME_SHAPES = SomeShapes()
WORK_FOR_ALL_SHAPES = 40_000


def tasks_of(spec: Spec | None, own: Own | None = None, earlier: bool = False) -> list["Task"]:
    """An `earlier` revision than the one that the user's file is for may lack some of its ops."""
    built_in = _properties_of(spec) if spec else []
    if own and not earlier:
        own.check_other_ops(built_in)
    found = own.applied_to_any_op(built_in) if own else built_in
    return [Task(prop, models(spec), spec, stock=True) for prop in found] if spec else []


@cache
def _properties_of(spec: Spec) -> list[Property]:
    """A modelled op keeps its own property where it has one of the same id."""
    model = models(spec).symbolic
    modelled = {(prop.op, prop.id) for prop in systems.properties_of(systems.PTO)}
    found = []
    for op in (op for op in model.operations if op.area is Area.TILE):
        parameters = frozenset(each.variable for each in op.parameters)
        traits = Traits(
            op.name, parameters, "address" in parameters and model.may_write(op.name, "_LastFault")
        )
        found += [
            Property(systems.PTO, op.name, each.id, each.check, SOME_SHAPES, defects_of(op.name, each.id))
            for each in CATALOGUE
            if (op.name, each.id) not in modelled and each.applies(traits)
        ]
    return found


def _is_decided(result: Result) -> bool:
    return result.verdict in (PROVED, REFUTED)


@dataclass(frozen=True)
class Task(systems.Task):
    def check(self, solver: Solver, elsewhere: Sequence[Result] = ()) -> list[Result]:
        bounded = super().check(solver, elsewhere)
        if bounded[-1].verdict == REFUTED or any(each.timed_out for each in bounded):
            return bounded
        try:
            with solver.budget(WORK_FOR_ALL_SHAPES):
                wide = replace(self, prop=replace(self.prop, domain=AllShapes(solver)))
                whole = systems.Task.check(wide, solver, [*elsewhere, *bounded])
        except OutOfWork:
            why = "that takes more than its budget"
        else:
            if all(map(_is_decided, whole)) or any(each.timed_out or _is_new(each) for each in whole):
                return whole
            why = next(str(each.reason) for each in whole if not _is_decided(each))
        rest = self._refuted_by_a_long_case(solver) or bounded[-1]
        if rest.verdict == PROVED:
            # That no bounded case shows a defect does not mean that it is gone.
            rest = replace(rest, bounds=[*rest.bounds, f"not proved for all shapes: {why}"], fixed=[])
        return [*bounded[:-1], rest]

    def _refuted_by_a_long_case(self, solver: Solver) -> Result | None:
        prop = self.prop
        cases = map(to_json, self.models.symbolic.shapes.long(prop.op) if prop.id == "placement" else ())
        found = (engine.refutation_by(prop, self.models, solver, case, prop.defects) for case in cases)
        return next((self.with_source(each) for each in found if each), None)


def _is_new(result: Result) -> bool:
    return result.verdict == REFUTED and not result.known
