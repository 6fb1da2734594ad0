"""The last resort of a loop summary: havoc a part of the state that fits no rule, in each iteration.

That admits every real run, and others besides. So a proof about what the loop leaves alone, or about which
cells it writes, carries over, and a counterexample is unlikely to replay.
"""

from functools import reduce

from symbolic.running.loop_rules import WIDEST_INTEGER, Effect, LoopContext, reach
from symbolic.terms import arrays, bits, loop_terms
from symbolic.terms.arrays import Write
from symbolic.terms.dag import INT, Sort, Term, Value, interval, substitute, variable
from symbolic.terms.loop_terms import Function, Point


def any_value(loop: LoopContext, name: Term, initial: Value, new: Value) -> Effect | None:
    """An effect that is any value in each iteration, of this loop and of those around it.

    None for an integer with no bounds.
    """
    ends = [*interval(initial), *reach(name, new)] if name.sort is INT else [0]
    if max(map(abs, ends)) >= WIDEST_INTEGER:
        return None
    is_array, outer = name.sort.kind == "array", tuple(loop.run.indices)
    sort = Sort("bits", name.width) if is_array else name.sort
    during, after = (Function(f"havoc {when}", sort, min(ends), max(ends)) for when in ("during", "after"))

    def effect(point: Point | None) -> Value:
        function, at = (after, outer) if point is None else (during, (*outer, *point))
        if not is_array:
            return function(0, *at)  # the 0 keeps it a call when `at` is empty
        cell = variable("?cell", INT, 0, name.sort.length - 1)
        every_cell, blank = loop_terms.space((cell, 0, cell.hi)), bits.zeros(name.width)
        write = Write(True, cell, 0, function(cell, *at))
        return loop_terms.written(every_cell, arrays.filled(blank, name.sort.length), [write])

    return effect


def with_reads_of(name: Term, new: Value, contents: Term) -> Term | None:
    """The same writes to an array, but with what they read taken from `contents`."""
    if (writes := arrays.writes_since(new, name)) is None:
        return None
    changed = ([substitute(part, {name: contents}) for part in write] for write in writes)
    return reduce(lambda array, write: arrays.store(array, *write), changed, name)
