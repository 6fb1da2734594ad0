"""A case: one op, its operands and the state that it starts from. docs/formats.md has the file format."""

import builtins
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from concrete.pto.ambient import number
from concrete.pto.vocabulary import OPS, DataType, Layout, Operand, Pad

# Tile numbers, words and sizes are plain integers; so are Pad and DataType.
Argument = int | tuple[int, ...]
_LABELS: dict[Operand, type[IntEnum]] = {Operand.PAD: Pad, Operand.DATA_TYPE: DataType}


@dataclass(frozen=True)
class TileCase:
    capacity: int
    valid: tuple[int, int]
    dtype: DataType = DataType.U8
    layout: Layout = Layout.RowMajor
    predicate: bool = False
    rows: int | None = None  # predicate tiles only
    columns: int | None = None  # all but CUBE tiles
    # An element takes its value from `elements`, else from `values`, else from `fill`. None: not written.
    values: tuple[tuple[int | None, ...], ...] | None = None
    fill: int | None = None
    elements: dict[tuple[int, int], int | None] = field(default_factory=dict)
    # Payload words that an earlier allocation left behind, by storage index.
    stale: dict[int, int] = field(default_factory=dict)
    # Further arguments of the spec's allocator, by name. A data type or a layout here is one that only the
    # spec knows, and takes the place of `dtype` or `layout`.
    allocation: dict[str, Any] = field(default_factory=dict)

    def writes(self) -> list[tuple[int, int, int]]:
        """The row, column and value of each element that is written before the op runs."""
        chosen: dict[tuple[int, int], int | None] = {}
        if self.values is not None:
            chosen = {(r, c): value for r, row in enumerate(self.values) for c, value in enumerate(row)}
        elif self.fill is not None:
            chosen = {(r, c): self.fill for r in range(self.valid[0]) for c in range(self.valid[1])}
        return [(r, c, value) for (r, c), value in (chosen | self.elements).items() if value is not None]

    def holding(self, element: Callable[[int, int], int | None]) -> "TileCase":
        """With `element(row, column)` in its valid region, and nothing else written."""
        rows, columns = map(range, self.valid)
        values = tuple(tuple(element(row, column) for column in columns) for row in rows)
        return replace(self, values=values, fill=None, elements={})

    def filled_with(self, value: int | None) -> "TileCase":
        return replace(self, values=None, fill=value, elements={})


@dataclass(frozen=True)
class Case:
    id: str
    op: str
    args: dict[str, Any]  # as in the file
    tiles: dict[int, TileCase] = field(default_factory=dict)
    # All other state that is not as after the reset, by path, such as "_PC" or "_Memory[256]".
    globals: dict[str, Any] = field(default_factory=dict)
    # The loop indices at which `ARBITRARY: boolean` is TRUE. For a scatter: (position, candidate).
    choices: frozenset[tuple[int, ...]] = frozenset()
    bypass_legality: bool = False
    racy: bool = False
    expect: dict[str, Any] | None = None  # as in the file, with values in canonical form
    # For a counterexample: the property that it refutes, and the values that the property picked.
    property: str | None = None
    inputs: dict[str, int] = field(default_factory=dict)
    # Which of an instruction's encodings it is, or by which way a tile op is reached.
    form: str | None = None

    def is_modelled(self) -> bool:
        """Whether the hand-written models can run it. Any other case runs only from a spec."""
        return self.op in OPS and self.form is None

    def operands(self) -> dict[str, Argument]:
        """The arguments of such a case, as the models take them."""
        return {name: _operand(kind, self.args[name]) for name, kind in OPS[self.op].items()}

    def having(self, data: Mapping[str, Any]) -> "Case":
        return replace(self, globals={**self.globals, **data})

    def with_tiles(self, tiles: Mapping[int, TileCase]) -> "Case":
        return replace(self, tiles={**self.tiles, **tiles})

    def with_args(self, args: Mapping[str, Any]) -> "Case":
        return replace(self, args={**self.args, **args})

    @builtins.property
    def size(self) -> int:
        """The elements in its valid regions."""
        return sum(rows * columns for rows, columns in (tile.valid for tile in self.tiles.values()))


def _operand(kind: Operand, datum: Any) -> Argument:
    if kind is Operand.WORD_PER_PE:
        return tuple(map(number, datum))
    if labels := _LABELS.get(kind):
        return labels[datum.rpartition("_")[2]] if isinstance(datum, str) else labels(datum)
    return number(datum)


def spelt(op: str, operands: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `Case.operands`."""

    def datum(kind: Operand, value: Any) -> Any:
        if labels := _LABELS.get(kind):
            return labels(value).name
        return (
            list(map(hex, value))
            if kind is Operand.WORD_PER_PE
            else hex(value)
            if kind is Operand.WORD
            else value
        )

    return {name: datum(kind, operands[name]) for name, kind in OPS[op].items()}
