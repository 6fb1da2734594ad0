"""A case: one op, its operands and the state that it starts from. docs/formats.md has the file format."""

from dataclasses import dataclass, field
from typing import Any

from concrete.pto.vocabulary import OPS, DataType, Layout, Pad

# Tile numbers, words and sizes are plain integers; so are Pad and DataType.
Argument = int | tuple[int, ...]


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


@dataclass(frozen=True)
class Case:
    id: str
    op: str
    args: dict[str, Any]  # an Argument if the case is modelled, and otherwise as in the file
    tiles: dict[int, TileCase] = field(default_factory=dict)
    memory: dict[int, int] = field(default_factory=dict)  # address to byte; the rest is zero
    pad: Pad = Pad.Null
    ring: int = 0
    capture: bool = False
    agent: int = 0
    acquire: bool = False
    release: bool = False
    reservation: int | None = None  # the reserved address, if there is one
    # Further ASL globals, by path, such as "_PC" or "_TrapContexts[1].tpc". Only --spec has them.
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
        """Whether it is a case of the twelve ops that have models. Any other runs only from a spec."""
        return self.op in OPS and self.form is None
