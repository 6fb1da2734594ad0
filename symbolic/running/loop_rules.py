"""The rules that a loop summary is made of: what one iteration may do to one part of the state.

Each rule is given the variable that stands for the part, its value before the loop and its value after
one iteration. A rule is sound if its effect follows by induction: it is the initial value before the first
iteration, and one iteration takes it to its value before the next. `RULES` and `LAST_RULES` list them.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from symbolic.running.choices import MOST_POSITIONS, is_choice
from symbolic.running.run import NoSummary, Run
from symbolic.terms import arrays, bits, loop_terms, ops
from symbolic.terms.arrays import Write
from symbolic.terms.dag import (
    BOOL,
    INT,
    Bits,
    Bool,
    Term,
    Value,
    fresh_variable,
    interval,
    is_op,
    same,
    substitute,
    subterms,
    support,
    transform,
    variable,
)
from symbolic.terms.loop_terms import Point

WIDEST_INTEGER = 1 << 80
_MOST_FLAGS = 8

# A part's value just before a given iteration or, for None, after the last.
Effect = Callable[[Point | None], Value]
# The effect, and what the body's reads of the part stand for.
Match = tuple[Effect, dict[Term, Value]]


class LoopContext(NamedTuple):
    """What a rule knows of the loop that is being summarised."""

    run: Run
    space: Term
    carried: int  # the support of the variables that stand for the carried parts
    going_on: Bool  # whether the loop goes on after this iteration
    proves: Callable[[Bool], bool]

    @property
    def nested(self) -> bool:
        """Whether it is inside another summarised loop."""
        return bool(self.run.summarising)

    def earlier(self, point: Point | None) -> Bool:
        return True if point is None else loop_terms.before(loop_terms.indices(self.space), point)


Rule = Callable[[LoopContext, Term, Value, Value], Match | None]


def assuming(context: Bool, value: Value) -> Value:
    """`value` without the alternatives that `context` rules out."""
    if type(value) is not Term or not value.support & support([context]):
        return value
    return _assuming(context, value)


@lru_cache(maxsize=1 << 16)  # the parts of a state share most of their conditions
def _assuming(context: Term, value: Term) -> Value:
    if value.sort is BOOL:
        if ops.and_(context, value) is False or ops.and_(context, ops.not_(value)) is False:
            return ops.and_(context, value) is not False
        if value.op == "not":
            return ops.not_(assuming(context, value.args[0]))
        if value.op == "and":
            return ops.and_(*(assuming(context, part) for part in value.args))
    match value.op:
        case "ite":
            condition, a, b = value.args
            taken, skipped = ops.and_(context, condition), ops.and_(context, ops.not_(condition))
            if taken is False or skipped is False:
                return assuming(context, b if taken is False else a)
            return ops.ite(assuming(context, condition), assuming(taken, a), assuming(skipped, b))
        case "store":
            older, guard, *rest = value.args
            return arrays.store(assuming(context, older), assuming(context, guard), *rest)
        case "wide":
            return arrays.wide(assuming(context, value.args[0]))
    return value


def constant(value: Value) -> Effect:
    return lambda _: value


def unchanged(loop: LoopContext, name: Term, initial: Value, new: Value) -> Match | None:
    """No iteration changes the part."""
    return (constant(initial), {name: initial}) if new is name else None


def counter(loop: LoopContext, name: Term, initial: Value, new: Value) -> Match | None:
    """The part grows by a constant in every iteration, or by one in those that meet a condition."""
    indices = loop_terms.indices(loop.space)
    step = _step(name, new)
    if step is not None and len(indices) == 1:
        ((_, first, last),) = loop_terms.dimensions(loop.space)

        def stepped(point: Point | None) -> Value:
            done = ops.maximum(last - first + 1, 0) if point is None else point[0] - first
            return initial + step * done

        return stepped, {name: stepped(indices)}
    counts = _counts(name, new)
    if counts is None or support([counts]) & loop.carried or loop.nested:
        return None
    counted = loop_terms.tally(loop.space, counts)

    def ranked(point: Point | None) -> Value:
        value = initial + (loop_terms.total(counted) if point is None else loop_terms.rank(counted, *point))
        if name.sort is not INT:
            return value
        # A range check on each increment bounds the count, and later loops over it rely on that.
        least, most = interval(initial)
        return ops.narrow(value, least, max([most, *reach(name, new)]))

    return ranked, {name: ranked(indices)}


def reach(name: Term, new: Value) -> list[int]:
    """The ends of the ranges in which an iteration that changes an integer can leave it."""
    if is_op(new, "ite"):
        return [end for arm in new.args[1:] for end in reach(name, arm)]
    return [] if new is name else list(interval(new))


def _step(name: Term, new: Value) -> int | None:
    if name.sort is INT and type(difference := ops.unnarrowed(new) - name) is int:
        return difference
    if is_op(new, "bvadd") and new.args[0] is name and type(new.args[1]) is Bits:
        return new.args[1].value
    return None


def _counts(name: Term, new: Value) -> Bool | None:
    if new is name or _step(name, new) == 1:
        return new is not name
    if is_op(new, "ite"):
        a, b = _counts(name, new.args[1]), _counts(name, new.args[2])
        return None if a is None or b is None else ops.ite(new.args[0], a, b)
    return None


def shuffle(loop: LoopContext, name: Term, initial: Value, new: Value) -> Match | None:
    """Each iteration swaps its own cell with one that is not behind it: the items come in some order.

    The rule also asks that every such cell can be chosen, so that every order is a permitted one.
    """
    writes = arrays.writes_since(new, name) if name.sort.kind == "array" else None
    if loop.nested or len(loop.space.args) != 3 or writes is None or len(writes) != 2:
        return None
    ((index, first, last),) = loop_terms.dimensions(loop.space)
    count = last + 1
    if not same(first, 0) or interval(count)[1] > MOST_POSITIONS:
        return None
    own, other = writes if ops.unnarrowed(writes[0].cell) is index else writes[::-1]
    taken, left = arrays.select(name, other.cell), arrays.select(name, own.cell)
    if type(taken) is not Term or own.value is not taken or other.value is not left:
        return None
    if support([own.cell, other.cell]) & loop.carried:
        return None
    # Cells are held within the array, so the loop must end within it too; a failure says when it does not.
    fits = count <= name.sort.length
    swaps = ops.and_(own.guard, other.guard, own.cell == index, ops.between(index, other.cell, last))
    target = variable("target", INT, index.lo, index.hi)
    aimed = _choosing(other.cell, index, target)
    reaches = ops.implies(ops.between(index, target, last), ops.eq(aimed, target))
    if not loop.proves(ops.and_(fits, swaps, reaches)):
        return None
    run = loop.run  # every shuffle of n items gets the same permutation, so a path may have only one
    if ops.and_(run.path, run.shuffled) is not False:
        raise NoSummary("it is the second to shuffle")
    run.shuffled = ops.or_(run.shuffled, run.path)
    item = arrays.select(initial, run.choices.shuffled(count, index))

    def shuffled(point: Point | None) -> Value:
        if point is not None:  # part-way, nothing is known of the cells ahead
            return fresh_variable("midway", name.sort)
        return loop_terms.written(loop.space, initial, [Write(True, index, 0, item)])

    return shuffled, {taken: item}


def _choosing(cell: Value, index: Term, target: Term) -> Value:
    """`cell` when each choice of this iteration is TRUE just where the innermost index is `target`."""

    def aim(term: Term) -> Value:
        ours = is_choice(term) and term.sort is BOOL and any(a is index for a in term.args)
        return ops.eq(term.args[-1], target) if ours else term

    return transform(cell, aim) if any(is_choice(term) for term in subterms([cell])) else cell


def overwritten(loop: LoopContext, name: Term, initial: Value, new: Value) -> Match | None:
    """An iteration may set the part, or some of its cells, to values that no earlier iteration affects."""
    if name.sort.kind == "array":
        writes = arrays.writes_since(new, name)
        if writes:
            writes[0] = _regardless(name, writes[0])
        if writes is None or support(part for write in writes for part in write) & loop.carried:
            return None
        return lambda point: loop_terms.written(
            loop.space, initial, [w._replace(guard=ops.and_(w.guard, loop.earlier(point))) for w in writes]
        ), {}
    assignment = _assignment(name, new)
    if assignment is None or support(assignment) & loop.carried:
        return None
    guard, value = assignment

    def latest(point: Point | None) -> Value:
        sought = loop_terms.search(loop.space, ops.and_(guard, loop.earlier(point)), True)
        return ops.ite(
            loop_terms.found(sought), loop_terms.at(loop.space, loop_terms.witness(sought))(value), initial
        )

    return latest, {}


def _regardless(name: Term, write: Write) -> Write:
    """Drops a write's test of the one-bit cell that it sets: setting a flag only if it is clear sets it."""
    old = arrays.select(name, write.cell)
    if name.width != 1 or type(write.value) is not Bits or type(old) is not Term:
        return write
    return write._replace(guard=substitute(write.guard, {old: bits.invert(write.value)}))


