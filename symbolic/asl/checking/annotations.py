"""Checks types and slices as they are written, and gives their static types."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import combinations

from symbolic.asl.checking.constraints import constraint
from symbolic.asl.checking.numbers import Number, constant, differ, formula, normal
from symbolic.asl.checking.scope import ACTS, CONSTANT, Place, StaticScope
from symbolic.asl.checking.types import INTEGER, UNKNOWN, Span, Type, bits
from symbolic.asl.parser import Node
from symbolic.asl.tokens import significant

_WIDEST_COMPARED = 1 << 12


def annotation(scope: StaticScope, node: Node, given: Type | None = None) -> Type:
    """`given` is the type of an initial value, whose constraints `integer{}` takes."""
    parts = node.children
    match node.kind:
        case "simple_type":
            return bits(1) if parts[0] == "bit" else Type(str(parts[0]))
        case "named_type":
            if not (binding := scope.lookup(parts[0], is_type=True)):
                return UNKNOWN
            scope.effects.append((binding.effect, node, f"uses `{parts[0]}`, a type that is not constant"))
            return binding.type
        case "integer_type":
            return annotation(scope, parts[1], given) if parts[1] else INTEGER
        case "constraints" if parts:
            bounds = [[scope.static(end, "a bound").number for end in each.children if end] for each in parts]
            return Type("integer", constraint=constraint((each[0], each[-1]) for each in bounds))
        case "constraints":
            if not given or not (given.constraint or given.kind == "unknown"):
                scope.refuse("`integer{}` needs an initial value that is a constrained integer", node)
            return replace(inferred(scope, given, node), name="")
        case "bits_type" if parts[2] and parts[2].children:
            width = scope.static(parts[1], "a width with bit fields", CONSTANT).number
            of = _with_fields(scope, width, parts[2])
            _check_alignment(scope, of, node)
            return of
        case "bits_type":
            return bits(scope.static(parts[1], "a width").number)
        case "array_type":
            length = normal(scope.static(parts[0], "an array's length").number)
            return Type("array", size=length, parts=(annotation(scope, parts[1]),))
        case "tuple_type":
            items = given.parts if given and len(given.parts) == len(parts) else [given] * len(parts)
            return Type("tuple", parts=tuple(map(annotation, [scope] * len(parts), parts, items)))
        case "enumeration_type":
            return Type("enumeration", labels=tuple(parts))
    kind = next(
        word for word in significant(scope.owner.text) if word in ("record", "exception", "collection")
    )
    scope.distinct(each.children[0] for each in parts)
    fields = {each.children[0]: annotation(scope, each.children[1]) for each in parts}
    for name, of in fields.items() if kind == "collection" else ():
        scope.expect(of, name, "bits")
    return Type(kind, fields=fields)


def inferred(scope: StaticScope, of: Type, where: Place) -> Type:
    """The type that storage takes from its initial value."""
    if of.constraint and of.constraint.imprecise:
        scope.refuse("this has too many values for ASL to infer its type; declare one", where)
    return of


def check_base_value(scope: StaticScope, of: Type, where: Place) -> None:
    """Storage with no initial value needs a type whose first value is known before the program runs."""
    if of.constraint:
        ranges = of.constraint.ranges
        fixed = all(type(end) is int for each in ranges for end in each)
        if not fixed or (of.constraint.whole and all(low > high for low, high in ranges)):
            scope.refuse(f"{of} has no base value, so this needs an initial value", where)
    if of.kind == "bits":
        scope.require(type(width := normal(of.size)) is not int or width >= 0, "a width is negative", where)
    for part in {*of.parts, *of.fields.values()}:
        check_base_value(scope, part, where)


def spans(scope: StaticScope, node: Node) -> list[Span]:
    return [_span(scope, each) for each in node.children]


def _span(scope: StaticScope, node: Node) -> Span:
    first, last = node.children[0], node.children[-1]
    if node.kind == "high_low":
        high, low = (scope.static(end, "each end of a slice").number for end in (first, last))
        return low, normal(formula("+", formula("-", high, low), 1))
    length = 1 if node.kind == "one_bit" else normal(scope.static(last, "a slice's length").number)
    if node.kind == "lowest":
        return 0, length
    of, start = scope.typed(first, ACTS, "a slice's position")
    scope.expect(of, first, "integer")
    return formula("*", start, length) if node.kind == "scaled" else start, length


def total(lengths: list[Number]) -> Number:
    return reduce(lambda a, b: normal(formula("+", a, b)), lengths)


def check_disjoint(scope: StaticScope, slices: list[Span], where: Place, width: int | None = None) -> None:
    known = [(normal(low), length) for low, length in slices]
    taken = sorted((low, length) for low, length in known if type(low) is int and type(length) is int)
    for (low, length), after in zip(taken, [*taken[1:], None], strict=False):
        scope.require(length > 0, "a slice is empty, or its ends are swapped", where)
        scope.require(not after or low + length <= after[0], "overlapping slices", where)
        scope.require(width is None or 0 <= low <= width - length, "a bit field is out of bounds", where)


def _with_fields(scope: StaticScope, width: Number, node: Node) -> Type:
    scope.distinct(each.children[1] for each in node.children)
    fields, places = {}, {}
    for slices, name, nested, written in (each.children for each in node.children):
        since = len(scope.effects)
        places[name] = spans(scope, slices)
        scope.forbid(CONSTANT, "a bit field's position must be constant", since)
        check_disjoint(scope, places[name], name, constant(width))
        size = total([length for _, length in places[name]])
        fields[name] = _with_fields(scope, size, nested) if nested else bits(size)
        if written:
            fields[name] = of = annotation(scope, written)
            fits = not nested and of.may_be("bits") and not differ(of.size, size)
            scope.require(fits, f"the bit field `{name}` is {bits(size)}, not {of}", name)
    return Type("bits", size=width, fields=fields, spans=places)


def _located(
    of: Type, within: list[int], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], list[int]]]:
    """Each bit field, nested ones too, with its positions in the outermost vector, lowest first."""
    for name, slices in of.spans.items():
        known = [(constant(low), constant(length)) for low, length in reversed(slices)]
        chosen = [within[a : a + n] for a, n in known if a is not None and n is not None]
        if len(chosen) == len(known):
            positions = [position for each in chosen for position in each]
            yield (*path, name), positions
            yield from () if of.fields[name].name else _located(of.fields[name], positions, (*path, name))


def _check_alignment(scope: StaticScope, of: Type, where: Place) -> None:
    """Bit fields of one name cover the same bits, if one's scope holds the other."""
    width = constant(of.size)
    if width is not None and width <= _WIDEST_COMPARED and any(each.fields for each in of.fields.values()):
        for (a, first), (b, second) in combinations(_located(of, list(range(width)), ()), 2):
            depth = min(len(a), len(b)) - 1
            if a[-1] == b[-1] and a[:depth] == b[:depth] and first != second:
                scope.refuse(
                    f"the bit fields `{'.'.join(a)}` and `{'.'.join(b)}` cover different bits", where
                )
