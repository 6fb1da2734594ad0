"""Probes, faults, loads, stores and their events. Address translation is the identity in this spec."""

from concrete.pto.ambient import MEMORY_BYTES
from concrete.pto.checks import require
from concrete.pto.machine import Access, State
from concrete.pto.vocabulary import Fault

EVENT_BUFFER = 16
UNPRIVILEGED_END = 3072
RESERVATION_GRANULE = 64


def faults(state: State, address: int, size: int) -> bool:
    """ProbeTileMemoryAccess and RaiseDataAccessFault: take the fault, if there is one."""
    if address % size != 0:
        state.fault = Fault.DataAlignment
    elif address + size > (UNPRIVILEGED_END if state.ring >= 2 else MEMORY_BYTES):
        state.fault = Fault.DataPage
    else:
        return False
    state.fault_address = address
    state.ring = min(state.ring, 1)  # TrapTargetForFault
    return True


def load_element(state: State, agent: int, address: int, size: int) -> int:
    """LoadTranslatedUnsigned and RecordLoadEventForAgent."""
    value = int.from_bytes(state.memory[address : address + size], "little")
    record(state, Access(False, agent, address, size, value, _order(state)))
    return value


def store_element(state: State, address: int, size: int, word: int) -> None:
    """StoreTileMemoryElement and RecordStoreEvent. No scatter gets here with a four-bit type."""
    value = word & ((1 << 8 * size) - 1)
    state.memory[address : address + size] = value.to_bytes(size, "little")
    if state.reservation is not None:
        granule = state.reservation - state.reservation % RESERVATION_GRANULE
        if address < granule + RESERVATION_GRANULE and granule < address + size:
            state.reservation = None
    record(state, Access(True, state.agent, address, size, value, _order(state)))


def _order(state: State) -> int:
    """CurrentBundleMemoryOrder."""
    return state.acquire + 2 * state.release


def record(state: State, access: Access) -> None:
    if state.capture:
        rank = 1 + sum(e.store and (e.address, e.size) == (access.address, access.size) for e in state.events)
        require(not access.store or rank < EVENT_BUFFER, "NextMemoryCoherenceRank")
        require(len(state.events) < EVENT_BUFFER, "AddMemoryEvent")
        state.events.append(access)
    state.accesses.append(access)
