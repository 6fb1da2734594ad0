"""The AMDGPU properties, and its two models behind one face: `model.topic.function`."""

from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from concrete.amdgpu import banks, booleans, bus, llt, offsets, waterfall, widening
from concrete.amdgpu.vocabulary import Wave
from properties.amdgpu import SUITE
from symbolic.amdgpu import banks as bank_terms
from symbolic.amdgpu import booleans as boolean_terms
from symbolic.amdgpu import bus as bus_terms
from symbolic.amdgpu import llt as llt_terms
from symbolic.amdgpu import offsets as offset_terms
from symbolic.amdgpu import waterfall as waterfall_terms
from symbolic.amdgpu import widening as widening_terms
from symbolic.claims.scenario import Models
from symbolic.terms.dag import Bits

__all__ = ["MODELS", "SUITE"]

# Where a result holds bit-vectors: None for nowhere, a width for all of it, or a tuple of these for its
# fields. A function computes that from the call's arguments.
Widths = Any


def _like(original: Any, parts: Any) -> Any:
    return original._make(parts) if hasattr(original, "_make") else tuple(parts)


def _lowered(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return _like(value, map(_lowered, value))
    return value.value if type(value) is Bits else value


def _lifted(value: Any, widths: Widths) -> Any:
    if widths is None:
        return value
    if not isinstance(value, tuple):
        return Bits(widths, value)  # not masked, so that a value that does not fit shows up as wrong
    each = widths if isinstance(widths, tuple) else [widths] * len(value)
    return _like(value, (_lifted(*pair) for pair in zip(value, each, strict=True)))


def _adapted(module: ModuleType, **results: Widths) -> SimpleNamespace:
    def adapt(function: Callable[..., Any], widths: Widths) -> Callable[..., Any]:
        return lambda *args: _lifted(function(*_lowered(args)), widths(*args) if callable(widths) else widths)

    return SimpleNamespace(**{name: adapt(getattr(module, name), widths) for name, widths in results.items()})


def _mask(*args: Any) -> Widths:
    return args[-1].width


def _wave(wave: Any, *_: Any) -> Widths:
    lanes, size = wave.exec.width, wave.scalars.width
    widths = {"exec": lanes, "saved_exec": lanes, "scalars": size, "results": size}
    return tuple(map(widths.get, Wave._fields))


_OFFSET, _INDEXING = (None, 32, 32), (None, None, 32)

MODELS = Models(
    symbolic=SimpleNamespace(
        banks=bank_terms,
        booleans=boolean_terms,
        bus=bus_terms,
        llt=llt_terms,
        offsets=offset_terms,
        waterfall=waterfall_terms,
        widening=widening_terms,
    ),
    concrete=SimpleNamespace(
        banks=banks,
        booleans=_adapted(
            booleans, vector_to_vcc=_mask, scalar_to_vcc=_mask, any_lane=None, logic=32, scalar_select=32
        ),
        bus=bus,
        llt=_adapted(llt, half=None, split_unequal=None, widen=None, load96=None, read96=96),
        offsets=_adapted(
            offsets,
            local_base_offset=_OFFSET,
            shared_base_offset=_OFFSET,
            buffer_offsets=32,
            scalar_load_offset=64,
            reinsert_index_add=32,
            vector_index=_INDEXING,
            vector_index_corrected=_INDEXING,
        ),
        waterfall=_adapted(
            waterfall,
            read_first_lane=32,
            enter=_wave,
            read_operands=lambda lanes, _: lanes[0].width,
            serve=lambda *a: (_wave(*a), None),
            leave=_wave,
        ),
        widening=_adapted(
            widening,
            extend_low_into_high=32,
            extend=64,
            sext_inreg=64,
            sext_inreg_corrected=64,
            unpack=32,
            packed=32,
        ),
    ),
)
