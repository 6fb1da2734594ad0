"""What a proof assumes of a tile is kept by every function that can write one, or it bounds the proof."""

import os

import pytest

from symbolic.asl.spec import Spec
from symbolic.pto import pre_states
from symbolic.pto.spec.binding import Binding
from symbolic.pto.splits import LINEAR
from tests.tileproof.pto.example import SOLVER, SPEC, WHOLE, after_extract, declaring, edited

FITS = "    assert valid_rows <= rows && valid_columns <= columns;"
CHANGED = "var x = _Tiles[[t]]; x.columns = 3;"


def with_writer(body, others=""):
    return edited(declaring(f"{others} func Writer(t: TileNumber, u: TileNumber) begin {body} end;"))


def test_the_example_keeps_its_tiles():
    assert Binding(WHOLE).kept == ([], [], [], [])


@pytest.mark.skipif("PTO_SPEC" not in os.environ, reason="needs PTO_SPEC")
def test_upstream_keeps_its_tiles_but_releases_them_otherwise_than_it_resets_them():
    assert Binding(Spec.load(os.environ["PTO_SPEC"])).kept == ([], ["data_type", "storage_kind"], [], [])


@pytest.mark.parametrize(
    ("body", "others"),
    [
        *((f"_Tiles[[t]].{field} = 3;", "") for field in ("rows", "columns", "valid_rows", "valid_columns")),
        ("_Tiles[[t]].capacity_bytes = _Tiles[[u]].capacity_bytes;", ""),
        ("_Tiles[[t]].allocated = TRUE;", ""),
        ("_Tiles[[t]].data_type = TileDataType_U32;", ""),
        ("(_Tiles[[t]].rows, -) = (3, 4);", ""),
        ("_Tiles[[t]].(rows, columns) = (3, 4);", ""),
        (f"{CHANGED} _Tiles[[t]] = x;", ""),
        (f"{CHANGED} Deliver(t, x);", ""),
        ("var all = _Tiles; all[[t]].rows = 3; _Tiles = all;", ""),
        ("_Tiles[[t]] = ARBITRARY: Tile;", ""),
        ("_Tiles[[t]] = _Saved;", "var _Saved: Tile;"),
        (
            "_Tiles[[t]] = Narrow(_Tiles[[t]]);",
            "func Narrow(a: Tile) => Tile begin var b = a; b.rows = 1; return b; end;",
        ),
        (
            "Register(t).columns = 3;",
            "accessor Register(n: TileNumber) <=> new: Tile begin"
            " getter return _Tiles[[n]]; end; setter _Tiles[[n]] = new; end; end;",
        ),
        ("var x = _Tiles[[t]]; for i = 0 to 1 do _Tiles[[u]] = x; x.columns = 3; end;", ""),
        ("var x = _Tiles[[t]]; while x.rows > 1 looplimit 9 do x.rows = 1; end; _Tiles[[t]] = x;", ""),
        (
            "var x = _Tiles[[t]]; try x.rows = 3; throw Oops {-}; catch when Oops => _Tiles[[t]] = x; end;",
            "type Oops of exception {-};",
        ),
        (
            "let was = _Tiles[[t]].rows; _Tiles[[t]].rows = 3; Risk(); _Tiles[[t]].rows = was;",
            "type Oops of exception {-}; func Risk() begin throw Oops {-}; end;",
        ),
        # The rows of an earlier allocation do not fit the new one.
        (
            "let was = _Tiles[[t]].rows;"
            " ConfigureTile(t, 128, 1, 1, 1, TileDataType_U16, TileLayout_RowMajor); _Tiles[[t]].rows = was;",
            "",
        ),
        # The assertion runs only if the first operand of `&&` holds.
        (
            "if t == 0 && Three(u) then pass; end; _Tiles[[u]].rows = 3;",
            "func Three(n: TileNumber) => boolean begin assert _Tiles[[n]].rows == 3; return TRUE; end;",
        ),
        (
            "let was = _Size; assert _Tiles[[t]].rows == was; Grow(); _Tiles[[t]].rows = _Size;",
            "var _Size: Extent; func Grow() begin _Size = 3; end;",
        ),
        ("if t != 0 then Writer(0, u); end; _Tiles[[t]].rows = 3;", ""),
    ],
)
def test_a_writer_of_a_descriptor_is_found(body, others):
    kept = Binding(with_writer(body, others)).kept
    assert "Writer" in kept.doubted and "may leave others" in kept.bounds[0]


def test_it_bounds_every_proof_on_tiles_and_is_in_its_key():
    model = Binding(with_writer("_Tiles[[t]].columns = 3;"))
    assert list(pre_states.bounds(model, LINEAR[1:2], ("TEXTRACT",), SOLVER)) == model.kept.bounds != []
    assert model.fingerprint("TEXTRACT") != Binding(SPEC).fingerprint("TEXTRACT")


