"""Remembers the results of a pure function by its arguments.

Decoders, and functions of a data type or a layout, are called with the same arguments many times.
"""

from collections.abc import Callable
from typing import NamedTuple

from symbolic.asl.machine import Locals, Machine
from symbolic.running.choices import Choices
from symbolic.running.run import Failure, Run, Site
from symbolic.terms import ops
from symbolic.terms.dag import Term, Unsupported, Value

_MOST_KEPT = 1 << 14


class _Call(NamedTuple):
    result: Value
    failures: list[Failure]


class Memo:
    def __init__(self, enter: Callable[[Machine, Locals, Site], Value]) -> None:
        self._enter = enter
        self._constants: dict[tuple[Value, ...], Value] = {}
        self._symbolic: dict[tuple[Value, ...], _Call | None] = {}

    def __call__(self, m: Machine, variables: Locals, caller: Site) -> Value:
        key = tuple(variables.values())
        if len(self._constants) + len(self._symbolic) >= _MOST_KEPT:
            self._constants, self._symbolic = {}, {}
        if m.run.constant and Term not in map(type, key):
            if key not in self._constants:
                self._constants[key] = self._enter(m, variables, caller)
            return self._constants[key]
        # Only tables are remembered. Any other term may need the caller's path or its loop summaries.
        if m.run.constant or any(type(value) is Term and value.op != "table" for value in key):
            return self._enter(m, variables, caller)
        if key not in self._symbolic:
            self._symbolic[key] = self._on_any_path(m, variables.copy(), caller)
        if (call := self._symbolic[key]) is None:
            return self._enter(m, variables, caller)
        for failure in call.failures:
            m.run.check(ops.not_(failure.condition), failure.site)
        return call.result

    def _on_any_path(self, m: Machine, variables: Locals, caller: Site) -> _Call | None:
        """Runs the call with no path condition, so that every caller can reuse it. None if that fails."""
        alone = Machine(Run(choices=Choices()), m.globals)
        alone.depth = m.depth
        try:
            outcome = alone.explore(True, lambda m: self._enter(m, variables, caller), False)
        except Unsupported:
            return None
        if outcome.through is None or outcome.escapes:
            return None
        return _Call(outcome.through[0], alone.run.failures)
