"""What a property is: a function that yields claims about a scenario, whichever model is behind it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from properties.scenario import Domain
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
    address: Int = None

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


@dataclass(frozen=True)
class Defect:
    """A known defect: a narrow condition on the inputs, inside which some properties are refuted."""

    id: str
    summary: str
    condition: Callable[[Any], Bool]


# Inside a defect the engine tries the smallest cases first, and spends no time on vacuity.
ANYWHERE = Defect("anywhere", "Any input may show it.", lambda _: True)


Check = Callable[[Any], Iterable[Claim]]


@dataclass(frozen=True)
class Property:
    system: str
    op: str
    id: str
    check: Check
    domain: Domain
    defects: tuple[Defect, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.op}-{self.id}"

    @property
    def summary(self) -> str:
        return " ".join((self.check.__doc__ or "").split("\n\n")[0].split())


@dataclass
class Suite:
    """The properties of one system, collected by a decorator."""

    system: str
    properties: list[Property] = field(default_factory=list)

    def property(
        self, id: str, *ops: str, domain: Domain, defects: Sequence[Defect] = ()
    ) -> Callable[[Check], Check]:
        def register(check: Check) -> Check:
            self.properties += [Property(self.system, op, id, check, domain, tuple(defects)) for op in ops]
            return check

        return register
