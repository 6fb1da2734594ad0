"""A claim: one sentence of a property, as a condition on terms or on constants."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from symbolic.terms import ops
from symbolic.terms.dag import BOOL, Bool, Int, Value


@dataclass(frozen=True)
class Claim:
    """Wherever `given` is true, `holds` is. Some input must make `given` true, or the claim is vacuous.

    `says` is the claim as a sentence; it also identifies it across the splits of a proof.
    `holds` may be a list, whose parts are proved one by one.
    """

    says: str
    holds: Bool | Sequence[Bool]
    given: Bool = True
    # What a counterexample shows: two values, and the tile element or the memory byte that they are of.
    expected: Value = None
    actual: Value = None
    element: tuple[Any, ...] | None = None  # operand, row, column
    address: Int | None = None
    defined: tuple[Bool, Bool] = (True, True)  # whether `expected` and `actual` are, if they are elements

    @property
    def parts(self) -> list[Bool]:
        parts = list(self.holds) if isinstance(self.holds, Sequence) else [self.holds]
        for part in parts:
            # Python takes a generator, a function or a bit-vector for true, which would count as a proof.
            if type(part) is not bool and getattr(part, "sort", None) is not BOOL:
                raise TypeError(f"the claim {self.says!r} needs a Boolean or a list of them, not {part!r}")
        return parts


def same(says: str, actual: Value, expected: Value, **details: Any) -> Claim:
    """The claim that two values are equal. `details` are Claim's other fields."""
    return Claim(says, ops.eq(actual, expected), expected=expected, actual=actual, **details)
