"""The suite, and the picks that its topics share."""

from concrete.amdgpu.vocabulary import Bank
from symbolic.claims.properties import Suite
from symbolic.claims.scenario import Domain, Scenario
from symbolic.terms.dag import Int, Word

SUITE = Suite("amdgpu")
WHOLE = Domain()
WAVES = Domain((32, 64))


def pick_bank(s: Scenario, name: str, first: Bank = Bank.NONE, last: Bank = Bank.VCC) -> Int:
    return s.pick.integer(name, int(first), int(last))


def pick_generation(s: Scenario, name: str = "gfx") -> Int:
    return s.pick.integer(name, 6, 12)


def pick_lanes(s: Scenario, name: str, lanes: int, width: int = 32) -> tuple[Word, ...]:
    return tuple(s.pick.bits(f"{name}{lane}", width) for lane in range(lanes))


def bounded(s: Scenario, description: str) -> None:
    """Say that the picks cover less than LLVM allows, which makes the verdict's scope `bounded`."""
    s.stated_bounds.append(description)
