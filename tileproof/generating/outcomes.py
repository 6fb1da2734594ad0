"""Cases with a chosen outcome, for `generate`. Each is checked by running it, and records what it did."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, cycle, islice
from random import Random

from concrete.errors import InputError, resolve
from concrete.pto.ambient import ambient_of
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from concrete.pto.shapes import CELL_BYTES
from concrete.pto.vocabulary import OPS, DataType, Operand, Outcome
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import OUTCOME
from symbolic.claims.scenario import CaseData, Models
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.operations import WORD
from symbolic.pto.spec.records import Area
from symbolic.pto.transition import Transition
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bits
from tileproof.cases import outline
from tileproof.cases.points import AS_RECORDED, Point, calling, point_of, recorded_point
from tileproof.cases.runner import SpecRunner
from tileproof.generating.covering import Covered, covering
from tileproof.generating.hardware import Wishes, holds_data, modelled_width, noting_placeholders
from tileproof.programs.listing import form_of
from tileproof.programs.running import Word
from tileproof.progress import Progress
from tileproof.proving import systems
from tileproof.proving.operands import OPERANDS
from tileproof.search.guards import RandomCases
from tileproof.search.sketches import refilled
from tileproof.search.tracing import word_of

_CAPACITIES = [0, *(CELL_BYTES << n for n in range(12))]


class Generator:
    def __init__(self, spec: Spec | None, solver: Solver, wishes: Wishes = Wishes()) -> None:  # noqa: B008
        self._spec, self._solver, self._wishes = spec, solver, wishes

    @cached_property
    def _source(self) -> RandomCases:
        source = RandomCases(self._runner)
        source.types = self._wishes.labels
        return source

    @cached_property
    def _model(self) -> OperationBinding:
        return OperationBinding(self._runner.operations, self._runner.executor)

    @cached_property
    def _runner(self) -> SpecRunner:
        assert self._spec
        return SpecRunner(self._spec)

    def generate(
        self, op: str, outcome: str, count: int, seed: int = 0, large: bool = False
    ) -> Iterator[CaseData]:
        """Up to `count` different cases. Those that lack a placeholder's result come last."""
        op = self._resolved(op)
        wanted = Outcome[resolve(outcome, Outcome.__members__, "outcome")]
        if large and not self._spec:
            raise InputError("large cases are drawn from a spec; give one")
        # What trips one of the spec's checks is mostly what no hardware could hold.
        wishes = self._wishes._replace(raw=True) if wanted is Outcome.spec_error else self._wishes
        found: Iterator[CaseData | None]
        if op in OPS and not large:
            found = self._solved(op, wanted, count, Random(f"{op} {seed}"), wishes)
        else:
            found = self._drawn(op, wanted, seed, large, wishes)
        seen, lacking = set[str](), list[CaseData]()

        def whole() -> Iterator[CaseData]:
            for case in filter(None, islice(found, (count + 4) * effort.TRIES_FOR_A_CASE)):
                if repr(case) not in seen:
                    seen.add(repr(case))
                    yield from [] if self._lacks_result(case) else [case]
                    lacking.extend([case] * self._lacks_result(case))

        for number, case in enumerate(islice(chain(whole(), lacking), count)):
            yield case | {"id": f"{case['id']}-{wanted.name}-{number:03}"}

    def cover(self, op: str, seed: int = 0) -> tuple[list[CaseData], Covered]:
        """A few cases that take the branches of the op's ASL, and what became of each branch."""
        if not self._spec:
            raise InputError("--cover is about the branches of a spec; give one with --spec")
        if (op := self._resolved(op)) not in self._runner.operations.callable:
            raise InputError(f"the spec has no {op}")
        fitted, labels = partial(self._fitted, self._wishes), self._wishes.labels
        found, covered = covering(self._model, op, seed, self._solver, fitted, labels)
        with Progress(f"recording the cases of {op}", len(found)) as progress:
            cases = []
            for number, case in enumerate(found):
                cases.append(self._recorded(case) | {"id": f"{case.id}-cover-{number:03}"})
                progress.go_on()
        return cases, covered

    def _fitted(self, wishes: Wishes, case: Case) -> Case | None:
        operation, given = self._runner.operation(case), self._runner.portable(case).args
        roles = self._runner.operations.tile_operands(operation)
        operands = {
            each.name: given[each.variable] for each in operation.parameters if each.variable in roles
        }
        return wishes.fitted(case, operands, self._source.tiles.bits)

    def _lacks_result(self, case: CaseData) -> bool:
        return "placeholder" in case and not self._wishes.takes_placeholders

    def _recorded(self, case: Case) -> CaseData:
        """With what it did. Placeholder arithmetic is marked, and its result left out unless asked for."""
        case, found = self._named(case), set[str]()
        result = self._runner.result(case, self._runner.run(case, noting_placeholders(found)))
        data = to_json(case) | ({"placeholder": sorted(found)} if found else {})
        return data | {"expect": {"outcome": result["outcome"]} if self._lacks_result(data) else result}

    def _named(self, case: Case) -> Case:
        """Its operands have the names of an encoding's fields, of a model's operands, or of a record's."""
        runner = self._runner
        if case.form == WORD:
            form = form_of(runner.operations, Word(*word_of(case)), case.op)
            assert form
            fields = form.decode(word_of(case)[0])
            args = [Bits(each.width, fields[each.name]) for each in form.fields]
            return replace(runner.case_of(form, args, case.globals), tiles=case.tiles, choices=case.choices)
        if (operation := runner.operation(case)).area is not Area.TILE:
            return case
        case, names = runner.portable(case), {each.variable: each.name for each in operation.parameters}
        is_modelled = case.op in OPS and {*names.values()} != names.keys()
        return replace(case, args={names[name]: d for name, d in case.args.items()}) if is_modelled else case

    def _resolved(self, op: str) -> str:
        try:
            theirs = self._runner.operations.callable if self._spec else ()
            op = resolve(op, dict.fromkeys([*OPS, *theirs]), "op")
        except InputError as error:
            raise error if self._spec else InputError(f"{error} (any other op needs a spec)") from None
        if op in OPS:
            has_tiles = Operand.TILE in OPS[op].values()
        else:
            has_tiles = bool(self._runner.operations.tile_operands(self._runner.operations.callable[op][0]))
        if not has_tiles:
            self._wishes.refuse_types(op)
        return op

    def point(self, data: CaseData) -> Point:
        """For one of those cases. Raises Inexpressible if there can be none."""
        case = parse_case(data, data["id"], self._runner.operations.callable if self._spec else ())
        if self._lacks_result(data):
            test = [
                *calling(self._runner, case),
                f"assert {OUTCOME} == {Outcome[data['expect']['outcome']]:d};",
            ]
            summary = (
                f"{case.op} ends as the case {case.id} records. Its result is left out, being a placeholder"
            )
            return point_of(self._runner, case, test, summary, AS_RECORDED)
        return (
            recorded_point(self._runner, case, self._runner.run(case))
            if self._spec
            else outline.recorded_point(case)
        )

    def _drawn(
        self, op: str, outcome: Outcome, seed: int, large: bool, wishes: Wishes
    ) -> Iterator[CaseData | None]:
        """An instruction's encodings take turns."""
        if op not in self._runner.operations.callable:
            raise InputError(f"the spec has no {op}")
        forms = self._runner.operations.callable[op]
        streams = [self._source.draw(form, seed, outcome, large) for form in forms]
        while streams:
            if drawn := next(stream := streams.pop(0), None):
                streams.append(stream)
                data = None
                with suppress(InputError):  # a rounder capacity may be more than the spec allocates
                    data = self._recorded(case) if (case := self._fitted(wishes, drawn[0])) else None
                yield data if data and data["expect"]["outcome"] == outcome.name else None

    def _solved(
        self, op: str, outcome: Outcome, count: int, rng: Random, wishes: Wishes
    ) -> Iterator[CaseData]:
        """For an op with models the solver finds the shapes, and so it finds rare outcomes too."""
        models = systems.models_of(systems.PTO, self._spec)
        if not models.symbolic.has(op):
            raise InputError(f"the spec has no {op}")

        def recorded(case: Case) -> CaseData | None:
            tiles = {name: case.args[name] for name, kind in OPS[op].items() if kind is Operand.TILE}
            if not (fitted := wishes.fitted(case, tiles, modelled_width)):
                return None
            t = OPERANDS.replay(op, models, data := to_json(fitted))
            return t.recorded(data) if isinstance(t, Transition) and t.outcome == outcome else None

        for shape in cycle(list(islice(filter(recorded, self._shapes(op, outcome, models, wishes)), count))):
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

    def _shapes(self, op: str, outcome: Outcome, models: Models, wishes: Wishes) -> Iterator[Case]:
        for split in OPERANDS.splits(op, models):
            t = OPERANDS.scenario(op, models, split, self._solver)
            tiles = {name: t.tile(name) for name, kind in OPS[op].items() if kind is Operand.TILE}
            types = [DataType[each] for each in wishes.dtypes if each in DataType.__members__]
            typed = (ops.among(tile.data_type, types) for name, tile in tiles.items() if holds_data(name))
            sized = (ops.among(tile.capacity_bytes, _CAPACITIES) for tile in tiles.values())
            wanted = ops.and_(
                ops.eq(t.outcome, outcome),
                not wishes.dtypes or ops.or_(*typed),
                wishes.raw or ops.and_(*sized),
            )
            if t.prover and t.prover.refute(wanted, most_effort=1).status is Status.UNSAT:
                continue
            for data in islice(
                t.cases(t.formula(wanted), self._solver, smallest=False), effort.SHAPES_OF_A_SPLIT
            ):
                yield parse_case(data, op)