def sticky_flags(loop: LoopContext, name: Term, initial: Value, new: Value) -> Match | None:
    """An iteration only sets bits, whatever they were. A bit is then set if any iteration so far sets it."""
    if name.sort.kind != "bits" or name.width > _MOST_FLAGS:
        return None
    raised = substitute(new, {name: bits.zeros(name.width)})
    if support([raised]) & loop.carried or not loop.proves(ops.eq(new, name | raised)):
        return None

    def so_far(point: Point | None) -> Value:
        flags: Value = bits.zeros(0)
        for n in range(name.width):
            sought = loop_terms.search(loop.space, ops.and_(bits.bit(raised, n), loop.earlier(point)))
            flags = bits.concat(bits.from_bool(loop_terms.found(sought)), flags)
        return initial | flags

    return so_far, {}


def provably_unchanged(loop: LoopContext, name: Term, initial: Value, new: Value) -> Match | None:
    """The solver shows that no iteration changes the part."""
    kept = name.sort.kind != "array" and loop.proves(ops.implies(loop.going_on, ops.eq(new, name)))
    return (constant(initial), {name: initial}) if kept else None


def fold(loop: LoopContext, name: Term, initial: Value, new: Value) -> Match | None:
    """A word whose next value depends on nothing else that the loop changes.

    Nearly any word fits, and little is known of it afterwards. So it is in neither list of rules.
    """
    dimensions = loop_terms.dimensions(loop.space)
    if name.sort.kind != "bits" or len(dimensions) != 1 or support([new]) & loop.carried & ~name.support:
        return None
    ((index, _, last),) = dimensions
    accumulator = variable(f"carried{index.args[0]}", name.sort)
    step, every_bit = substitute(new, {name: accumulator}), bits.const(name.width, (1 << name.width) - 1)
    carrying = loop_terms.fold(loop.space, accumulator, initial, step, every_bit)

    def so_far(point: Point | None) -> Value:
        return loop_terms.folded(carrying, last + 1 if point is None else point[0])

    return so_far, {name: so_far((index,))}


def _assignment(name: Term, new: Value) -> tuple[Bool, Value] | None:
    """A guard and a value such that `new` is the value where the guard holds, and else unchanged."""
    if name.sort is BOOL:
        if_set, if_clear = substitute(new, {name: True}), substitute(new, {name: False})
        if if_clear is False:
            return ops.not_(if_set), False
        if if_set is True:
            return if_clear, True
    if new is name:
        return False, bits.zeros(name.width) if name.width else False if name.sort is BOOL else 0
    if is_op(new, "ite") and new.support & name.support:
        a, b = _assignment(name, new.args[1]), _assignment(name, new.args[2])
        if a is None or b is None:
            return None
        value = b[1] if a[0] is False else a[1] if b[0] is False else ops.ite(new.args[0], a[1], b[1])
        return ops.ite(new.args[0], a[0], b[0]), value
    return True, new


# Rules are tried in order. The last ones wait until the first have explained every read that they can.
RULES: tuple[Rule, ...] = (unchanged, counter, shuffle)
LAST_RULES: tuple[Rule, ...] = (overwritten, sticky_flags, provably_unchanged)
