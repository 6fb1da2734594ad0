"""How a property says that it is about all operands and pre-states of a PTO op.

This is only the declaration. `tileproof.pto.domain` turns it into transitions to prove and cases to replay.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from symbolic.claims.scenario import Domain, Models
from symbolic.pto.model.builtin import Builtin


@dataclass(eq=False)
class Operands(Domain):
    bypass: bool = False  # also run the handler as if its legality check had passed
    partner: str | None = None  # a second op that the property runs
    result_like: str | None = None  # the partner writes a tile of its own, as wide as this operand
    spec_only: bool = False  # the property is not about the hand-written models
    needs: Sequence[str] = ()  # the property does not apply to a spec that lacks these declarations

    def ops(self, op: str) -> tuple[str, ...]:
        return (op, self.partner) if self.partner else (op,)

    def applies(self, op: str, models: Models) -> bool:
        if self.spec_only and type(models.symbolic) is Builtin:
            return False
        return not self.lacking(models) and all(map(models.symbolic.has, self.ops(op)))

    def lacking(self, models: Models) -> list[str]:
        return lacking_in(models, self.needs)


def lacking_in(models: Models, needs: Sequence[str]) -> list[str]:
    """The declarations that a spec does not have. The hand-written model is asked for none."""
    if type(models.symbolic) is Builtin:
        return []
    return [name for name in needs if name not in models.symbolic.spec.declarations]


OPERANDS = Operands()
