"""Asks a solver for values on which the revisions part, near a case of a scalar instruction or a command.

Only what that case read is made free, so the query is small. The answer is a case like any other, and is
believed only once it has been replayed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from concrete.errors import InputError
from concrete.pto.case import Case
from symbolic.asl import types
from symbolic.asl.executor import Frame, Hook
from symbolic.asl.machine import Globals
from symbolic.asl.typed_values import free, from_model, well_typed
from symbolic.pto.spec.records import Field
from symbolic.running.choices import Choices
from symbolic.running.run import Run, SpecError
from symbolic.solving.answers import OutOfWork, Status
from symbolic.solving.grounding import Grounding
from symbolic.solving.solver import Solver
from symbolic.terms import arrays, bits, ops, values
from symbolic.terms.dag import Bool, Substitution, Term, Unsupported, Value
from tileproof.search.revision import Revision, TooLong, Trace
from tileproof.search.trials import Pair, owners, word_of
from tileproof.search.variations import with_word

_DECODER = re.compile(r"Decode(Scalar|Command)Form")
_FIELDS = "fields of the instruction"  # no global is called so
_WIDEST_SELECTOR = 5  # bits. A field that picks a register stays as it is, or every register would be read
_MOST_STEPS, _MOST_FREE, _MOST_FORKS = 2000, 60, 8


class _Steered(Trace):
    """Goes the way that the case goes, but for the first few conditions from an edited function on.

    Merging both arms of every condition would take far longer than any query.
    """

    def __init__(self, example: dict[Term, Value]) -> None:
        super().__init__(_MOST_STEPS, Choices())
        self._on_example, self._forks = Substitution(example), 0
        self.assumed: list[Bool] = []

    def decide(self, condition: Bool) -> Bool:
        if type(condition := super().decide(condition)) is not Term:
            return condition
        if self.entered and self._forks < _MOST_FORKS:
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


def solved(pair: Pair, case: Case, reads: Sequence[str], solver: Solver) -> Iterator[Case | None]:
    """One try with free data, and one with free immediates and flags too."""
    shared = reads[:_MOST_FREE]
    of = {path: pair.old.globals.place(path).type for path in shared}
    alike = [path for path in shared if of[path] == pair.new.globals.place(path).type]
    data = [
        path
        for path in alike
        if isinstance(each := of[path], types.BitVector) and (each.width or 0) <= bits.WIDEST
    ]
    flags = [path for path in alike if isinstance(of[path], types.Boolean | types.Integer)]
    forms = [each for each in owners(pair.old, *word_of(case)) if each.name == case.op]
    immediates = [field for form in forms[:1] for field in form.fields if field.width > _WIDEST_SELECTOR]
    for paths, fields in ((data, []), (data + flags, immediates)):
        try:
            yield _solved(pair, case, paths, fields, solver)
        except (InputError, Unsupported, SpecError, TooLong, OutOfWork):
            yield None


def _solved(pair: Pair, case: Case, paths: list[str], fields: list[Field], solver: Solver) -> Case | None:
    of = {path: pair.old.globals.place(path).type for path in paths}
    bounded = [path for path in paths if of[path] != types.INTEGER]
    unknowns = {path: free(path, of[path]) for path in bounded}
    (word, length), given = word_of(case), pair.old.arguments(pair.old.operation(case), case)[0]
    spare = free(_FIELDS, types.BitVector(given.width))
    mask = 0
    for piece in (piece for field in fields for piece in field.pieces):
        at = piece.instruction_lsb
        given = bits.insert(given, at, bits.extract(spare, at, piece.width))
        mask |= (1 << piece.width) - 1 << at
    state, place = pair.old.load(case), pair.old.globals.place
    example = {term: values.at(state, place(path).keys) for path, term in unknowns.items()}
    example[spare] = bits.const(given.width, word)
    old, new = (_run(side, case, given, unknowns, _Steered(example)) for side in pair.sides)
    typed = (well_typed(unknowns[path], of[path]) for path in bounded)
    formula = ops.and_(_differ(pair, old, new), old.assumed, new.assumed, *typed)
    wanted = [term for term in (spare, *unknowns.values()) if type(term) is Term]
    answer = solver.check(Grounding(formula, exact=True).formula, wanted)
    if answer.status is not Status.SAT:
        return None
    model = from_model({term: answer.values[term] for term in wanted if term in answer.values})
    word = word & ~mask | int(model.pop(_FIELDS, "0"), 16) & mask
    return with_word(replace(case, globals=case.globals | model), word, length)


def _run(side: Revision, case: Case, word: Value, unknowns: dict[str, Value], run: _Steered) -> _Ending:
    operation, state = side.operation(case), side.load(case)
    constant = side.arguments(operation, case)
    for path, unknown in unknowns.items():
        state = values.replace(state, side.globals.place(path).keys, unknown)

    def decoded(frame: Frame, *_: object) -> Value:
        """The form stays that of the case. Should the model's word have another, its replay decides."""
        return side.executor.call(Run(), {}, frame.signature.name, constant)[0]

    hooks: dict[str, Hook] = dict.fromkeys(
        filter(_DECODER.fullmatch, side.executor.spec.declarations), decoded
    )
    value, after = side.executor.call(
        run, state, operation.entry, [word, constant[1]], hooks=hooks | side.hooks
    )
    return _Ending(run.failed, value, after, ops.and_(*run.assumed))


def _differ(pair: Pair, old: _Ending, new: _Ending) -> Bool:
    names = [
        name
        for name in sorted({*old.state, *new.state})
        if pair.old.globals.type_of(name) == pair.new.globals.type_of(name)
        and (old.state[name] is not pair.old.reset[name] or new.state[name] is not pair.new.reset[name])
    ]
    compared = [(old.value, new.value), *((old.state[name], new.state[name]) for name in names)]
    unequal = ops.or_(*(_unequal(*parts) for a, b in compared for parts in values.differences(a, b).values()))
    return ops.or_(ops.not_(ops.eq(old.failed, new.failed)), ops.and_(ops.not_(old.failed), unequal))


def _unequal(a: Value, b: Value) -> Bool:
    """A solver is given no arrays, so two are compared at a cell of its choosing."""
    if values.is_long(a):
        last = values.length(a) - 1
        cell = free(f"a cell up to {last}", types.Integer(((0, last),)))
        a, b = arrays.select(a, cell), arrays.select(b, cell)
    return ops.not_(ops.eq(a, b))
