"""The solver as a move: values on which two revisions part, along the path of a case that reaches an edit.

It knows nothing of the op. Only what that case read is made free, so the query is small. The answer is a case
like any other, and is believed only once it has been replayed.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case, TileCase
from symbolic import effort
from symbolic.asl import types
from symbolic.asl.machine import Globals
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.transitions import parameter_types
from symbolic.asl.typed_values import Datum, free, well_typed
from symbolic.asl.types import Type
from symbolic.claims.free_inputs import Picks
from symbolic.pto.spec.operations import WORD
from symbolic.pto.state_comparison import differences
from symbolic.running.choices import Choices
from symbolic.running.run import Run, SpecError
from symbolic.solving.answers import OutOfWork, Status
from symbolic.solving.grounding import Grounding
from symbolic.solving.solver import Solver
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bits, Bool, Substitution, Term, Unsupported, Value
from tileproof.search.engine import Lead
from tileproof.search.tracing import TooLong, Trace, TracedRunner
from tileproof.search.trials import TracedPair

_WIDEST_SELECTOR = 5  # bits. A field that picks a register stays as it is, or every register would be read


class _Steered(Trace):
    """Goes the way that the case goes, but for the first few conditions from an edited function on.

    Merging both arms of every condition would take far longer than any query.
    """

    def __init__(self, example: dict[Term, Value], most_steps: int) -> None:
        super().__init__(most_steps, Choices())
        self._on_example, self._forks = Substitution(example), 0
        self.assumed: list[Bool] = []

    def decide(self, condition: Bool) -> Bool:
        if type(condition := super().decide(condition)) is not Term:
            return condition
        if self.entered and self._forks < effort.FORKS:
            self._forks += 1
            return condition
        if type(truth := self._on_example(condition)) is Term:
            raise Unsupported("a condition that depends on a choice")
        self.assumed.append(ops.implies(self.path, ops.eq(condition, truth)))
        return bool(truth)


class _Ending(NamedTuple):
    failed: Bool
    value: Value
    state: Globals
    assumed: Bool


def solved(pair: TracedPair, lead: Lead, reads: Sequence[str], solver: Solver) -> Iterator[Case | None]:
    """One try with free data, and one with free immediates, counts and flags too."""
    for kinds in (types.BitVector, types.BitVector | types.Boolean | types.Integer):
        try:
            yield _Question(pair, lead, reads, kinds).answer(solver)
        except (InputError, Unsupported, SpecError, TooLong, OutOfWork):
            yield None


class _Question:
    """A case in which the globals and the arguments of some kinds of type are free, and the elements too."""

    def __init__(self, pair: TracedPair, lead: Lead, reads: Sequence[str], kinds: Any) -> None:
        self._pair, self._case, self._steps = (
            pair,
            lead.case,
            effort.STEPS_ON_TERMS + lead.steps * bool(lead.case.tiles),
        )
        self._example: dict[Term, Value] = {}
        self._types: dict[Term, Type] = {}
        case, old = lead.case, pair.old
        operation, state = old.operation(case), old.load(case)

        def is_free(of: Type) -> bool:
            return isinstance(of, kinds) and of != types.INTEGER and getattr(of, "width", 0) <= bits.WIDEST

        places = {path: old.globals.place(path) for path in reads[: effort.FREE_VALUES]}
        self._globals = {
            path: self._variable(place.type, values.at(state, place.keys))
            for path, place in places.items()
            if is_free(place.type) and place.type == pair.new.globals.place(path).type
        }
        written = [
            (n, r, c, value)
            for n, tile in case.tiles.items()
            if not tile.predicate
            for r, c, value in tile.writes()
        ]
        self._elements = {
            (n, r, c): self._variable(
                types.BitVector(width := old.tiles.bits(case.tiles[n])), bits.const(width, value)
            )
            for n, r, c, value in written[: effort.FREE_VALUES]
        }
        formals, tiles = parameter_types(old.executor, operation), old.operations.tile_operands(operation)
        given = dict(zip(formals, old.arguments(operation, case), strict=True))
        chosen = [
            name for name, of in formals.items() if is_free(of) and name not in tiles and case.form != WORD
        ]
        self._args = {name: self._variable(formals[name], given[name]) for name in chosen}
        if encoding := case.form == WORD and kinds is not types.BitVector and old.encoding(case):
            name, word = next(iter(given.items()))
            for piece in (
                piece for each in encoding.fields if each.width > _WIDEST_SELECTOR for piece in each.pieces
            ):
                now = bits.extract(given[name], piece.instruction_lsb, piece.width)
                word = bits.insert(
                    word, piece.instruction_lsb, self._variable(types.BitVector(piece.width), now)
                )
            self._args[name] = word

    def _variable(self, of: Type, now: Value) -> Value:
        term = free(f"{len(self._types)} of {of}", of, "near ")
        if type(term) is Term:
            self._example[term], self._types[term] = now, of
        return term

    def answer(self, solver: Solver) -> Case | None:
        old, new = map(self._run, self._pair.sides)
        typed = starmap(well_typed, self._types.items())
        formula = ops.and_(self._differ(old, new), old.assumed, new.assumed, *typed)
        answer = solver.check(Grounding(formula, exact=True).formula, list(self._types))
        if answer.status is not Status.SAT:
            return None
        value = Substitution({term: answer.values.get(term, now) for term, now in self._example.items()})

        def datum(term: Value) -> Datum:
            return hex(found.value) if type(found := value(term)) is Bits else found

        case = self._case.having({path: datum(term) for path, term in self._globals.items()})
        for number in dict.fromkeys(n for n, _, _ in self._elements):
            given = {(r, c): each for r, c, each in case.tiles[number].writes()}
            given |= {(r, c): value(term).value for (n, r, c), term in self._elements.items() if n == number}
            case = case.with_tiles({number: _holding(case.tiles[number], given)})
        return case.with_args({name: datum(term) for name, term in self._args.items()})

    def _run(self, side: TracedRunner) -> _Ending:
        operation, state = side.operation(self._case), side.load(self._case)
        constants, run = side.arguments(operation, self._case), _Steered(self._example, self._steps)
        for path, term in self._globals.items():
            state = values.replace(state, side.globals.place(path).keys, term)
        for at, term in self._elements.items():
            state = side.executor.call(
                Run(), state, profile.WRITERS[False], [*at, bits.zero_extend(term, 64)]
            )[1]

        def decoded(frame: Frame, *_: object) -> Value:
            """The form stays that of the case. Should the answer's word have another, its replay decides."""
            return side.executor.call(Run(), {}, frame.signature.name, constants)[0]

        decoders = filter(re.compile(profile.DECODER).fullmatch, side.executor.spec.declarations)
        hooks: dict[str, Hook] = {
            name: decoded for name in decoders if self._case.form == WORD and name.endswith("Form")
        }
        args = [
            self._args.get(each.variable, now)
            for each, now in zip(operation.parameters, constants, strict=True)
        ]
        value, after = side.executor.call(run, state, operation.entry, args, hooks=hooks | side.hooks)
        return _Ending(run.failed, value, after, ops.and_(*run.assumed))

    def _differ(self, old: _Ending, new: _Ending) -> Bool:
        pair = self._pair
        names = [
            name
            for name in sorted({*old.state, *new.state})
            if pair.old.globals.type_of(name) == pair.new.globals.type_of(name)
            and (old.state[name] is not pair.old.reset[name] or new.state[name] is not pair.new.reset[name])
        ]
        ends = ((each.value, *(each.state[name] for name in names)) for each in (old, new))
        unequal = ops.or_(*differences(next(ends), next(ends), Picks()).values())
        return ops.or_(ops.not_(ops.eq(old.failed, new.failed)), ops.and_(ops.not_(old.failed), unequal))


def _holding(tile: TileCase, elements: dict[tuple[int, int], int]) -> TileCase:
    inside = tile.holding(lambda row, column: elements.pop((row, column), None))
    return replace(inside, elements={**elements})  # those in its padding
