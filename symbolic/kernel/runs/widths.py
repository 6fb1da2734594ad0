"""The values to try for a function's parameters in braces. A width cannot be symbolic."""

from itertools import islice, product
from typing import NamedTuple

from symbolic.asl import types
from symbolic.asl.annotations import conform, resolved
from symbolic.asl.machine import Machine
from symbolic.asl.program import Program
from symbolic.asl.routines import Routine
from symbolic.effort import MOST_WIDTHS, USUAL_WIDTHS
from symbolic.running.run import SpecError


class Widths(NamedTuple):
    tried: list[tuple[int, ...]]
    complete: bool  # whether the function can be given no others


def widths_of(program: Program, routine: Routine) -> Widths:
    """The widths to try, less those for which the signature fails, such as an odd N in `bits(N DIV 2)`."""

    def resolve(m: Machine, widths: tuple[int, ...]) -> None:
        m.locals = dict(zip(routine.widths, widths, strict=True))
        for name, of in routine.width_types.items():
            conform(m, m.locals[name], resolved(m, of), routine.site)
        for of in filter(None, (*routine.arguments, routine.result)):
            resolved(m, of)

    def is_meaningful(widths: tuple[int, ...]) -> bool:
        try:
            program.evaluate(lambda m: resolve(m, widths))
        except SpecError:
            return False
        return True

    written = (routine.width_types.get(name) for name in routine.widths)
    each = [_values(of.type if of else types.INTEGER) for of in written]
    tried = list(islice(product(*(values for values, _ in each)), MOST_WIDTHS + 1))
    complete = len(tried) <= MOST_WIDTHS and all(whole for _, whole in each)
    return Widths(list(filter(is_meaningful, tried[:MOST_WIDTHS])), complete)


def _values(of: types.Type) -> tuple[list[int], bool]:
    if not isinstance(of, types.Integer) or of.ranges is None:
        return list(USUAL_WIDTHS), False
    if sum(max(hi - lo + 1, 0) for lo, hi in of.ranges) <= MOST_WIDTHS:
        return sorted({n for lo, hi in of.ranges for n in range(lo, hi + 1)}), True
    return sorted({n for lo, hi in of.ranges for n in (lo, *USUAL_WIDTHS) if lo <= n <= hi}), False
