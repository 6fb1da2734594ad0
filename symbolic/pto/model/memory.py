"""Probes, faults, loads, stores and events in the hand-written model. Translation is the identity."""

from concrete.pto.vocabulary import Fault
from symbolic.pto.interface import EVENT_BUFFER, MEMORY_BYTES, Record, access_at, traced
from symbolic.running.run import Run, Site, Step
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Int, Sort, Term, Value, Word, interval, is_op
from symbolic.terms.loop_terms import Function

_UNPRIVILEGED_END, _GRANULE = 3072, 64


def shift_and_add(left: Word, right: Word) -> Word:
    total: Word = bits.zeros(64)
    for position in range(64):
        total = ops.ite(bits.bit(right, position), total + bits.shift_left(left, position), total)
    return total


# No solver sees through two 64-bit multipliers, and no property needs more than that equal inputs agree.
PRODUCT = Function("product", Sort("bits", 64), definition=bits.mul)


def multiply(left: Word, right: Word) -> Word:
    if type(left) is not Term and type(right) is not Term:
        return bits.mul(left, right)
    return (
        PRODUCT(left, right)
        if type(right) is Term and not is_op(right, "table")
        else shift_and_add(left, right)
    )


def probe(state: Record, address: Word, size: Int, carried: Value) -> Step:
    """An iteration that goes on with `carried`, or stops in the state that the fault leaves."""
    start = bits.uint(address)
    beyond = start + size > ops.ite(state.ring >= 2, _UNPRIVILEGED_END, MEMORY_BYTES)
    misaligned = ops.not_(ops.eq(start % size, 0))
    fault = ops.ite(misaligned, Fault.DataAlignment, Fault.DataPage)
    trapped = state.having(fault=fault, fault_address=address, ring=ops.minimum(state.ring, 1))
    return Step(carried, ops.or_(misaligned, beyond), trapped)


def _cell(run: Run, address: Word, offset: int, function: str) -> Int:
    cell = bits.uint(address + offset)
    run.check(cell < MEMORY_BYTES, Site(function))
    return ops.narrow(cell, 0, MEMORY_BYTES - 1)


def load(run: Run, state: Record, agent: Int, address: Word, size: Int) -> tuple[Word, Record]:
    def byte(offset: int) -> Word:
        def read() -> Word:
            byte: Word = values.get(state.memory, _cell(run, address, offset, "ReadMemoryByte"))
            return byte

        return run.branch(offset < size, read, lambda: bits.zeros(8))

    value: Word = bits.zeros(0)
    for offset in range(8):
        value = bits.concat(byte(offset), value)
    return value, _report(
        run, state, Record(store=False, agent=agent, address=address, size=size, value=value)
    )


def store(run: Run, state: Record, address: Word, size: Int, value: Word) -> Record:
    memory = state.memory
    for offset in range(interval(size)[1]):
        with run.when(offset < size):
            cell = _cell(run, address, offset, "WriteMemoryByte")
        memory = values.merge(
            offset < size, values.put(memory, cell, bits.extract(value, 8 * offset, 8)), memory
        )
    start, granule = bits.uint(address), bits.uint(state.reservation & bits.const(64, -_GRANULE))
    overlaps = ops.and_(start < granule + _GRANULE, granule < start + size)
    state = state.having(memory=memory, reserved=ops.and_(state.reserved, ops.not_(overlaps)))
    return _report(run, state, Record(store=True, agent=state.agent, address=address, size=size, value=value))


def _report(run: Run, state: Record, access: Record) -> Record:
    access = access.having(order=ops.ite(state.acquire, 1, 0) + ops.ite(state.release, 2, 0))
    if run.constant:  # a proof assumes that the buffer has room, and `event-capture` is about the rest
        state = capture(run, state, access)
    return state.having(trace=traced(state.trace, access))


def capture(run: Run, state: Record, access: Record) -> Record:
    """Add to the spec's buffer. A store ranks above every earlier one to its location."""
    if state.capture is False:
        return state
    rank: Int = 1
    for position in range(state.captured.count):
        earlier = access_at(state.captured, position)
        same = ops.and_(
            earlier.store, ops.eq(earlier.address, access.address), ops.eq(earlier.size, access.size)
        )
        rank += ops.ite(same, 1, 0)
    run.check(ops.implies(access.store, rank < EVENT_BUFFER), Site("NextMemoryCoherenceRank"))
    run.check(state.captured.count < EVENT_BUFFER, Site("AddMemoryEvent"))
    return state.having(captured=traced(state.captured, access))
