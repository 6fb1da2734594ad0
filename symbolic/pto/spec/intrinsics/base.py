"""The base class of intrinsics, and what one may ask of its spec."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from symbolic.asl import effects
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Globals
from symbolic.asl.routines import Hook
from symbolic.pto.interface import Record
from symbolic.pto.spec.names import Names
from symbolic.terms.dag import Value

Proceed = Callable[[Sequence[Value]], Value]  # runs the function's own body


class BoundSpec(Protocol):
    """What an intrinsic may ask of the spec that it serves."""

    executor: Executor

    @property
    def names(self) -> Names: ...

    def reset(self) -> Globals: ...

    def tile(self, theirs: Mapping[str, Value]) -> Record: ...

    def with_tile_fields(
        self, theirs: Mapping[str, Value], fields: Mapping[str, Value]
    ) -> dict[str, Value]: ...


class Intrinsic(ABC):
    def __init__(self, bound: BoundSpec) -> None:
        self.bound, self.executor = bound, bound.executor

    @abstractmethod
    def hooks(self) -> Mapping[str, Hook]:
        """What runs in place of each function, by its name."""

    def is_pure(self, function: str) -> bool:
        return not self.executor.effects([function])[0] and self.is_plain(function)

    def is_plain(self, function: str) -> bool:
        """Whether it neither prints, chooses nor throws. A replacement would show a throw as a failure."""
        return not effects.mentions(self.executor.spec, function, ("throw", "ARBITRARY", *effects.PRINTING))
