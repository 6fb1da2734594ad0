"""How a property says that it is about all operands and pre-states of a PTO op.

This is only the declaration. `tileproof.proving.operands` makes transitions and replays of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from symbolic.claims.scenario import Domain, Models
from symbolic.pto.model.builtin import Builtin


@dataclass(eq=False)
class SpecsWith(Domain):
    """For a property of a spec's own ASL. As it stands, all its inputs are picked by name."""

    needs: Sequence[str] = ()  # it does not apply to a spec that lacks these declarations
    spec_only: bool = True  # nor to the hand-written models

    def __post_init__(self) -> None:
        super().__init__()

    def applies(self, op: str, models: Models) -> bool:
        return not (self.spec_only and type(models.symbolic) is Builtin) and not self.lacking(models)

    def lacking(self, models: Models) -> list[str]:
        asked = () if type(models.symbolic) is Builtin else self.needs
        return [name for name in asked if name not in models.symbolic.spec.declarations]


@dataclass(eq=False)
class Operands(SpecsWith):
    spec_only: bool = False
    bypass: bool = False  # also run the handler as if its legality check had passed
    partner: str | None = None  # a second op that the property runs
    result_like: str | None = None  # the partner writes a tile of its own, as wide as this operand

    def ops(self, op: str) -> tuple[str, ...]:
        return (op, self.partner) if self.partner else (op,)

    def applies(self, op: str, models: Models) -> bool:
        return super().applies(op, models) and all(map(models.symbolic.has, self.ops(op)))


OPERANDS = Operands()
