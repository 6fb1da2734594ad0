"""The names that a condition on one instruction may use, and the condition as an ASL function."""

from collections.abc import Iterator

from symbolic.asl.operation import header
from symbolic.asl.tokens import WORD, code_only
from symbolic.pto.machine.encodings import value_of
from symbolic.pto.spec.operations import DISPATCHERS, Operations
from symbolic.pto.spec.records import Area, Field


class Scope:
    """A tile op has the operands of its record. Any other has its word, its length and its fields."""

    def __init__(self, operations: Operations, op: str) -> None:
        forms, dispatched = operations.by_name[op], operations.indirect(op)
        self.is_tile_op = forms[0].area is Area.TILE
        self.operation = forms[0] if self.is_tile_op or not dispatched else dispatched
        self.start = DISPATCHERS[forms[0].area] if dispatched else self.operation.entry
        """The function through which a program gets to it."""
        self._own = {each.variable: each.type for each in self.operation.parameters}
        self._of_start = header(operations.spec.declarations[self.start][0]).arguments
        fields = [each for form in forms for each in form.fields]
        self.fields: dict[str, Field] = {
            each.identifier: each
            for each in fields
            if all(other.pieces == each.pieces for other in fields if other.identifier == each.identifier)
        }
        """Without those that lie elsewhere in another of its forms."""
        self.names = {*self._own, *self.fields}

    def function(self, name: str, condition: str, at_start: bool = False) -> str:
        """It takes the arguments of the operation, or else those of the `start`."""
        formals = self._of_start if at_start else self._own
        used = self.names.intersection(WORD.findall(code_only(condition))) - formals.keys()
        head = ", ".join(f"{each}: {of}" for each, of in formals.items())
        body = " ".join(self._bindings(sorted(used), list(formals)))
        return f"func {name}({head}) => boolean begin {body} return ({condition}\n); end;\n"

    def _bindings(self, names: list[str], formals: list[str]) -> Iterator[str]:
        for name in names:
            if self.is_tile_op:  # its dispatcher takes the operands as one record
                yield f"let {name} = {formals[-1]}.{name};"
            else:
                yield f"let {name} = {value_of(self.fields[name], formals[0])};"
