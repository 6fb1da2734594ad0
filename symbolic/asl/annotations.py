"""Types as a spec writes them: resolving them, checking values against them, and choosing values of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from symbolic.asl import types
from symbolic.asl.errors import UnsupportedAsl, type_error
from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.polynomials import rewritten, static_integer
from symbolic.asl.scope import Annotation, Expr, Scope
from symbolic.asl.slices import size, spans
from symbolic.asl.types import ArrayOf, BitField, BitVector, Enumeration, Integer, RecordOf, TupleOf, Type
from symbolic.running.choices import Choices
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms import ops, values
from symbolic.terms.dag import UNBOUNDED, Int, Term, Unsupported, Value, as_constant, interval

_SIMPLE: dict[str, Type] = {
    "boolean": types.BOOLEAN,
    "real": types.REAL,
    "string": types.STRING,
    "bit": BitVector(1),
}


def annotation(scope: Scope, node: Node, name: str = "", *, declared: bool = False) -> Annotation:
    """Compiles a written type. It is resolved now if it depends on no variable, and else when code runs.

    `name` is given to a record or an enumeration. `declared` marks the type of a name that has an initial
    value. ASL never evaluates such a type, so a range in it that fails must not fail the run, and nor must an
    `as` in one of its widths.
    """
    written = _annotation(scope, node, name, declared)
    if written.resolve is None or any(
        part.kind == "name"
        and (part.children[0] in scope.locals or scope.program.is_variable(part.children[0]))
        for part in node.walk()
    ):
        return written
    try:
        return Annotation(scope.program.evaluate(written.resolve))
    except (SpecError, UnsupportedAsl):  # It fails only in a run that gets here.
        return written


def _annotation(scope: Scope, node: Node, name: str, declared: bool) -> Annotation:
    parts = node.children
    match node.kind:
        case "simple_type":
            return Annotation(_SIMPLE[parts[0]])
        case "named_type":
            of = scope.program.named_type(parts[0], scope.site(node))
            return Annotation(of, None if declared else scope.program.unresolved(parts[0]))
        case "integer_type":
            return Annotation(types.INTEGER) if parts[1] is None else _ranges(scope, parts[1], declared)
        case "constraints":
            return _ranges(scope, node, declared)
        case "bits_type":
            return _vector(scope, node, declared)
        case "array_type":
            return _array(scope, node, declared)
        case "tuple_type":
            items = [annotation(scope, part, declared=declared) for part in parts]
            partial = TupleOf(tuple(item.type for item in items))
            return Annotation(partial, lambda m: TupleOf(tuple(resolved(m, item) for item in items)))
        case "enumeration_type":
            return Annotation(Enumeration(name, tuple(map(str, parts))))
    members = {str(part.children[0]): annotation(scope, part.children[1]) for part in parts}
    if len(members) < len(parts):
        raise scope.error(f"`{name}` has two fields of the same name", node)
    return Annotation(
        RecordOf(name, {field: member.type for field, member in members.items()}),
        lambda m: RecordOf(name, {field: resolved(m, member) for field, member in members.items()}),
    )


def resolved(m: Machine, written: Annotation) -> Type:
    whole: Type = written.type if written.resolve is None else written.resolve(m)
    return whole


def _ranges(scope: Scope, node: Node, declared: bool) -> Annotation:
    if not node.children:  # `integer {}` takes its ranges from the initialiser.
        return Annotation(types.INTEGER)
    ends = [
        [static_integer(scope, end or part.children[0]) for end in part.children] for part in node.children
    ]
    site = scope.site(node)

    def evaluate(m: Machine) -> Integer:
        return Integer(tuple((lo(m), hi(m)) for lo, hi in ends))

    def if_possible(m: Machine) -> Type:
        """The ranges, or any integer if evaluating them may fail."""
        alone = Machine(m.run if m.run.constant else Run(choices=Choices()), m.globals)
        alone.locals, alone.depth = m.locals, m.depth
        with suppress(Unsupported):
            of, fails = alone.tried(evaluate)
            return of if fails is False else types.INTEGER
        return types.INTEGER

    if not declared:
        return Annotation(types.INTEGER, lambda m: m.unless_skipped(evaluate, site, "a bound of this range"))
    # A called function may loop for ever on symbolic arguments, so it is called on constants only.
    calls = any(part.kind == "call" for part in node.walk())
    read = [part.children[0] for part in node.walk() if calls and part.kind == "name"]
    return Annotation(
        types.INTEGER,
        lambda m: types.INTEGER if any(type(m.locals.get(n)) is Term for n in read) else if_possible(m),
    )


def _vector(scope: Scope, node: Node, declared: bool) -> Annotation:
    written, site = scope.expression(node.children[1], types.INTEGER).code, scope.site(node)
    expanded = rewritten(scope, node.children[1])
    converts = any(part.kind == "conversion" for part in node.children[1].walk())
    of = BitVector(None, _bit_fields(scope, node.children[2]), (written,) if converts else ())

    def evaluate(m: Machine) -> BitVector:
        width = size(m, (expanded or written)(m), site)
        if expanded and not declared:
            m.unless_skipped(written, site, "this width as it is written")
        return replace(of, width=width)

    return Annotation(of, evaluate)


def _array(scope: Scope, node: Node, declared: bool) -> Annotation:
    element, site = annotation(scope, node.children[1], declared=declared), scope.site(node)
    length = static_integer(scope, node.children[0])
    return Annotation(
        ArrayOf(None, element.type), lambda m: ArrayOf(size(m, length(m), site), resolved(m, element))
    )


def _bit_fields(scope: Scope, node: Node | None) -> dict[str, BitField]:
    fields = {}
    for part in node.children if node else ():
        slices, name, nested, written = part.children
        if any(item.kind == "name" and item.children[0] in scope.locals for item in part.walk()):
            raise Unsupported("a bit field whose position depends on a local")
        try:
            pieces = tuple(scope.program.evaluate(spans(scope, slices)[0]))
        except SpecError as error:
            raise scope.error(f"type error: the bit field `{name}`: {error}", part) from None
        inner = annotation(scope, written).type if written else BitVector(None, _bit_fields(scope, nested))
        if not isinstance(inner, BitVector):
            raise scope.error(f"type error: the bit field `{name}` cannot be {inner}", part)
        fields[str(name)] = BitField(pieces, BitVector(sum(length for _, length in pieces), inner.fields))
    return fields


def default(m: Machine, of: Type, site: Site) -> Value:
    """The value of a variable that has no initialiser. The run fails if the type is empty."""
    try:
        return types.base_value(of)
    except ValueError:
        m.refuse(_has_empty_array(of), site, "an empty array of an empty type")
        m.fail(site, f"{of} has no values")


def _has_empty_array(of: Type) -> bool:
    if isinstance(of, ArrayOf):
        return not of.length or _has_empty_array(of.element)
    parts = of.fields.values() if isinstance(of, RecordOf) else of.items if isinstance(of, TupleOf) else ()
    return any(map(_has_empty_array, parts))


def conform(m: Machine, value: Value, of: Type, site: Site) -> Value:
    """Check a value's ranges and widths. A symbolic integer comes back narrowed to its range."""
    if type(of) is Integer:
        return value if of.ranges is None else _in_range(m, value, of, of.ranges, site)
    if type(of) is BitVector:
        if of.width is not None and value.width != of.width:
            m.fail(site, f"a value of bits({value.width}) is not of type {of}")
    elif type(of) is TupleOf:
        return tuple(conform(m, item, part, site) for item, part in zip(value, of.items, strict=True))
    elif type(of) is ArrayOf and of.length not in (None, values.length(value)):
        raise type_error(f"expected {of}, found {values.length(value)} elements", site)
    return value


