"""Cases with a chosen outcome, for `generate`. Each is checked by running it, and records what it did."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from random import Random

from concrete.errors import InputError, resolve
from concrete.pto.ambient import ambient_of
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from concrete.pto.vocabulary import OPS, Outcome
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.claims.scenario import CaseData, Models
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.transition import Transition
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from tileproof.cases import outline
from tileproof.cases.points import Point, recorded_point
from tileproof.cases.runner import SpecRunner
from tileproof.generating.covering import Covered, covering
from tileproof.proving import systems
from tileproof.proving.operands import OPERANDS
from tileproof.search.guards import RandomCases
from tileproof.search.sketches import refilled


class Generator:
    def __init__(self, spec: Spec | None, solver: Solver) -> None:
        self._spec, self._solver = spec, solver

    @cached_property
    def _model(self) -> OperationBinding:
        return OperationBinding(self._runner.operations, self._runner.executor)

    @cached_property
    def _runner(self) -> SpecRunner:
        assert self._spec
        return SpecRunner(self._spec)

    def generate(
        self, op: str, outcome: str, count: int, seed: int = 0, large: bool = False
    ) -> list[CaseData]:
        """Up to `count` different cases."""
        op = self._resolved(op)
        wanted = Outcome[resolve(outcome, Outcome.__members__, "outcome")]
        if large and not self._spec:
            raise InputError("large cases are drawn from a spec; give one")
        if op in OPS and not large:
            found = self._solved(op, wanted, count, Random(f"{op} {seed}"))
        else:
            found = self._drawn(op, wanted, seed, large)
        cases: dict[str, CaseData] = {}
        for case in islice(found, count * effort.TRIES_FOR_A_CASE):
            cases.setdefault(repr(case), case)
            if len(cases) == count:
                break
        return [case | {"id": f"{case['id']}-{wanted.name}-{n:03}"} for n, case in enumerate(cases.values())]

    def cover(self, op: str, seed: int = 0) -> tuple[list[CaseData], Covered]:
        """A few cases that take the branches of the op's ASL, and what became of each branch."""
        if not self._spec:
            raise InputError("--cover is about the branches of a spec; give one with --spec")
        if (op := self._resolved(op)) not in self._runner.operations.callable:
            raise InputError(f"the spec has no {op}")
        found, covered = covering(self._model, op, seed, self._solver)
        cases = (
            to_json(case) | {"expect": self._runner.result(case, self._runner.run(case))} for case in found
        )
        return [case | {"id": f"{case['id']}-cover-{n:03}"} for n, case in enumerate(cases)], covered

    def _resolved(self, op: str) -> str:
        try:
            theirs = self._runner.operations.callable if self._spec else ()
            return resolve(op, dict.fromkeys([*OPS, *theirs]), "op")
        except InputError as error:
            raise error if self._spec else InputError(f"{error} (any other op needs a spec)") from None

    def point(self, data: CaseData) -> Point:
        """For one of those cases. Raises Inexpressible if there can be none."""
        case = parse_case(data, data["id"], self._runner.operations.callable if self._spec else ())
        return (
            recorded_point(self._runner, case, self._runner.run(case))
            if self._spec
            else outline.recorded_point(case)
        )

    def _drawn(self, op: str, outcome: Outcome, seed: int, large: bool) -> Iterator[CaseData]:
        """An instruction's encodings take turns."""
        if op not in self._runner.operations.callable:
            raise InputError(f"the spec has no {op}")
        source = RandomCases(self._runner)
        streams = [source.draw(form, seed, outcome, large) for form in self._runner.operations.callable[op]]
        while streams:
            if drawn := next(stream := streams.pop(0), None):
                streams.append(stream)
                yield to_json(drawn[0]) | {"expect": self._runner.result(*drawn)}

    def _solved(self, op: str, outcome: Outcome, count: int, rng: Random) -> Iterator[CaseData]:
        """For an op with models the solver finds the shapes, and so it finds rare outcomes too."""
        models = systems.models_of(systems.PTO, self._spec)
        if not models.symbolic.has(op):
            raise InputError(f"the spec has no {op}")

        def recorded(case: Case) -> CaseData | None:
            t = OPERANDS.replay(op, models, data := to_json(case))
            return t.recorded(data) if isinstance(t, Transition) and t.outcome == outcome else None

        for shape in cycle(list(islice(filter(recorded, self._shapes(op, outcome, models)), count))):
            # The solver leaves most values zero, and others are more telling. A test can make no choices.
            for plainer in (
                replace(shape, choices=frozenset(), globals=ambient_of(shape.globals).by_path()),
                replace(shape, choices=frozenset()),
            ):
                if plainer != shape and recorded(plainer):
                    shape = plainer
                    break
            for part in (*shape.tiles, None):
                shape = varied if recorded(varied := refilled(rng, shape, part)) else shape
            yield (recorded(shape) or {}) | {"id": op.lower()}

    def _shapes(self, op: str, outcome: Outcome, models: Models) -> Iterator[Case]:
        for split in OPERANDS.splits(op, models):
            t = OPERANDS.scenario(op, models, split, self._solver)
            wanted = ops.eq(t.outcome, outcome)
            if t.prover and t.prover.refute(wanted, most_effort=1).status is Status.UNSAT:
                continue
            for data in islice(
                t.cases(t.formula(wanted), self._solver, smallest=False), effort.SHAPES_OF_A_SPLIT
            ):
                yield parse_case(data, op)
