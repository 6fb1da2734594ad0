"""Commit orders for a scatter whose lanes collide."""

from collections import Counter
from collections.abc import Sequence

from concrete.pto import profile
from concrete.pto.case import Case
from concrete.pto.checks import SpecError
from concrete.pto.machine import Access, load
from concrete.pto.ops import step


def choices_for_order(order: Sequence[int]) -> frozenset[tuple[int, ...]]:
    """The choices under which the selection swap commits the active lanes, numbered from 0, in `order`."""
    lane_at = list(range(len(order)))
    position_of = list(range(len(order)))
    choices = set()
    for position, lane in enumerate(order):
        candidate = position_of[lane]
        if candidate != position:
            choices.add((position, candidate))
            lane_at[candidate] = lane_at[position]
            position_of[lane_at[candidate]] = candidate
    return frozenset(choices)


def choices_for_expect(case: Case) -> frozenset[tuple[int, ...]]:
    """Choices that produce `case.expect` if any do. Only a run with them shows whether they did."""
    expect = case.expect or {}
    try:
        state = load(case.having({profile.CAPTURE: False}))
    except SpecError:
        return case.choices
    lanes = step(state, case.op, case.operands(), bypass_legality=case.bypass_legality).state.accesses
    if "function" in expect:
        keys = _overflow_keys(lanes, expect["function"])
    else:
        for address, byte in expect.get("changed", {}).items():
            state.memory[int(address, 16)] = int(byte, 16)
        # Lanes are aligned and equally wide, so they collide wholly or not at all. Let the winners go last.
        keys = [
            lane.value == int.from_bytes(state.memory[lane.address : lane.address + lane.size], "little")
            for lane in lanes
        ]
    return choices_for_order(sorted(range(len(lanes)), key=keys.__getitem__))


def _overflow_keys(lanes: list[Access], function: str) -> list[int]:
    """Under capture the order decides what runs out first: one address's ranks, or the event buffer."""
    stores: Counter[int] = Counter()
    turns = []
    for lane in lanes:
        stores[lane.address] += 1
        turns.append(stores[lane.address])
    if function != "NextMemoryCoherenceRank" or not lanes:
        return turns
    [(busiest, _)] = stores.most_common(1)
    return [lane.address != busiest for lane in lanes]
