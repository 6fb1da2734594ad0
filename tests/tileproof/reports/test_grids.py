import io

import pytest
from rich.console import Console

from concrete.pto.case import Case, TileCase
from concrete.pto.vocabulary import DataType, Layout
from tileproof.reports.exhibits import case_grids
from tileproof.reports.grids import Cell, draw, grid


def numbered(row, column):
    return row << 8 | column, (row, column) != (0, 1)


def drawn(grids, width=100):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(draw(grids))
    return console.file.getvalue()


def test_a_small_tile_shows_its_valid_region_and_one_line_of_padding():
    shown = grid("t", (16, 8, 1, 2), numbered, mark=(0, 0))
    assert (shown.rows, shown.columns) == ((0, 1), (0, 1, 2))
    assert shown.cells[0] == (Cell("0x0", marked=True), Cell("?", undefined=True), Cell("0x2", padding=True))
    assert all(cell.padding for cell in shown.cells[1])


@pytest.mark.parametrize("mark", [(0, 0), (100, 3), (199, 199), (255, 255)])
def test_a_large_tile_is_read_only_in_a_window_around_the_mark(mark):
    read = []
    shown = grid("t", (256, 256, 200, 200), lambda *at: read.append(at) or numbered(*at), mark)
    assert len(read) == 64 and all(0 <= r < 256 and 0 <= c < 256 for r, c in read)
    assert [cell.text for row in shown.cells for cell in row if cell.marked] == [hex(mark[0] << 8 | mark[1])]
    assert "part shown" in drawn([shown])


def test_grids_stand_side_by_side_and_the_mark_needs_no_colour():
    text = drawn([grid(title, (2, 2, 2, 2), numbered, (1, 1)) for title in ("expected", "actual")])
    assert text.splitlines()[0].split() == ["expected", "actual"]
    assert any(line.count(">0x101<") == 2 for line in text.splitlines())
    assert "part shown" not in text


@pytest.mark.parametrize("width", [30, 61, 80])
def test_a_narrow_terminal_loses_columns_and_not_digits(width):
    text = drawn([grid("t", (1, 8, 1, 8), lambda row, column: (2**64 - 1 - column, True), (0, 6))], width)
    assert ">0xfffffffffffffff9<" in text and "part shown" in text
    assert all(len(word.strip("><")) == 18 for word in text.split() if "0x" in word)


def test_a_title_is_never_markup_or_a_terminal_code():
    text = drawn([grid("[/bold] :smile: \x1b[2J", (1, 1, 1, 1), numbered)])
    assert r"[/bold] :smile: \x1b[2J" in text


def test_a_cases_tiles_are_titled_by_role():
    tiles = {3: TileCase(128, (1, 2), DataType.S8, columns=2, values=((7, None),))}
    args = {"destination": 3, "base_address": 0, "indices": 3, "mask": 9, "pad_value": 0}
    grids = case_grids(Case("c", "MGATHER_MASK", args, tiles), {"indices": (0, 1)})
    assert [one.title for one in grids] == [
        "destination = indices (tile 3, S8 RowMajor)",
        "mask (tile 9, unallocated)",
    ]
    assert grids[0].cells[0] == (Cell("0x7"), Cell("?", undefined=True, marked=True))
    assert "unallocated" in drawn(grids)


def test_a_tile_without_storage_indices_is_drawn_undefined():
    tiles = {0: TileCase(128, (1, 1), layout=Layout.ImplementationDefined, columns=2)}
    [shown] = case_grids(Case("c", "TUNPACK", {"destination": 0, "source": 0, "control": 0}, tiles))
    assert all(cell.undefined for row in shown.cells for cell in row)
