"""The properties of a spec's tile ops, as tasks of a `prove` run.

Each is first proved on the shapes of some cases, where most counterexamples are found at once, or on the
least shapes if those are too hard. Then a proof for all shapes gets a counted budget. If that fails, the
bounded verdict stands and says why.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from concrete.pto import profile
from concrete.pto.casefile import to_json
from concrete.pto.vocabulary import VALUES
from properties.pto.any_op import CATALOGUE, Traits
from properties.pto.any_op.defects import defects_of
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.claims.scenario import Domain
from symbolic.pto.spec.conformance import check_conformance
from symbolic.pto.spec.functions import entry_points
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.operations import PtoOperation
from symbolic.pto.spec.records import Area, TileRecord, instructions
from symbolic.pto.spec.siblings import nearest, shares_a_handler
from symbolic.solving.answers import OutOfWork
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported
from tileproof.proving import engine, systems
from tileproof.proving.any_operands import AllShapes, SomeShapes, models
from tileproof.proving.own import Own
from tileproof.proving.results import PROVED, REFUTED, Result
from tileproof.proving.systems import Task

SOME_SHAPES = SomeShapes()


def tasks_of(spec: Spec | None, own: Own | None = None, earlier: bool = False) -> list["Task"]:
    """An `earlier` revision than the one that the user's file is for may lack some of its ops."""
    built_in = _properties_of(spec) if spec else []
    if own and not earlier:
        own.check_other_ops(built_in)
    found = own.applied_to_any_op(built_in) if own else built_in
    return [AnyOpTask(prop, models(spec), spec, stock=True) for prop in found] if spec else []


@cache
def _properties_of(spec: Spec) -> list[Property]:
    """A modelled op keeps its own property where it has one of the same id."""
    model = models(spec).symbolic
    bound = (
        prop for prop in systems.properties_of(systems.PTO) if entry_points(prop.op)[0] in spec.declarations
    )
    modelled = {(prop.op, prop.id) for prop in bound}
    traits, found = {op.name: _traits(model, op) for op in model.operations if op.area is Area.TILE}, []
    entries = {op: [each for each in CATALOGUE if each.applies(own)] for op, own in traits.items()}
    familiar = {
        op for op in instructions(spec).keys() & entries.keys() if any(e.id == VALUES for e in entries[op])
    }
    for op, own in entries.items():
        # No list of defects names an op that no property knows by name. It may have those of its handler.
        sibling = op in instructions(spec) and op not in familiar and nearest(spec, op, familiar)
        like = [op, sibling] if sibling and shares_a_handler(spec, op, sibling) else [op]
        found += [
            Property(systems.PTO, op, each.id, each.check, SOME_SHAPES, defects_of(like, each.id))
            for each in own
            if (op, each.id) not in modelled
        ]
    return found


def _traits(model: OperationBinding, op: PtoOperation) -> Traits:
    parameters = frozenset(each.variable for each in op.parameters)
    can_fault = "address" in parameters and model.may_write(op.name, profile.LAST_FAULT)
    pads = isinstance(op.record, TileRecord) and (op.record.takes_pad_value or op.record.pads_with_null)
    return Traits(op.name, parameters, can_fault, pads)


def _is_decided(result: Result) -> bool:
    return result.verdict in (PROVED, REFUTED)


@dataclass(frozen=True)
class AnyOpTask(systems.Task):
    def check(self, solver: Solver, elsewhere: Sequence[Result] = ()) -> list[Result]:
        bounded = self.check_bounded(solver, elsewhere)
        if bounded[-1].verdict == REFUTED or any(each.timed_out for each in bounded):
            return bounded
        whole, why = self._attempt(
            AllShapes(solver), effort.WORK_FOR_ALL_SHAPES, solver, [*elsewhere, *bounded]
        )
        if not why:
            return whole
        rest = bounded[-1]
        with suppress(Unsupported):
            check_conformance(self.models.symbolic.executor)
            rest = self._refuted_by_a_long_case(solver) or rest
        if rest.verdict == PROVED:
            # That no bounded case shows a defect does not mean that it is gone.
            rest = replace(rest, bounds=[*rest.bounds, f"not proved for all shapes: {why}"], fixed=[])
        return [*bounded[:-1], rest]

    def check_bounded(self, solver: Solver, elsewhere: Sequence[Result] = ()) -> list[Result]:
        found, why = self._attempt(SOME_SHAPES, effort.WORK_FOR_SOME_SHAPES, solver, elsewhere)
        return self._within(SomeShapes(least=True), solver, elsewhere) if why else found

    def _within(self, domain: Domain, solver: Solver, elsewhere: Sequence[Result]) -> list[Result]:
        return systems.Task.check(replace(self, prop=replace(self.prop, domain=domain)), solver, elsewhere)

    def _attempt(
        self, domain: Domain, work: int, solver: Solver, elsewhere: Sequence[Result]
    ) -> tuple[list[Result], str | None]:
        """The results, or why smaller shapes must do. A time-out stands, so the clock chooses nothing."""
        try:
            with solver.budget(work):
                found = self._within(domain, solver, elsewhere)
        except OutOfWork:
            return [], "that takes more than its budget"
        if any(each.timed_out or _is_new(each) for each in found):
            return found, None
        return found, next((str(each.reason) for each in found if not _is_decided(each)), None)

    def _refuted_by_a_long_case(self, solver: Solver) -> Result | None:
        prop = self.prop
        cases = map(to_json, self.models.symbolic.shapes.long(prop.op) if prop.id == VALUES else ())
        found = (engine.refutation_by(prop, self.models, solver, case, prop.defects) for case in cases)
        return next((self.with_source(each) for each in found if each), None)


def _is_new(result: Result) -> bool:
    return result.verdict == REFUTED and not result.known
