"""The ops. Each is a legality predicate and a handler, both called as f(state, **operands).

An ASL handler's opening `assert TileOperandsLegal_*` has no counterpart: `step` has either just
evaluated that predicate or is bypassing it.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from concrete.errors import InputError
from concrete.pto.case import Argument
from concrete.pto.checks import SpecError
from concrete.pto.machine import State
from concrete.pto.ops import cells, rearrangement, transfers
from concrete.pto.vocabulary import Fault, Outcome

REGISTRY: dict[str, tuple[Callable[..., bool], Callable[..., None]]] = {
    "TEXTRACT": (rearrangement.textract_legal, rearrangement.textract),
    "TINSERT": (rearrangement.tinsert_legal, rearrangement.tinsert),
    "TCONCAT": (rearrangement.tconcat_legal, rearrangement.tconcat),
    "TPERMUTE": (cells.tpermute_legal, cells.tpermute),
    "TSHUF": (cells.tshuf_legal, cells.tshuf),
    "TPACK": (cells.tpack_legal, cells.tpack),
    "TUNPACK": (cells.tunpack_legal, cells.tunpack),
    "MGATHER": (transfers.mgather_legal, transfers.mgather),
    "MGATHER_MASK": (transfers.mgather_mask_legal, transfers.mgather),
    "MSCATTER": (transfers.mscatter_legal, transfers.mscatter),
    "MSCATTER_MASK": (transfers.mscatter_mask_legal, transfers.mscatter),
    "TPREFETCH": (transfers.tprefetch_legal, transfers.tprefetch),
}


class StepResult(NamedTuple):
    outcome: Outcome
    state: State  # after a spec_error, the state at that moment
    function: str | None = None  # the ASL function of a spec_error


def legal(state: State, op: str, args: Mapping[str, Argument]) -> bool:
    legality, _ = REGISTRY[op]
    return legality(state, **args)


def step(
    state: State,
    op: str,
    args: Mapping[str, Argument],
    choices: frozenset[tuple[int, ...]] = frozenset(),
    bypass_legality: bool = False,
) -> StepResult:
    """Run one op on a copy of `state`."""
    if op not in REGISTRY:
        raise InputError(f"{op} has no built-in model; give a spec to run it on")
    _, handler = REGISTRY[op]
    after = state.copy()
    after.fault, after.fault_address = Fault.NoFault, 0
    after.accesses, after.tile_written, after.choices = [], False, choices
    try:
        if not bypass_legality and not legal(after, op, args):
            return StepResult(Outcome.illegal, after)
        handler(after, **args)
    except SpecError as error:
        return StepResult(Outcome.spec_error, after, error.function)
    return StepResult(Outcome.ok if after.fault == Fault.NoFault else Outcome.fault, after)
