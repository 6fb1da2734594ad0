"""Arrays of bit-vectors as terms. A write names the bits that it changes, so lanes stay apart.

Reads stay lazy; `grounding` resolves them when a query is built.
"""

from functools import cache, partial, reduce
from typing import NamedTuple

from symbolic.terms import bits, ops
from symbolic.terms.dag import Bits, Bool, Int, Sort, Term, Word, builds, is_op, node, same

# Each `ite` may double the writes to a word, and those to an array. With more than these it stays an `ite`.
_MOST_PARTS, _MOST_MERGED = 256, 32


class Write(NamedTuple):
    guard: Bool
    cell: Int
    offset: Int
    value: Word


@builds("filled")
def filled(value: Word, length: int) -> Term:
    return node("filled", (value, length), Sort("array", value.width, length))


@builds("select")
def select(array: Term, cell: Int) -> Word:
    """A cell out of bounds counts as the nearest one within them."""
    cell = ops.narrow(cell, 0, array.sort.length - 1)
    while array.op == "store":
        write = Write(*array.args[1:])
        hit = ops.and_(write.guard, ops.eq(write.cell, cell))
        if hit is True and write.value.width == array.width:
            return write.value
        if hit is not False:
            break
        array = array.args[0]
    if array.op == "filled":
        filling: Word = array.args[0]
        return filling
    return node("select", (array, cell), Sort("bits", array.width))


@builds("store")
def store(array: Term, guard: Bool, cell: Int, offset: Int, value: Word) -> Term:
    if guard is False:
        return array
    cell = ops.narrow(cell, 0, array.sort.length - 1)
    offset = ops.narrow(offset, 0, array.width - value.width)
    if value.width == array.width:
        old = select(array, cell)
        if same(value, old):
            return array
        if (parts := _changed_parts(value, old)) is not None:
            for when, at, new in parts:
                array = store(array, ops.and_(guard, when), cell, at, new)
            return array
    return node("store", (array, guard, cell, offset, value), array.sort)


def _changed_parts(whole: Word, old: Word) -> list[tuple[Bool, Int, Word]] | None:
    """The lane writes that turn `old` into `whole`, if that was made by a few of them."""

    @cache  # both arms of a choice mostly come from one earlier word
    def parts(new: Word) -> list[tuple[Bool, Int, Word]] | None:
        if same(new, old):
            return []
        if is_op(new, "insert") and (earlier := parts(new.args[0])) is not None:
            return [*earlier, (True, new.args[1], new.args[2])]
        if is_op(new, "ite") and type(old) is Term:
            condition, arms = new.args[0], [parts(arm) for arm in new.args[1:]]
            if any(arm is not None for arm in arms) and sum(map(len, filter(None, arms))) <= _MOST_PARTS:
                return [
                    (ops.and_(taken, when), at, value)
                    for taken, arm, word in zip(
                        (condition, ops.not_(condition)), arms, new.args[1:], strict=True
                    )
                    for when, at, value in ([(True, 0, word)] if arm is None else arm)
                ]
        return None

    return parts(whole)


def writes_since(array: Term, base: Term) -> list[Write] | None:
    """The writes that lead from `base` to `array`, oldest first."""
    writes = []
    while array is not base:
        if array.op != "store":
            return None
        writes.append(Write(*array.args[1:]))
        array = array.args[0]
    return writes[::-1]


def _merge(condition: Term, a: Term, b: Term) -> Term | None:
    ancestors = {a}
    older = a
    while older.op == "store":
        older = older.args[0]
        ancestors.add(older)
    base = b
    while base not in ancestors:
        if base.op != "store":
            return None
        base = base.args[0]
    left, right = writes_since(a, base) or [], writes_since(b, base) or []
    if [write.value.width for write in left] == [write.value.width for write in right]:
        merged = [
            Write._make(map(partial(ops.ite, condition), one, other))
            for one, other in zip(left, right, strict=True)
        ]
    elif left and right and len(left + right) > _MOST_MERGED:
        return None
    else:
        merged = [write._replace(guard=ops.and_(condition, write.guard)) for write in left]
        merged += [write._replace(guard=ops.and_(ops.not_(condition), write.guard)) for write in right]
    return reduce(lambda array, write: store(array, *write), merged, base)


ops.MERGE_RULES["array"] = _merge


@builds("wide")
def wide(array: Term) -> Word:
    """The bit-vector whose bits are the cells of `array`."""
    return node("wide", (array,), Sort("bits", array.sort.length))


def bit_array(vector: Word) -> Term:
    if is_op(vector, "wide"):
        held: Term = vector.args[0]
        return held
    if type(vector) is not Bits:
        raise bits.too_wide(vector)
    common = int(2 * vector.value.bit_count() > vector.width)
    array = filled(Bits(1, common), vector.width)
    rest = vector.value ^ bits.const(vector.width, -common).value
    while rest:
        position = rest.bit_length() - 1
        array, rest = store(array, True, position, 0, Bits(1, 1 - common)), rest ^ 1 << position
    return array


@builds("wide extract")
def _wide_extract(vector: Word, offset: Int, width: int) -> Word:
    if width > bits.WIDEST:
        raise bits.too_wide(vector)
    array = bit_array(vector)
    low: Word = bits.zeros(0)
    for n in range(width):
        low = bits.concat(select(array, offset + n), low)
    return low


@builds("wide insert")
def _wide_insert(vector: Word, offset: Int, new: Word) -> Word:
    if new.width > bits.WIDEST:
        raise bits.too_wide(new)
    array = bit_array(vector)
    for n in range(new.width):
        array = store(array, True, offset + n, 0, bits.extract(new, n, 1))
    return wide(array)


@builds("wide merge")
def _wide_merge(condition: Term, a: Word, b: Word) -> Word:
    return wide(ops.ite(condition, bit_array(a), bit_array(b)))
