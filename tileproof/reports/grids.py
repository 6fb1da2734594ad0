"""Tiles as grids of text, and their drawing in a terminal."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from rich import box
from rich.columns import Columns
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

Shape = tuple[int, int, int, int]  # rows, columns, valid rows, valid columns
Position = tuple[int, int]

WINDOW = 8  # the most rows, and the most columns, that a grid shows


@dataclass(frozen=True)
class Cell:
    text: str
    undefined: bool = False
    padding: bool = False
    marked: bool = False


@dataclass(frozen=True)
class Grid:
    title: str
    rows: tuple[int, ...]  # the numbers of the rows shown
    columns: tuple[int, ...]
    cells: tuple[tuple[Cell, ...], ...]
    shape: Shape  # of the whole tile
    padded: bool = True  # False if the shape is only the valid region, as the rest is not known

    @property
    def caption(self) -> str:
        rows, columns, valid_rows, valid_columns = self.shape
        in_view = sum(not cell.padding for row in self.cells for cell in row)
        whole = f" of {rows}x{columns}" * self.padded
        return f"valid {valid_rows}x{valid_columns}{whole}" + ", part shown" * (
            in_view < valid_rows * valid_columns
        )


def grid(
    title: str, shape: Shape, element: Callable[[int, int], tuple[int, bool]], mark: Position | None = None
) -> Grid:
    """A window on a tile, around `mark`. `element` is called only for what the window shows."""
    rows, columns, valid_rows, valid_columns = shape
    marked_row, marked_column = mark or (0, 0)

    def cell(row: int, column: int) -> Cell:
        value, defined = element(row, column)
        padding = row >= valid_rows or column >= valid_columns
        return Cell(hex(value) if defined else "?", not defined, padding, (row, column) == mark)

    shown_rows = _window(rows, valid_rows, marked_row)
    shown_columns = _window(columns, valid_columns, marked_column)
    cells = tuple(tuple(cell(row, column) for column in shown_columns) for row in shown_rows)
    return Grid(title, shown_rows, shown_columns, cells, shape)


def _window(physical: int, valid: int, focus: int) -> tuple[int, ...]:
    # Padding is mostly all alike, so one line of it will do unless the mark lies further out.
    end = min(physical, max(valid, focus) + 1)
    first = max(0, min(focus - WINDOW // 2, end - WINDOW))
    return tuple(range(first, min(end, first + WINDOW)))


def draw(grids: Iterable[Grid]) -> RenderableType:
    """The grids side by side, as far as the terminal is wide, with a key to the signs that they use."""
    return _Drawing(tuple(grids))


@dataclass(frozen=True)
class _Drawing:
    grids: tuple[Grid, ...]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        grids = [_narrowed(one, options.max_width) for one in self.grids]
        yield Columns([_table(one, options.max_width) for one in grids], padding=(0, 3))
        cells = [cell for one in grids for row in one.cells for cell in row]
        signs = {
            ">x< marked": any(cell.marked for cell in cells),
            "(x) padding": any(cell.padding for cell in cells),
            "? undefined": any(cell.undefined for cell in cells),
        }
        if any(signs.values()):
            yield Text("   ".join(sign for sign, used in signs.items() if used), style="dim")


def _text(cell: Cell) -> Text:
    text = f"({cell.text})" if cell.padding else cell.text
    if cell.marked:
        return Text(f">{text}<", style="bold reverse red")
    return Text(text, style="dim" if cell.padding or cell.undefined else "")


def _narrowed(full: Grid, width: int) -> Grid:
    """Drop the columns furthest from the mark until the grid fits, rather than cut digits off."""
    widths = [
        2 + max([len(str(number)), *(len(_text(row[i])) for row in full.cells)])
        for i, number in enumerate(full.columns)
    ]
    focus = next((i for row in full.cells for i, cell in enumerate(row) if cell.marked), 0)
    room = width - len(str(max(full.rows, default=0)))
    first, end = 0, len(widths)
    while end - first > 1 and sum(widths[first:end]) > room:
        if focus - first > end - 1 - focus:
            first += 1
        else:
            end -= 1
    return replace(full, columns=full.columns[first:end], cells=tuple(row[first:end] for row in full.cells))


def _table(shown: Grid, width: int) -> Table:
    title = "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown.title)
    numbers = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    numbers.add_column(justify="right", style="dim")
    for number in shown.columns:
        numbers.add_column(str(number), justify="right", header_style="dim", overflow="fold")
    for number, row in zip(shown.rows, shown.cells, strict=True):
        numbers.add_row(str(number), *map(_text, row))
    # An outer table, because a table's own title would wrap at the width of a narrow grid.
    table = Table.grid()
    table.add_column(max_width=width, overflow="fold")
    for part in (Text(title, style="bold"), Text(shown.caption, style="dim"), numbers):
        table.add_row(part)
    return table
