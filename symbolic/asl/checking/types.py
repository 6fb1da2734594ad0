"""Static types, and how two of them relate. In doubt a relation holds, so that no valid spec is refused."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from symbolic.asl.checking.constraints import Constraint, constraint, escapes
from symbolic.asl.checking.numbers import Number, differ, normal, substituted

Span = tuple[Number, Number]
"""The lowest position of a slice, and its length."""
STRUCTURED = ("record", "exception", "collection")
SINGULAR = ("integer", "real", "boolean", "string", "bits", "enumeration")


@dataclass(frozen=True, eq=False)
class Type:
    kind: str
    """One of SINGULAR or STRUCTURED, or array, tuple or unknown."""
    name: str = ""
    """Empty for an anonymous type."""
    constraint: Constraint | None = None
    size: Number = None
    """A width or a length."""
    parts: tuple[Type, ...] = ()
    """A tuple's items, or an array's one type of element."""
    fields: Mapping[str, Type] = field(default_factory=dict)
    spans: Mapping[str, list[Span]] = field(default_factory=dict)
    """Where each bit field lies."""
    labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        size, parts = "..." if self.size is None else normal(self.size), ", ".join(map(str, self.parts))
        shapes = {"bits": f"bits({size})", "tuple": f"({parts})", "array": f"array[[{size}]] of {parts}"}
        shape = shapes.get(self.kind, f"{self.kind}{self.constraint or ''}")
        if self.name and self.kind in ("integer", "bits"):
            return f"{self.name} ({shape})"
        return self.name or shape

    def may_be(self, *kinds: str) -> bool:
        return self.kind in kinds or self.kind == "unknown"


UNKNOWN, BOOLEAN, REAL, STRING, INTEGER = map(Type, ("unknown", "boolean", "real", "string", "integer"))


def bits(width: Number) -> Type:
    return Type("bits", size=width)


def exactly(number: Number) -> Type:
    return Type("integer", constraint=constraint([(number, number)]))


def clash(a: Type, b: Type) -> bool:
    """Whether two types are alike for the choice of an overload, which ignores widths and constraints."""
    if "unknown" in (a.kind, b.kind) or (a.name and a.name == b.name):
        return True
    return a.kind not in STRUCTURED and _alike(a, b) and all(map(clash, a.parts, b.parts))


def _alike(a: Type, b: Type) -> bool:
    return (a.kind, a.labels, len(a.parts)) == (b.kind, b.labels, len(b.parts))


def contains(of: Type, kind: str) -> bool:
    return of.kind == kind or (not of.name and any(contains(part, kind) for part in of.parts))


def comparable(a: Type, b: Type) -> bool:
    return a.may_be(*SINGULAR) and b.may_be(*SINGULAR) and clash(a, b) and not differ(a.size, b.size)


def satisfies(given: Type, wanted: Type) -> bool:
    """Whether a value of one type can be stored in the other."""
    if "unknown" in (given.kind, wanted.kind):
        return True
    if given.name and wanted.name:
        return given.name == wanted.name
    if not clash(given, wanted) or differ(given.size, wanted.size):
        return False
    if wanted.constraint:
        return given.constraint is not None and not escapes(given.constraint, wanted.constraint)
    if wanted.kind == "bits" and (given.name or given.fields):
        return _has_fields(given, wanted)
    return all(map(same if wanted.kind == "array" else satisfies, given.parts, wanted.parts))


def _has_fields(given: Type, wanted: Type) -> bool:
    return given.kind == "unknown" or all(
        len(given.spans.get(name, ())) == len(spans)
        and not any(map(differ, chain(*given.spans[name]), chain(*spans)))
        and _has_fields(given.fields[name], wanted.fields[name])
        for name, spans in wanted.spans.items()
    )


def same(a: Type, b: Type) -> bool:
    return (a.name == b.name or "unknown" in (a.kind, b.kind)) and satisfies(a, b) and satisfies(b, a)


def common(a: Type, b: Type) -> Type | None:
    """The type of an `if` expression whose arms have these types, if it has one."""
    if a.name and a.name == b.name:
        return a
    if "unknown" in (a.kind, b.kind) or (a.kind == b.kind and a.fields and b.fields):
        return UNKNOWN
    if not _alike(a, b) or differ(a.size, b.size):
        return None
    if a.kind in STRUCTURED:
        return UNKNOWN
    if (x := a.constraint) and (y := b.constraint):
        ranges = tuple(dict.fromkeys(x.ranges + y.ranges))
        return Type("integer", constraint=Constraint(ranges, x.whole and y.whole, x.imprecise or y.imprecise))
    parts = [part for part in map(common, a.parts, b.parts) if part]
    keeps_name = a.kind != "integer" and not (a.parts or a.fields or b.fields or (a.name and b.name))
    name = a.name or b.name if keeps_name else ""
    joined = Type(a.kind, name, size=None if b.size is None else a.size, parts=tuple(parts), labels=a.labels)
    return joined if len(parts) == len(a.parts) else None


def instantiated(of: Type, given: Mapping[str, Number]) -> Type:
    """A type from a signature, with a call's parameters put in."""
    if of.name or not given:
        return of
    if old := of.constraint:
        ranges = [(substituted(low, given), substituted(high, given)) for low, high in old.ranges]
        return Type("integer", constraint=constraint(ranges, old.whole))
    parts = tuple(instantiated(part, given) for part in of.parts)
    return replace(of, size=normal(substituted(of.size, given)), parts=parts)
