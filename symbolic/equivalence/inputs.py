"""Constant arguments and globals for a call: read off a solver's model, drawn at random, and shrunk.

Nothing here is trusted. Inputs count only once they have been replayed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random

from concrete.errors import InputError
from symbolic.asl import types
from symbolic.asl.paths import Data, Variables, shrunk
from symbolic.asl.typed_values import number_of, random_bits, random_value
from symbolic.effort import MOST_BISECTIONS, RANDOM_CELLS
from symbolic.equivalence.replay import Budget, Inputs
from symbolic.kernel.runs.abstract_run import AlignedState, Call
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.handles import cell_function, without_arrays
from symbolic.kernel.runs.layouts import Cells, NumberedSlot, Scalar, ValueLayout, Wide, named
from symbolic.kernel.runs.reals import constant_of
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import bits, values
from symbolic.terms.dag import Bool, Term, Unsupported, Value, subterms, variable
from symbolic.terms.loop_terms import uninterpreted


class InputSpace:
    """What a call may be given: the values of its arguments and globals that both revisions have."""

    def __init__(self, state: AlignedState, call: Call, plain: Callable[[str], Value] | None = None) -> None:
        """`plain` gives the value that a global keeps unless it must change; by default its first."""
        revisions = state.revisions
        arguments, result = revisions.signature(call.function, call.widths)
        self._constants = {f"argument {n}": constant for n, constant in enumerate(call.constants)}
        self._globals = sorted(revisions.graph.uses(call.name) & revisions.graph.variables)
        for layout in filter(None, (*arguments, result, *map(state.layout, self._globals))):
            if layout.sealed:  # no constant is a value of both revisions
                raise Unsupported(layout.sealed)
        self._layouts = {
            name: layout
            for (name, constant), layout in zip(self._constants.items(), arguments, strict=True)
            if constant is None
        }
        self._plain = {name: _plainest(layout) for name, layout in self._layouts.items()}
        for name in self._globals:
            self._layouts[f"global {name}"] = state.layout(name)
            self._plain[f"global {name}"] = (plain or revisions.initial)(name)

    def _inputs(self, given: Mapping[str, Value], choices: Sequence[Value] = ()) -> Inputs:
        keys = {name: f"global {name}" for name in self._globals}
        return Inputs(
            [given.get(name, constant) for name, constant in self._constants.items()],
            {name: given[key] for name, key in keys.items() if given[key] is not self._plain[key]},
            choices,
        )

    def _are_shared(self, given: Mapping[str, Value]) -> bool:
        return all(not each.narrowed or each.shared(given[name]) for name, each in self._layouts.items())

    def satisfying(
        self, formula: Bool, solver: Solver, choices: Sequence[tuple[Bool, Value]] = ()
    ) -> Inputs | None:
        """Inputs that satisfy the formula, by the solver's model.

        `choices` are the values that `ARBITRARY` gave, each with the condition for getting to it.
        """
        asked, read = query(formula), dict[Term, None]()
        for term in subterms([asked]):  # arguments come first, so a chain of reads is found from its variable
            is_read = term.op == "call" and term.args[0].name.startswith(("cell", "element"))
            if is_read and type(term.args[1]) is Term and (term.args[1].op == "var" or term.args[1] in read):
                read[term] = None
        cells = [term for term in read if term.args[0] is cell_function(term.width)]
        chosen = [without_arrays(part) for choice in choices for part in choice]
        answer = solver.check(asked, [*read, *(term.args[2] for term in cells), *chosen])
        if answer.status is not Status.SAT:
            return None
        model = _Model(answer.values, cells)
        given = {name: model.named(each, name, self._plain[name]) for name, each in self._layouts.items()}
        chosen = [answer.values[part] if type(part) is Term else part for part in chosen]
        made = [value for reached, value in zip(chosen[::2], chosen[1::2], strict=True) if reached]
        return self._inputs(given, made) if self._are_shared(given) else None

    def at_random(self, count: int, budget: Budget) -> Iterator[Inputs]:
        """Random inputs, the same on every run.

        A global often keeps its first value, which tends to be valid.
        """
        rng = Random(0)
        for number in range(count):
            given = {
                name: self._plain[name]
                if name not in self._constants and rng.randrange(3) > number % 3
                else _random(rng, layout.type)
                for name, layout in self._layouts.items()
            }
            budget.left -= len(given)
            if budget.left > 0 and self._are_shared(given):
                yield self._inputs(given)
            elif budget.left <= 0:
                return

    def simplified(self, inputs: Inputs, still: Callable[[Inputs], bool], budget: Budget) -> Inputs:
        """Shrinks the inputs while `still` holds: values go back to their defaults, or get smaller."""
        given = self._plain | dict(zip(self._constants, inputs.arguments, strict=True))
        given |= {f"global {name}": value for name, value in inputs.globals.items()}
        given = {name: given[name] for name in self._layouts}

        def holds_of(candidate: Mapping[str, Value]) -> bool:
            return self._are_shared(candidate) and still(self._inputs(candidate, inputs.choices))

        def holds(candidate: Data) -> bool:
            budget.left -= len(candidate)
            try:
                return budget.left > 0 and holds_of(variables.with_data(self._plain, candidate))
            except InputError:  # a number outside its range
                return False

        for name, plain in self._plain.items():
            if given[name] is not plain and holds_of(given | {name: plain}):
                given[name] = plain
        variables = Variables(others={name: layout.type for name, layout in self._layouts.items()})
        data = shrunk(variables.changes(self._plain, given), holds)
        for path in data:
            data = _bisected(data, path, holds)
        return self._inputs(variables.with_data(self._plain, data), inputs.choices)


def _bisected(data: Data, path: str, holds: Callable[[Data], bool]) -> Data:
    """Moves one number towards zero by bisection, for as long as `holds` does."""
    near, far, spelt = 0, number_of(data[path]), hex if isinstance(data[path], str) else int
    for _ in range(MOST_BISECTIONS if type(far) is int else 0):
        if (middle := (near + far) // 2) in (near, far):
            break
        if holds(candidate := data | {path: spelt(middle)}):
            data, far = candidate, middle
        else:
            near = middle
    return data


def _random(rng: Random, of: types.Type) -> Value:
    """A random value. Only the start of a large one is drawn, so that it is quick to shrink and to show."""
    match of:
        case types.RecordOf():
            return {field: _random(rng, member) for field, member in of.fields.items()}
        case types.ArrayOf(int(length)):
            array = types.base_value(of)
            for index in range(min(length, RANDOM_CELLS)):
                array = array.put(index, _random(rng, of.element))
            return array
        case types.BitVector(int(width)) if width > bits.WIDEST:
            return bits.const(width, rng.choice([-1, random_bits(rng, 64)]))
    return random_value(rng, of)


def _plainest(layout: ValueLayout) -> Value:
    """The type's base value, adjusted where the other revision does not have that value."""
    value = types.base_value(layout.type)
    for path, slot in layout.slots:
        if slot.shared(values.at(value, path)) is False and not isinstance(slot, Cells):
            value = values.replace(value, path, slot.lo)
    return value


