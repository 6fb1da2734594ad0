"""Intrinsics: functions of the spec that a proof replaces by something that solvers handle better.

None is trusted by its name. Each replacement is proved against the text at hand before it is used, and
where that fails the function's own body runs.
"""

from typing import TypeVar, cast

from symbolic.pto.spec.intrinsics.arithmetic import WordArithmetic
from symbolic.pto.spec.intrinsics.base import BoundSpec, Intrinsic
from symbolic.pto.spec.intrinsics.recorders import EVENT_GLOBALS, TRACE, Recorders
from symbolic.pto.spec.intrinsics.storage_indices import StorageIndices

__all__ = ["EVENT_GLOBALS", "TRACE", "Intrinsics", "Recorders", "StorageIndices"]

_KINDS: tuple[type[Intrinsic], ...] = (WordArithmetic, Recorders, StorageIndices)
_I = TypeVar("_I", bound=Intrinsic)


class Intrinsics:
    """Every intrinsic, for one spec."""

    def __init__(self, bound: BoundSpec) -> None:
        self._by_kind = {kind: kind(bound) for kind in _KINDS}
        self.hooks = {name: hook for each in self._by_kind.values() for name, hook in each.hooks().items()}

    def __getitem__(self, kind: type[_I]) -> _I:
        return cast(_I, self._by_kind[kind])