@pytest.mark.parametrize(
    "body",
    [
        "_Tiles[[t]].payload[[0]] = Zeros{64};",
        "_Tiles[[t]] = _Tiles[[u]];",
        "let x = _Tiles[[t]]; _Tiles[[t]] = _Tiles[[u]]; _Tiles[[u]] = x;",
        "let was = _Tiles[[t]].rows; _Tiles[[t]].rows = 3; _Tiles[[t]].rows = was;",
        "if _Tiles[[t]].rows == 3 then _Tiles[[t]].rows = 3; end;",
        "ConfigureTile(t, 128, 1, 1, 1, TileDataType_U16, TileLayout_RowMajor);",
        "if _Tiles[[t]].allocated && _Tiles[[t]].data_type == TileDataType_U16 then"
        " _Tiles[[t]].data_type = TileDataType_S16; end;",
        "var blank: Tile; _Tiles[[t]] = blank;",
    ],
)
def test_a_writer_that_leaves_a_possible_tile_changes_nothing(body):
    model = Binding(with_writer(body))
    assert model.kept == ([], [], [], [])
    assert model.fingerprint("TEXTRACT") == Binding(SPEC).fingerprint("TEXTRACT")


def test_a_store_at_the_end_of_a_modelled_op_counts():
    assert "TEXTRACT" in Binding(edited(after_extract("_Tiles[[source]].rows = 3;"))).kept.doubted


def test_what_a_release_leaves_is_free_in_an_unallocated_tile():
    kept = Binding(with_writer("_Tiles[[t]].allocated = FALSE; _Tiles[[t]].rows = 0;")).kept
    assert not kept.bounds and "columns" in kept.released and "rows" not in kept.released


@pytest.mark.parametrize(
    "body",
    [
        "_Tiles[[t]].contents_defined = TRUE;",
        "Deliver(t, _Tiles[[t]]);",
        "_Tiles[[t]].defined_elements[0] = '0';",
    ],
)
def test_a_summary_or_a_flag_that_is_set_with_no_loop_is_noticed(body):
    assert Binding(with_writer(body)).kept.careless == ["Writer"]


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        (
            [
                (
                    "    _CurrentACR = 0;",
                    "    _CurrentACR = 0; _Tiles[[9]].allocated = FALSE; _Tiles[[9]].rows = 1;",
                )
            ],
            "leaves",
        ),
        (
            [
                (
                    "rows = rows, columns = columns,",
                    "rows = rows, columns = if _Tiles[[index]].allocated then 3 else columns,",
                )
            ],
            "may build",
        ),
        ([(FITS, f"{FITS} _Tiles[[63 - index]].rows = 3;")], "may build"),
        (
            [
                declaring("var _Made: integer {0..9};"),
                ("    assert columns IN", "    _Made = (_Made + 1) MOD 10; assert _Made == 5 || columns IN"),
            ],
            "may build",
        ),
        (
            [
                ("{0..262144}, columns: Extent,\n", "{0..262144}, rows: Extent, columns: Extent,\n"),
                ("let rows = (capacity", "let fitting = (capacity"),
                (FITS, "assert valid_rows <= fitting && valid_columns <= columns;"),
                ("rows = rows, columns", "rows = if rows == valid_rows + 5 then rows else fitting, columns"),
            ],
            "may build",
        ),
        (
            [
                declaring("var _Limit: Extent; func Lower() begin _Limit = 0; end;"),
                (FITS, f"{FITS} assert valid_rows <= _Limit;"),
            ],
            "Lower sets it",
        ),
    ],
)
def test_what_allocation_and_the_reset_do_not_establish_is_a_bound(edits, words):
    found = list(pre_states.bounds(Binding(edited(*edits)), LINEAR[1:2], (), SOLVER))
    assert any(words in each for each in found), found


@pytest.mark.parametrize("statement", ["println 1;", "if factor == times then throw Oops {-}; end;"])
def test_a_function_that_prints_or_throws_gets_no_stand_in(statement):
    start = "    var total = Zeros{64};"
    spec = edited(declaring("type Oops of exception {-};"), (start, f"{start} {statement}"))
    assert Binding(SPEC).recorders.is_pure("MultiplyWord")
    assert not Binding(spec).recorders.is_pure("MultiplyWord")


def renamed(old, new):
    return Spec.from_sources({file: text.replace(old, new) for file, text in WHOLE.sources.items()})


@pytest.mark.parametrize("allocator", ["ConfigureCubeTile", "ConfigurePredicateTile"])
def test_the_tiles_of_a_renamed_allocator_do_not_leave_unnoticed(allocator):
    model = Binding(renamed(allocator, "MakeOne"))
    assert "MakeOne" in model.kept.doubted and set(model.kept.bounds) <= set(model.bounds((), SOLVER))


def test_a_third_storage_kind_is_named_with_its_allocator():
    cell = (
        "func ConfigureCell(index: TileNumber) begin"
        " if ConfigureCubeTile(index, 128, 1, 1, TileDataType_U32, TileLayout_CUBE_M16) then"
        " _Tiles[[index]].storage_kind = TileStorage_Cell; end; end;"
    )
    spec = edited(
        ("TileStorage_Predicate };", f"TileStorage_Predicate, TileStorage_Cell }}; {cell}"), spec=WHOLE
    )
    found = " ".join(Binding(spec).bounds((), SOLVER))
    assert "no operand is of TileStorage_Cell" in found and "ConfigureCell may leave others" in found


def test_a_cube_layout_must_come_from_the_cube_allocator():
    call = "func Lay(layout: TileLayout) begin ConfigureTile(0, 128, 1, 1, 1, TileDataType_U16, layout); end;"
    assert Binding(edited(declaring(call), spec=WHOLE)).kept.doubted == ["Lay"]
    guarded = call.replace("begin", "begin assert layout == TileLayout_RowMajor;")
    assert not Binding(edited(declaring(guarded), spec=WHOLE)).kept.doubted