class _Model:
    """Reads values off a solver's model. A part that the model leaves open keeps its value in `base`."""

    def __init__(self, model: Mapping[Term, Value], reads: Sequence[Term]) -> None:
        self._model = model
        self._reads: dict[Term, list[Term]] = defaultdict(list)
        for term in reads:
            self._reads[term.args[1]].append(term)

    def named(self, layout: ValueLayout, name: str, base: Value) -> Value:
        return self._value(
            layout, lambda part, slot: variable(name + part, slot.sort, slot.lo, slot.hi), base
        )

    def _value(self, layout: ValueLayout, term: Callable[[str, Scalar], Term], base: Value) -> Value:
        for path, slot in layout.slots:
            try:
                old = values.at(base, path)
            except KeyError:  # `base` is of the old revision, and the field is new
                continue
            if (new := self._leaf(slot, term(named(path), slot), old)) is not old:
                base = values.replace(base, path, new)
        return base

    def _leaf(self, slot: Scalar, term: Term, base: Value) -> Value:
        if not isinstance(slot, Cells | Wide):
            if term not in self._model:
                return base
            number = self._model[term]
            return constant_of(number, base) if isinstance(slot, NumberedSlot) else slot.value(number)
        for read in self._reads.get(term, ()):
            index = self._model[read.args[2]] if type(read.args[2]) is Term else read.args[2]
            if isinstance(slot, Wide):
                base = bits.insert(base, index, self._model[read])
            elif index < slot.length:
                base = base.put(index, self._cell(slot.element, read, base.get(index)))
        return base

    def _cell(self, element: ValueLayout | None, read: Term, base: Value) -> Value:
        if element is None:
            return self._model[read]
        return self._value(
            element, lambda part, s: uninterpreted("element" + part, s.sort, s.lo, s.hi)(read), base
        )
