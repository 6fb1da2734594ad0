"""What a property is: a function that yields claims about a scenario, whichever model is behind it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from symbolic.claims.claim import Claim
from symbolic.claims.scenario import Domain
from symbolic.terms.dag import Bool


@dataclass(frozen=True)
class Defect:
    """A known defect: a narrow condition on the inputs, inside which some properties are refuted."""

    id: str
    summary: str
    condition: Callable[[Any], Bool]
    explained: Callable[[Any], dict[str, Any]] = lambda _: {}
    """In a replay inside it, more for the counterexample's `detail`."""


Check = Callable[[Any], Iterable[Claim]]


@dataclass(frozen=True)
class Property:
    system: str
    op: str
    id: str
    check: Check
    domain: Domain
    defects: tuple[Defect, ...] = ()
    origin: str | None = None
    """None if it is built in. For a user's, a hash of their file, or "" if it comes from no file."""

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
