"""The inputs of any tile op: for all shapes, or for the shapes of some cases. Both replay on the ASL."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from concrete.pto import profile
from concrete.pto.ambient import Ambient
from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from symbolic import effort
from symbolic.asl import types
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import free, to_datum, well_typed
from symbolic.claims.claim import Claim
from symbolic.claims.free_inputs import Picks
from symbolic.claims.scenario import CaseData, Models, Scenario
from symbolic.pto import pre_states
from symbolic.pto.any_op import AnyOp
from symbolic.pto.interface import Record
from symbolic.pto.legal_kinds import legal_splits
from symbolic.pto.spec.binding import Binding
from symbolic.pto.spec.conformance import check_conformance
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.operations import HANDLER
from symbolic.pto.splits import Split, renumbered
from symbolic.running.choices import Choices, Recorded, is_choice
from symbolic.running.run import Site
from symbolic.solving.answers import Status
from symbolic.solving.grounding import Grounding
from symbolic.solving.prover import Summarising, Unrolling
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops
from symbolic.terms.dag import Bits, Bool, Term, Value, subterms
from tileproof.cases.runner import SpecRunner
from tileproof.proving.operands import ASSUMED, ASSUMED_OF_MEMORY, OfCases, parsed, replay_or_impossible
from tileproof.search import answers
from tileproof.search.shapes import Shapes

_NO_KINDS = Split((), ())


class OnSpec(OperationBinding):
    """The model, with what builds and draws its cases."""

    def __init__(self, runner: SpecRunner) -> None:
        super().__init__(runner.operations, runner.executor)
        self.runner, self.shapes = runner, Shapes(runner, self)

    def inputs(self, case: Case) -> tuple[Value, Record]:
        given = self.runner.arguments(self.operation(case.op), case)
        state = self.adopted(self.runner.load(case))
        return state, Record(zip(self.formals(case.op), given, strict=True))


def fresh_models(spec: Spec) -> Models:
    model = OnSpec(SpecRunner(spec))
    return Models(model, model)


models = cache(fresh_models)


class _Replay(AnyOp):
    model: OnSpec
    case: Case

    def explained(self) -> dict[str, Any]:
        return {"check": self.error.reason} if self.error else {}

    def recorded(self, case: CaseData) -> CaseData:
        runner = self.model.runner
        result = runner.result(self.case, runner.run(self.case))
        return case | {"expect": result if self.case.size <= 1024 else {"outcome": result["outcome"]}}

    def locate(self, claim: Claim) -> Site | None:
        if self.error:
            return self.error.site
        operation = self.model.operation(self.op)
        handler = getattr(operation.record, "semantic_handler", operation.name)
        return self.model.executor.signatures(handler)[0].site


class _OfAnyOp(OfCases):
    def applies(self, op: str, models: Models) -> bool:
        return bool(models.symbolic.has(op))

    def replay(self, op: str, models: Models, case: CaseData) -> Scenario:
        def replay(case: Case) -> AnyOp:
            t = _Replay(op, models.concrete, Picks(case.inputs), None)
            return t.start(*t.model.inputs(case), Recorded(case.choices))

        return replay_or_impossible(parsed(case), replay)


def _fresh(shared: AnyOp) -> AnyOp:
    t = copy.copy(shared)
    assert t.prover
    t.prover, t.pick = t.prover.fork(), Picks()
    t.assumptions = [*ASSUMED, *(ASSUMED_OF_MEMORY if t.model.records([t.op]) else [])]
    return t


class _AnyShape(AnyOp):
    model: OnSpec

    def cases(self, formula: Bool, solver: Solver, smallest: bool) -> Iterator[CaseData]:
        yield from () if smallest else map(to_json, self.model.shapes.small(self.op, False))
        for case in answers.find(self, formula, solver, smallest):
            inputs = {name: value for name, value in case.inputs.items() if not name.endswith(" tile")}
            yield to_json(self.model.runner.portable(replace(case, form=HANDLER, inputs=inputs)))


def may_post_process(model: Binding, op: str) -> bool:
    """An op with an address touches those attributes too, but only as its trap saves them."""
    return profile.POST_PROCESSING in model.touched([op]) and not any(
        "address" in each for each in model.formals(op)
    )


@shared_fact
def _of_any_shape(model: OnSpec, op: str, split: Split, solver: Solver) -> AnyOp:
    prover = Summarising(solver)
    state = pre_states.pre_state(prover, model, split, (op,))
    args = pre_states.typed_arguments(prover, model.formals(op), split)
    if may_post_process(model, op):
        state[profile.POST_PROCESSING] = model.reset()[profile.POST_PROCESSING]
        prover.bound(True, "the bundle asks for no post-processing of a matrix")
    return _AnyShape(op, model, Picks(), prover, split).start(state, args, Choices())


class AllShapes(_OfAnyOp):
    tentative = True

    def __init__(self, solver: Solver) -> None:
        self._solver = solver

    def splits(self, op: str, models: Models) -> Sequence[Split]:
        found = legal_splits(models.symbolic, op, self._solver)
        if may_post_process(models.symbolic, op):  # the code that is left out is what names tiles by number
            return found
        return list(renumbered(found, partial(models.symbolic.numberings, (op,))))

    def scenario(self, op: str, models: Models, split: Split, solver: Solver) -> AnyOp:
        return _fresh(_of_any_shape(models.symbolic, op, split, solver))


class _OneShape(AnyOp):
    model: OnSpec
    case: Case

    def gathered(self, claims: Iterable[Claim]) -> Iterable[Claim]:
        """One query for a sentence, not one for each element."""
        by_sentence: dict[str, list[Claim]] = {}
        for claim in claims:
            by_sentence.setdefault(claim.says, []).append(claim)
        for says, each in by_sentence.items():
            holds = ops.and_(*(ops.implies(claim.given, ops.and_(*claim.parts)) for claim in each))
            yield Claim(says, holds, ops.or_(*(claim.given for claim in each)))

    def cases(self, formula: Bool, solver: Solver, smallest: bool) -> Iterator[CaseData]:
        yield to_json(self.case)
        for exact in (False, True):
            query = Grounding(formula, self.pick.points, exact=exact).formula
            terms = list(subterms([query]))
            asked = [term for term in terms if term.op == "select" or is_choice(term)]
            wanted = [part for term in asked for part in (term, *term.args[1:])]
            wanted += [value for _, _, value in self._elements()] + list(subterms(self._words()))
            answer = (solver.limited(effort.EXACT_WORK) if exact else solver).check(query, wanted)
            if answer.status is Status.SAT:
                yield to_json(self._case(asked, answer.values))

    def _words(self) -> list[Value]:
        return [value for value in self.args.values() if type(value) is Term]

    def _elements(self) -> Iterator[tuple[int, tuple[int, int], Value]]:
        for number, tile in self.case.tiles.items():
            for row, column, _ in tile.writes():
                yield number, (row, column), self.before.tile(number).element(row, column)[0]

    def _case(self, asked: Sequence[Term], answer: dict[Term, Value]) -> Case:
        def number(term: Value) -> int:
            value = answer[term] if type(term) is Term else term
            return int(value.value if type(value) is Bits else value)

        def cells(array: Value) -> dict[int, int]:
            return {number(e.args[1]): number(e) for e in asked if e.args[0] is array and number(e)}

        written: dict[int, dict[tuple[int, int], int | None]] = {n: {} for n in self.case.tiles}
        for tile_number, at, value in self._elements():
            written[tile_number][at] = number(value)
        tiles = {}
        for n, tile in self.case.tiles.items():
            rows, columns = map(range, tile.valid)
            grid = tuple(tuple(written[n].pop((row, column), None) for column in columns) for row in rows)
            stale = cells(self.before.tiles.get(n).payload)
            tiles[n] = replace(tile, values=grid, fill=None, elements=written[n], stale=stale)
        formals = self.model.formals(self.op)
        others = {
            path: d for path, d in self.case.globals.items() if not path.startswith(f"{profile.MEMORY}[")
        }
        args = {name: to_datum(answer[v], formals[name]) for name, v in self.args.items() if type(v) is Term}
        chosen = (tuple(map(number, e.args[1:])) for e in asked if is_choice(e) and answer[e] is True)
        return replace(
            self.case,
            args=self.case.args | args,
            tiles=tiles,
            globals=others | Ambient(cells(self.before.memory)).by_path(),
            choices=frozenset(chosen),
            inputs=self.pick.inputs(answer),
        )


@shared_fact
def _of_one_shape(model: OnSpec, op: str, least: bool, which: int, solver: Solver) -> AnyOp:
    t = _OneShape(op, model, Picks(), prover := Unrolling(solver), _NO_KINDS)
    t.case = model.shapes.small(op, least)[which]
    state, args = model.inputs(t.case)
    state[profile.MEMORY] = pre_states.AMBIENT.memory
    for place, number in enumerate(t.case.tiles):
        payload = pre_states.free_contents(model, f"tile{place}").payload
        state = model.with_fields(state, number, {"payload": payload})
    for name, of in model.formals(op).items():
        if not isinstance(of, types.Integer | types.RecordOf):
            args[name] = free(name, of, "")
            prover.assume(well_typed(args[name], of))
    return t.start(state, args, Choices())


class SomeShapes(_OfAnyOp):
    def __init__(self, least: bool = False) -> None:
        """The `least` shapes have about two elements."""
        self._least, self.tentative = least, not least

    def splits(self, op: str, models: Models) -> Sequence[int]:
        check_conformance(models.symbolic.executor)
        return range(len(models.symbolic.shapes.small(op, self._least)))

    def scenario(self, op: str, models: Models, split: int, solver: Solver) -> AnyOp:
        t = _fresh(_of_one_shape(models.symbolic, op, self._least, split, solver))
        assert t.prover
        tiles = [
            tile for case in models.symbolic.shapes.small(op, self._least) for tile in case.tiles.values()
        ]
        rows, columns = (max((tile.valid[axis] for tile in tiles), default=0) for axis in (0, 1))
        t.prover.bound(
            True,
            "any contents, memory, words and flags, but only the descriptors, definedness, integer and"
            f" record operands and other globals of {len(self.splits(op, models))} generated cases, with"
            f" {len({tile.dtype for tile in tiles})} data types and up to {rows} valid rows and {columns}"
            " columns",
        )
        return t
