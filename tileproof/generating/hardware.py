"""What a case must be for hardware to run it: values of their width, sizes that encode, and real results."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from concrete.errors import InputError, resolve
from concrete.pto import profile
from concrete.pto.case import Case, TileCase
from concrete.pto.datatypes import BITS
from concrete.pto.vocabulary import DataType
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.spec import Spec
from symbolic.asl.types import Label
from symbolic.terms.dag import Value

_NO_DATA = ("index", "indices", "offsets", "mask")  # in the names of operands that `--dtype` is not about


class Wishes(NamedTuple):
    dtypes: Sequence[str] = ()  # with none, any will do
    raw: bool = False  # whether all that the spec accepts will do

    @classmethod
    def of(cls, dtypes: Iterable[str], raw: bool, spec: Spec | None) -> "Wishes":
        """Raises InputError for a name that is no data type. Each may be a list, with commas."""
        labels = (each for each in (spec.labels if spec else ()) if each.startswith(profile.DATA_TYPE_))
        known = [each.removeprefix(profile.DATA_TYPE_) for each in labels] or list(DataType.__members__)
        names = (name.strip().removeprefix(profile.DATA_TYPE_) for each in dtypes for name in each.split(","))
        return cls([resolve(name, known, "data type") for name in names], raw)

    @property
    def labels(self) -> list[str]:
        return [profile.DATA_TYPE_ + each for each in self.dtypes]

    @property
    def takes_placeholders(self) -> bool:
        """To name a data type is to ask for its results, whatever arithmetic gives them."""
        return self.raw or bool(self.dtypes)

    def refuse_types(self, op: str) -> None:
        if self.dtypes:
            raise InputError(f"a data type is for tiles, and {op} has none")

    def fitted(
        self, case: Case, operands: dict[str, object], width: Callable[[TileCase], int]
    ) -> Case | None:
        """As hardware would hold it, which may change its outcome. None if it lacks the data types."""
        data = (n for name, n in operands.items() if holds_data(name))
        tiles = (case.tiles[n] for n in data if type(n) is int and n in case.tiles)
        if self.dtypes and not any(_type_of(each) in self.dtypes for each in tiles if not each.predicate):
            return None
        return case if self.raw else case.with_tiles({n: _held(t, width(t)) for n, t in case.tiles.items()})


def holds_data(operand: str) -> bool:
    return not any(word in operand for word in _NO_DATA)


def modelled_width(tile: TileCase) -> int:
    return 1 if tile.predicate else BITS[tile.dtype]


def _type_of(tile: TileCase) -> str:
    return str(tile.allocation.get("data_type", tile.dtype.name)).removeprefix(profile.DATA_TYPE_)


def _held(tile: TileCase, width: int) -> TileCase:
    """An instruction encodes a capacity by its logarithm."""

    def cut(value: int | None) -> int | None:
        return value and value % (1 << width)

    held = replace(
        tile,
        capacity=1 << (tile.capacity - 1).bit_length() if tile.capacity else 0,
        values=tile.values and tuple(tuple(map(cut, row)) for row in tile.values),
        fill=cut(tile.fill),
        elements={at: cut(value) for at, value in tile.elements.items()},
        stale={},
    )
    return tile if held == tile else held


def noting_placeholders(found: set[str]) -> dict[str, Hook]:
    """Hooks that add to `found` each function which stands in for floating-point arithmetic, as it runs."""

    def noting(frame: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]) -> Value:
        if _stands_in([each.name for each in args if isinstance(each, Label)]):
            found.add(frame.signature.name)
        return proceed(args)

    return dict.fromkeys(profile.PLACEHOLDERS, noting)


def _stands_in(labels: Collection[str]) -> bool:
    types = [each for each in labels if each.startswith(profile.DATA_TYPE_)]
    is_of_integers = types and all(map(profile.INTEGER_TYPE.fullmatch, types))
    return not is_of_integers and profile.EXACT.isdisjoint(labels)
