"""The exact value of a term, with every search, tally and fold run as the loop that it stands for."""

from collections.abc import Callable, Iterator, Mapping

from symbolic.terms import bits, loop_terms
from symbolic.terms.arrays import Write
from symbolic.terms.dag import BUILD, Substitution, Term, Value


class Evaluation:
    """Array variables are given as terms, such as `arrays.filled`. `choose` answers for free functions."""

    def __init__(self, variables: Mapping[Term, Value], choose: Callable[..., Value] | None = None) -> None:
        self._assign = Substitution(variables)
        self._choose = choose
        self._done: dict[Term, Value] = {}
        self._cells: dict[Term, dict[int, list[tuple[Write, Substitution]]]] = {}

    def __call__(self, value: Value) -> Value:
        return self._value(self._assign(value))

    def _value(self, term: Value) -> Value:
        if type(term) is not Term:
            return term
        if term not in self._done:
            self._done[term] = self._compute(term)
        return self._done[term]

    def _compute(self, term: Term) -> Value:
        first = term.args[0]
        match term.op:
            case "var":
                raise KeyError(f"{first} has no value")
            case "ite":
                return self._value(term.args[1 if self._value(first) else 2])
            case "and":
                return all(map(self._value, term.args))
            case "select":
                return self._cell(first, self._value(term.args[1]))
            case "search":
                points = self._points(first, backwards=term.args[2])
                return next((p for p in points if self._value(loop_terms.at(first, p)(term.args[1]))), None)
            case "found":
                return self._value(first) is not None
            case "witness":
                point = self._value(first)
                return term.lo if point is None else point[term.args[1]]
            case "tally":
                return [p for p in self._points(first) if self._value(loop_terms.at(first, p)(term.args[1]))]
            case "total":
                return len(self._value(first))
            case "rank":
                point = tuple(map(self._value, term.args[1:]))
                return sum(counted < point for counted in self._value(first))
            case "folded":
                space, carried, initial, step, _ = first.args
                value, end = self._value(initial), self._value(term.args[1])
                for point in (point for point in self._points(space) if point[0] < end):
                    value = self._value(Substitution({carried: value})(loop_terms.at(space, point)(step)))
                return value
            case "call" if first.definition is None and self._choose:
                return self._choose(first, *map(self._value, term.args[1:]))
        built = BUILD[term.op](*map(self._value, term.args))
        if built is term:
            raise KeyError(f"{term!r} has no value")
        return self._value(built)

    def _points(
        self, space: Term, backwards: bool = False, outer: tuple[int, ...] = ()
    ) -> Iterator[tuple[int, ...]]:
        dimensions = loop_terms.dimensions(space)
        if len(outer) == len(dimensions):
            yield outer
            return
        there = Substitution(dict(zip(loop_terms.indices(space), outer, strict=False)))
        first, last = (self._value(there(end)) for end in dimensions[len(outer)][1:])
        for index in range(last, first - 1, -1) if backwards else range(first, last + 1):
            yield from self._points(space, backwards, (*outer, index))

    def _cell(self, array: Term, cell: int) -> Value:
        match array.op:
            case "filled":
                return self._value(array.args[0])
            case "ite":
                return self._cell(array.args[1 if self._value(array.args[0]) else 2], cell)
            case "var":
                raise KeyError(f"{array.args[0]} has no value")
        value = self._cell(array.args[0 if array.op == "store" else 1], cell)
        for write, there in self._writes(array).get(cell, []):
            value = bits.insert(value, self._value(there(write.offset)), self._value(there(write.value)))
        return value

    def _writes(self, array: Term) -> dict[int, list[tuple[Write, Substitution]]]:
        if array not in self._cells:
            cells = self._cells[array] = {}
            if array.op == "store":
                writes, iterations = [Write(*array.args[1:])], [Substitution({})]
            else:
                writes = [Write(*write.args) for write in array.args[2:]]
                iterations = [loop_terms.at(array.args[0], point) for point in self._points(array.args[0])]
            for there in iterations:
                for write in writes:
                    if self._value(there(write.guard)):
                        cells.setdefault(self._value(there(write.cell)), []).append((write, there))
        return self._cells[array]
