"""How captured events are tied to each other. Only a spec's own ASL has these ties."""

from collections.abc import Iterator, Sequence

from concrete.pto import profile
from properties.pto.suite import SUITE
from symbolic.claims.claim import Claim, same
from symbolic.claims.scenario import Scenario
from symbolic.pto.interface import AT_REST, Record, State, any_accesses
from symbolic.pto.operands import SpecsWith
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Int, Unsupported

_FIELDS = ("write_performed", "coherence_rank", "read_from")


def _stores_to(event: Record, earlier: Sequence[Record]) -> list[Bool]:
    return [
        ops.and_(each.store, ops.eq(each.address, event.address), ops.eq(each.size_bytes, event.size_bytes))
        for each in earlier
    ]


def _rank(event: Record, earlier: Sequence[Record]) -> Int:
    highest: Int = 0
    for collides, each in zip(_stores_to(event, earlier), earlier, strict=True):
        highest = ops.ite(ops.and_(collides, each.coherence_rank > highest), each.coherence_rank, highest)
    return highest + 1


def _source(event: Record, earlier: Sequence[Record]) -> Int:
    latest: Int = 0
    for n, collides in enumerate(_stores_to(event, earlier)):
        latest = ops.ite(ops.and_(collides, ops.eq(earlier[n].write_value, event.read_value)), n, latest)
    return latest


def _captured(s: Scenario, run: Run, state: State, access: Record, position: int) -> tuple[State, Record]:
    after = s.model.capture(run, state, access)
    event = Record(after[profile.EVENTS].get(position), store=access.store)
    if missing := [name for name in _FIELDS if name not in event]:
        raise Unsupported(f"the spec's events have no {missing[0]}")
    return after, event


@SUITE.property("event-ties", "STORAGE", domain=SpecsWith(needs=profile.EVENT_TIES))
def event_ties(s: Scenario) -> Iterator[Claim]:
    """A captured store ranks next after those to its location, and a load names the store that it read."""
    state, run = s.model.start(AT_REST.having(capture=True), {}), Run(choices=Choices())
    # Addresses, sizes and values are the buffer's own; `event-capture` shows that they are the reported ones.
    earlier: list[Record] = []
    for n, access in enumerate(any_accesses(s.pick.boolean, s.pick.integer, s.pick.bits)):
        # Each kind is tried apart: a solver takes ten times as long over the two merged.
        for store in (False, True):
            step = Run(choices=Choices())
            event = _captured(s, step, state, access.having(store=store), n)[1]
            given = ops.not_(ops.or_(run.failed, step.failed))
            rank, source = (_rank(event, earlier), 0) if store else (0, _source(event, earlier))
            yield same("only a store performs a write", event.write_performed, store, given=given)
            yield same("a store takes its location's next rank", event.coherence_rank, rank, given=given)
            yield same(
                "a load reads from the latest store of its value", event.read_from, source, given=given
            )
        state, event = _captured(s, run, state, access, n)
        earlier.append(event)
