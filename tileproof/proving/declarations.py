"""The public functions with which users state properties, known defects and invariants of their own."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

from concrete.errors import InputError
from concrete.pto.vocabulary import OPS
from properties.pto.any_op import CATALOGUE
from symbolic.claims.claim import Claim
from symbolic.claims.properties import Check, Defect, Suite
from symbolic.pto.spec.totality import FormDefect, Invariant
from symbolic.terms.dag import BOOL, Bool, Term
from tileproof.proving import any_op, systems
from tileproof.proving.operands import OPERANDS
from tileproof.proving.own import Accepted, collecting

Condition = Callable[[Any], Bool]


def property_of(*ops: str, id: str | None = None) -> Callable[[Check], Suite]:
    """Make a function that yields claims about a transition into a property of PTO ops, for `prove`."""
    chosen = _ops(ops, 'property_of("MGATHER", "MGATHER_MASK")')

    def decorate(function: Check) -> Suite:
        name = _id_of(function, id, "a property")
        # A saved counterexample names its property, and `run` would replay the wrong one.
        built_in = [prop.id for prop in systems.properties_of(systems.PTO)]
        if name in built_in or (set(chosen) - set(OPS) and name in [each.id for each in CATALOGUE]):
            raise InputError(f"a built-in property is called {name!r}; give yours another id")
        suite = Suite(systems.PTO)
        for op in chosen:
            domain = OPERANDS if op in OPS else any_op.SOME_SHAPES
            suite.property(name, op, domain=domain)(_checked(function, name))
        suite.properties = [replace(prop, origin="") for prop in suite.properties]
        collecting().properties += suite.properties
        return suite

    return decorate


def _checked(function: Check, name: str) -> Check:
    """Python would take a word, a number or an empty list for a truth value, and might then prove it."""

    @wraps(function)
    def check(transition: Any) -> Iterator[Claim]:
        claims: object = function(transition)
        for claim in claims if isinstance(claims, Iterable) else [claims]:
            if not isinstance(claim, Claim) or not isinstance(claim.says, str):
                raise InputError(f'{name} must yield claims, as in `yield Claim("what it says", condition)`')
            parts = claim.holds if isinstance(claim.holds, Sequence) else [claim.holds]
            if not parts or not all(map(_is_condition, [claim.given, *parts])):
                raise InputError(
                    f"{name}: in the claim {claim.says!r}, `holds` and `given` must be conditions,"
                    " such as comparisons or results of and_(), or_() and not_()"
                )
            if claim.element is not None and not _is_element(claim.element, transition):
                raise InputError(f"{name}: in the claim {claim.says!r}, `element` is (operand, row, column)")
            yield claim

    return check


def _is_condition(value: object) -> bool:
    return type(value) is bool or (isinstance(value, Term) and value.sort == BOOL)


def _is_element(value: object, transition: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 3 and value[0] in transition.args


def known_defect(
    *ops: str, breaks: str | Sequence[str], id: str | None = None
) -> Callable[[Condition], Defect]:
    """Accept that some properties are refuted where a function of the transition holds, and only there."""
    chosen, ids = (
        _ops(ops, 'known_defect("TSHUF", breaks="total")'),
        [breaks] if isinstance(breaks, str) else breaks,
    )
    if not isinstance(ids, Sequence) or not ids or not all(isinstance(each, str) for each in ids):
        raise InputError('breaks: expected the ids of properties, as in breaks=["total", "placement"]')

    def decorate(function: Condition) -> Defect:
        name = _id_of(function, id, "a known defect")

        def condition(transition: Any) -> Bool:
            if not _is_condition(found := function(transition)):
                raise InputError(f"{name} must return a condition, such as a comparison")
            return found

        defect = Defect(name, " ".join((function.__doc__ or "").split()), condition)
        collecting().defects.append(Accepted(defect, chosen, [each.strip().lower() for each in ids]))
        return defect

    return decorate


def known_asl_defect(id: str, *ops: str, when: str, summary: str = "") -> None:
    """Accept that some scalar instructions or commands are not `total` where an ASL expression holds."""
    if not ops or not all(isinstance(op, str) for op in ops):
        raise InputError('name the instructions, as in known_asl_defect("late-trap", "LW", when="...")')
    collecting().form_defects.append(FormDefect(_id(id), str(summary), ops, _expression(when)))


def fixed_defects(*ids: str) -> None:
    """Stop accepting some built-in defects, so that a spec in which one comes back is refuted."""
    collecting().fixed += (str(each).strip().lower() for each in ids)


def invariant(id: str, holds: str) -> None:
    """An ASL expression that `total` may assume before a scalar instruction or a command, and must prove."""
    collecting().invariants.append(Invariant(_id(id), _expression(holds)))


def _expression(text: object) -> str:
    if not isinstance(text, str) or not text.strip() or re.search(r";|//|/\*", text):
        raise InputError(f"expected one ASL expression, as text with no comment, got {text!r}")
    return " ".join(text.split())


def _ops(ops: Sequence[object], example: str) -> list[str]:
    if not ops or not all(isinstance(op, str) for op in ops):
        raise InputError(f"name the ops, as in @tileproof.{example}")
    # It may be any tile op of the spec, which has yet to be read. So `prove` checks the names.
    names = list(dict.fromkeys(str(op).strip().upper() for op in ops))
    collecting().note_ops(names)
    return names


def _id_of(function: Callable[..., object], id: str | None, what: str) -> str:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InputError(f"{what} is a function of one argument, the transition") from None
    return _id(getattr(function, "__name__", "").strip("_").replace("_", "-").lower() if id is None else id)


def _id(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9]+(-+[a-z0-9]+)*", name):
        raise InputError(f'{name!r} cannot be an id; give one such as id="stays-defined"')
    return name