def _in_range(m: Machine, value: Int, of: Type, ranges: tuple[tuple[Int, Int], ...], site: Site) -> Int:
    symbolic = type(value) is Term
    for lo, hi in () if symbolic else ranges:
        if type(lo) is Term or type(hi) is Term:
            symbolic = True
        elif lo <= value <= hi:
            return value
    if not symbolic:
        m.fail(
            site, f"the value {value if abs(as_constant(value)) < 1 << 256 else 'here'} is not of type {of}"
        )
    inside = (ops.eq(value, lo) if lo is hi else ops.between(lo, value, hi) for lo, hi in ranges)
    m.require(ops.or_(*inside), site, f"a value is not of type {of}")
    least, most = min(interval(lo)[0] for lo, _ in ranges), max(interval(hi)[1] for _, hi in ranges)
    return ops.narrow(value, least, max(least, most))


Check = Callable[[Machine, Value], Value]


def checker(scope: Scope, found: Type, wanted: Annotation, node: Node) -> Check | None:
    """The check that a value needs before it is stored, passed or returned as `wanted`, if any.

    ASL's type checker would prove that the check passes. A spec that it would reject fails here, at run time.
    """
    scope.expect(found, wanted.type, node)
    site, (of, resolve) = scope.site(node), wanted
    if resolve is not None:
        return lambda m, value: conform(m, value, resolve(m), site)
    return None if types.within(found, of) else lambda m, value: conform(m, value, of, site)


def converted(scope: Scope, expr: Expr, wanted: Annotation, node: Node) -> Code:
    code, check = expr.code, checker(scope, expr.type, wanted, node)
    return code if check is None else lambda m: check(m, code(m))


def arbitrary(m: Machine, of: Type, site: Site) -> Value:
    """Any value of a type. A constant run takes ASLRef's: the first that the type lists."""
    base = default(m, of, site)
    match of:
        case RecordOf():
            return {name: arbitrary(m, member, site) for name, member in of.fields.items()}
        case TupleOf():
            return tuple(arbitrary(m, item, site) for item in of.items)
        case ArrayOf() if m.run.constant:
            return values.Array(base.length, arbitrary(m, of.element, site))
        case ArrayOf() if base.length <= values.SHORT:
            for index in range(base.length):
                base = base.put(index, arbitrary(m, of.element, site))
            return base
        case Enumeration():
            return m.run.choose(base, 0, len(of.labels) - 1)
        case Integer(ranges) if ranges is not None:
            ends = list(_ends(ranges))
            value = m.run.choose(ends[0], min(ends), max(ends))
            return ops.ite(ops.or_(*(ops.between(lo, value, hi) for lo, hi in ranges)), value, ends[0])
        case Integer():
            return m.run.choose(base, -UNBOUNDED, UNBOUNDED)
        case BitVector(0):
            return base
        case types.Boolean() | BitVector():
            return m.run.choose(base)
    if not m.run.constant:
        raise Unsupported(f"a free choice of any {of}")
    return base


def _ends(ranges: tuple[tuple[int, int], ...]) -> Iterator[int]:
    return (end for lo, hi in ranges if lo <= hi for end in (lo, hi))
