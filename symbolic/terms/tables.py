"""Functions of one small integer, held as a table of their values.

A data type or a layout has few values, so whatever depends on it alone folds to one table, and to a
constant when the entries agree. A `case` over 25 data types costs the solver next to nothing.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from symbolic.terms.dag import BUILD, INT, Constant, Int, Of, Term, Value, builds, is_op, node, sort_of

MOST_ENTRIES = 32


@builds("table")
def table(key: Int, base: int, *values: Value) -> Of[Any]:
    """`values[key - base]`. A key beyond either end takes the value at that end."""

    def at(position: int) -> Of[Any]:
        return values[min(max(position - base, 0), len(values) - 1)]

    if type(key) is not Term:
        return at(key)
    if key.op == "table":
        return table(key.args[0], key.args[1], *(at(inner) for inner in key.args[2:]))
    if has_constant_arm(key):  # keep the condition in sight, where a hypothesis can settle it
        return BUILD["ite"](key.args[0], *(table(arm, base, *values) for arm in key.args[1:]))
    if key.hi - key.lo < MOST_ENTRIES and (key.lo, key.hi) != (base, base + len(values) - 1):
        return table(key, key.lo, *(at(position) for position in range(key.lo, key.hi + 1)))
    if values.count(values[0]) == len(values):
        return values[0]
    sort = sort_of(values[0])
    if sort != INT:
        return node("table", (key, base, *values), sort)
    numbers = [int(value) for value in values]
    return node("table", (key, base, *numbers), INT, min(numbers), max(numbers))


def has_constant_arm(value: Value) -> bool:
    return is_op(value, "ite") and any(type(arm) is not Term for arm in value.args[1:])


def tabulate(
    function: Callable[..., Value], args: Sequence[Value], small_keys: bool = False
) -> Of[Any] | None:
    """`function(*args)` as a table, or None if the arguments are not all functions of one key.

    With `small_keys`, an integer of small range may become a key itself.
    """
    for argument in args:
        if type(argument) is Term and argument.op != "table" and not (small_keys and _is_small(argument)):
            return None
    return _tabulated(function, *args)


def _is_small(term: Term) -> bool:
    return term.sort is INT and term.hi - term.lo < MOST_ENTRIES


@lru_cache(maxsize=1 << 16, typed=True)
def _tabulated(function: Callable[..., Value], *args: Value) -> Of[Any] | None:
    shape: tuple[Term, int, int] | None = None
    columns: list[Sequence[Value] | None] = []
    for argument in args:
        if type(argument) is not Term:
            columns.append(None)
            continue
        if argument.op == "table":
            key, base, values = argument.args[0], argument.args[1], argument.args[2:]
        else:
            key, base, values = argument, argument.lo, tuple(range(argument.lo, argument.hi + 1))
        if shape is not None and (shape[0] is not key or shape[1:] != (base, len(values))):
            return None
        shape = (key, base, len(values))
        columns.append(values)
    if shape is None:
        return None
    rows = (
        [argument if column is None else column[n] for argument, column in zip(args, columns, strict=True)]
        for n in range(shape[2])
    )
    return table(shape[0], shape[1], *(function(*row) for row in rows))


def same_injective_table(a: Value, b: Value) -> bool:
    """Whether two values are equal exactly if the keys of their tables are."""
    if not (is_op(a, "table") and is_op(b, "table")) or a.args[1:] != b.args[1:]:
        return False
    base, values = a.args[1], a.args[2:]
    covered = all(base <= key.lo and key.hi < base + len(values) for key in (a.args[0], b.args[0]))
    return covered and len(set(values)) == len(values)


def one_of(key: Int, values: Sequence[Constant]) -> Of[Constant]:
    return table(key, 0, *values)
