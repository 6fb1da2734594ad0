"""Handles: numbers that stand for values which a solver need not look into, such as an array or a call.

This is sound. Take any one execution, and give each value that occurs in it a number of its own. Every
uninterpreted function below then has a meaning: `cell` reads an array, `stored` writes one, and so on. The
solver knows only that equal arguments give equal results, which is true of those meanings. So what it proves
holds of the execution.
"""

from functools import cache

from symbolic.terms import bits, ops
from symbolic.terms.arrays import Write
from symbolic.terms.dag import Bool, Int, Sort, Term, Value, Word, builds, is_op, node, transform
from symbolic.terms.loop_terms import Function, uninterpreted

HANDLE = Sort("bits", 32)  # far more numbers than a query has terms


@builds("handle of")
def handle_of(array: Term) -> Term:
    if array.op == "array of":
        held: Term = array.args[0]
        return held
    return node("handle of", (array,), HANDLE)


@builds("array of")
def array_of(handle: Term, width: int, length: int) -> Term:
    if handle.op == "handle of":
        held: Term = handle.args[0]
        return held
    return node("array of", (handle, width, length), Sort("array", width, length))


@cache
def read(array: Term, cell: Int) -> Word:
    """A cell of an array, in terms of the writes that made it."""
    match array.op:
        case "filled":
            filling: Word = array.args[0]
            return filling
        case "ite":
            return ops.ite(array.args[0], read(array.args[1], cell), read(array.args[2], cell))
        case "store":
            older, (guard, written, offset, value) = array.args[0], Write(*array.args[1:])
            hit = ops.and_(guard, ops.eq(written, cell))
            if hit is True and value.width == array.width:
                return value
            old = read(older, cell)
            return old if hit is False else ops.ite(hit, bits.insert(old, offset, value), old)
    return cell_function(array.width)(handle_of(array), cell)


def cell_function(width: int) -> Function:
    return uninterpreted("cell", Sort("bits", width))


@cache
def _history(array: Term) -> Word:
    """An array's handle, as a function of how it was made."""
    match array.op:
        case "filled":
            return uninterpreted(f"filled {array.sort}", HANDLE)(array.args[0])
        case "ite":
            return ops.ite(array.args[0], _history(array.args[1]), _history(array.args[2]))
        case "store":
            older, guard, cell, offset, value = array.args
            stored = uninterpreted(f"stored {value.width}", HANDLE)(_history(older), cell, offset, value)
            return ops.ite(guard, stored, _history(older))
    return handle_of(array)


def without_arrays(formula: Bool) -> Bool:
    """The formula with handles in place of its arrays, as a solver takes it."""

    def replaced(term: Term) -> Value:
        if term.op == "select":
            return read(*term.args)
        if term.op == "handle of":
            return _history(term.args[0])
        if term.op == "eq" and all(is_op(side, "wide") for side in term.args):
            return ops.eq(*(_history(side.args[0]) for side in term.args))
        return term

    return transform(formula, replaced)
