"""Loops that take the same steps in another order. Every loop here is too long to unroll."""

import pytest

from symbolic.effort import BRIEF
from symbolic.equivalence.comparison import Standing
from tests.symbolic.equivalence.support import cases, comparison, finding

PRELUDE = """
type Size of integer {0..1000};
type Cell of integer {0..4095};
type Order of enumeration {ByRow, ByColumn, Blocked};
type Lanes of enumeration {Whole, Halves, Quarters};
type Grid of record {
    rows: Size, columns: Size, order: Order, lanes: Lanes, seen: bits(4096), words: array [[4096]] of bits(16)
};
var A: array [[4096]] of bits(8);
var B: array [[4096]] of bits(8);
var Counts: array [[4096]] of integer;
var Grids: array [[4]] of Grid;
var Flags: bits(8);
pure func Mixed(x: bits(8)) => bits(8) begin return ROR(x, 3) + x; end;
func Note(x: bits(8)) begin Flags = Flags OR x; end;
pure func IsLegal(g: Grid) => boolean begin return g.order != Blocked || g.columns MOD 4 == 0; end;
pure func Index(g: Grid, r: integer, c: integer) => Cell
begin
    assert r < g.rows && c < g.columns;
    case g.order of
        when ByRow => return (r * g.columns + c) as Cell;
        when ByColumn => return (c * g.rows + r) as Cell;
        when Blocked => return (((r DIVRM 2) * (g.columns DIVRM 4) + c DIVRM 4) * 8 + (r MOD 2) * 4 + c MOD 4)
            as Cell;
    end;
end;
pure func With(g: Grid, at: Cell, value: bits(16)) => Grid
begin
    var result = g;
    case g.lanes of
        when Whole => result.words[[at]] = value;
        when Halves => result.words[[at DIVRM 2]][(at MOD 2) * 8 +: 8] = value[7:0];
        when Quarters => result.words[[at DIVRM 4]][(at MOD 4) * 4 +: 4] = value[3:0];
    end;
    result.seen[at] = '1';
    return result;
end;
"""
ROWS, COLUMNS = "for r = 0 to n - 1 do", "for c = 0 to m - 1 do"
INTERCHANGED = f"«{ROWS} {COLUMNS} ¦ {COLUMNS} {ROWS}»"
OWN_BOUNDS = INTERCHANGED.replace("n - 1", "g.rows - 1").replace("m - 1", "g.columns - 1")
REVERSED = "for i = «0 to n - 1 ¦ n - 1 downto 0» do"


def program(body):
    return f"{PRELUDE} func F(n: Size, m: Size, k: integer {{0..3}}) begin {body} end;"


def nest(body, before="", loops=INTERCHANGED):
    return program(f"{before} {loops} {body} end; end;")


def loop(body):
    return program(f"{REVERSED} {body} end;")


COPY = "A[[r * m + c]] = B[[c * n + r]];"
PRODUCT = "var sum: bits(8); for p = 0 to 299 do sum = sum + ({term}); end; A[[r * m + c]] = sum;"
FILL = "Grids[[k]] = With(Grids[[k]], Index(Grids[[k]], r, c), (r - c)[15:0]);"


@pytest.mark.parametrize(
    **cases(
        interchanged=nest(COPY),
        reversed=loop("A[[i]] = Mixed(B[[i]]);"),
        mirrored=program("for i = 0 to n - 1 do let j = «i ¦ (n - 1) - i»; A[[j]] = B[[j + 1]]; end;"),
        outer_reversed=nest(COPY, loops=f"for r = «0 to n - 1 ¦ n - 1 downto 0» do {COLUMNS}"),
        inner_reversed=nest(COPY, loops=f"{ROWS} for c = «0 to m - 1 ¦ m - 1 downto 0» do"),
        both=nest(COPY, loops=f"«{ROWS} {COLUMNS} ¦ for c = m - 1 downto 0 do {ROWS}»"),
        three_deep=program(
            f"«{ROWS} {COLUMNS} for p = 0 to 299 do ¦ for p = 0 to 299 do {ROWS} {COLUMNS}»"
            " Flags = Flags XOR B[[r + c + p]]; end; end; end;"
        ),
        rewritten=nest("A[[r * m + c]] = «B[[r]] + B[[r]] ¦ LSL(B[[r]], 1)»;"),
        own_cell=loop("A[[i]] = A[[i]] + 1;"),
        integers=loop("Counts[[i]] = Counts[[i]] + i;"),
        flags=nest(f"{COPY} if B[[r]] != Zeros{{8}} then Note(Mixed(B[[c]])); end;"),
        same_cell_same_value=nest("A[[r + c]] = Ones{8};"),
        guarded=nest("if c < 3 then A[[r * 3 + c]] = B[[c]]; end;"),
        assumed_stride=nest("A[[r * n + c]] = B[[c]];", "assert m <= n;"),
        hoisted_let=nest(
            "A[[base + c]] = B[[r]];",
            loops=f"«{ROWS} let base = r * m; {COLUMNS} ¦ {COLUMNS} {ROWS} let base = r * m;»",
        ),
        through_callees=program(
            f"var g = Grids[[k]]; assert IsLegal(g); {INTERCHANGED}"
            " g = With(g, Index(g, c, r), (r - c)[15:0]); end; end; Grids[[k]] = g;"
        ),
        bounds_in_the_state=program(
            f"var g = Grids[[k]]; assert IsLegal(g); {OWN_BOUNDS} g = With(g, Index(g, r, c), r[15:0]);"
            "end; end; Grids[[k]] = g;"
        ),
        matrix_product=nest(PRODUCT.format(term="B[[r * 300 + p]] AND B[[p * m + c]]")),
        in_place=nest(FILL, "assert IsLegal(Grids[[k]]);"),
    )
)
def test_another_order_is_proved(text):
    found = finding(text)
    assert found.same, found


@pytest.mark.parametrize(
    **cases(
        not_injective=nest("A[[r + c]] = B[[r]];"),
        short_stride=nest("A[[r * n + c]] = B[[c]];", "assert m <= n + 1;"),
        loose_guard=nest("if c < 4 then A[[r * 3 + c]] = B[[c]]; end;"),
        two_cells=loop("A[[i]] = B[[i]]; A[[i + 1]] = Zeros{8};"),
        lanes_overlap=loop("A[[i DIVRM 2]][(i MOD 2) * 3 +: 4] = B[[i]][3:0];"),
        illegal_shape=nest(FILL),
        other_is_legal=nest(FILL, "assert IsLegal(Grids[[0]]);"),
        changes_shape=nest(f"{FILL} Grids[[k]].order = ByRow;", "assert IsLegal(Grids[[k]]);"),
        reads_an_alias=loop("Grids[[k]].words[[i]] = Grids[[0]].words[[i + 1]];"),
        bounds_change=program(
            f"var g = Grids[[k]]; {OWN_BOUNDS} g.columns = 1; Flags = Flags + 1; end; end; Grids[[k]] = g;"
        ),
        product_of_others=nest(PRODUCT.format(term="B[[«r ¦ c» + p]]")),
        product_in_place=nest(PRODUCT.format(term="A[[r + p]]")),
        ordered_fold=nest("Flags = Mixed(Flags) XOR B[[r * m + c]];"),
        last_wins=loop("Flags = B[[i]];"),
        rank=program(f"var at: integer = 0; {REVERSED} A[[at]] = B[[i]]; at = at + 1; end;"),
        reads_another=loop("A[[i]] = A[[i + 1]];"),
        fails_by_order=loop("assert A[[i + 1]] == Zeros{8}; A[[i]] = Ones{8};"),
        early_exit=loop("if B[[i]] == Zeros{8} then return; end; A[[i]] = B[[i]];"),
        inner_exit=nest(f"if B[[r]] == B[[c + 1]] then return; end; {COPY}"),
        swapped_bounds=nest(COPY, loops=f"«{ROWS} {COLUMNS} ¦ for c = 0 to n - 1 do for r = 0 to m - 1 do»"),
        one_fewer=program("for i = «0 to n - 1 ¦ n - 1 downto 1» do A[[i]] = B[[i]]; end;"),
        shifted=program("for i = «0 to n - 1 ¦ n downto 1» do A[[i]] = B[[i]]; end;"),
        other_body=nest("A[[r * m + c]] = B[[«r ¦ c»]];"),
        other_check=nest(f"{COPY} assert «r ¦ c» != 900;"),
        other_start=nest("Flags = Flags OR B[[r + c]];", "«¦ Flags[0] = '1';»"),
        triangle=nest(COPY, loops=f"«{ROWS} for c = 0 to r do ¦ {COLUMNS} for r = 0 to c do»"),
        check_between=nest(
            COPY, loops=f"«{ROWS} assert r < 900; {COLUMNS} ¦ {COLUMNS} {ROWS} assert r < 900;»"
        ),
        limit=nest(COPY, loops=INTERCHANGED.replace("n - 1", "n - 1 looplimit 900")),
        write_between=nest(COPY, loops=f"«{ROWS} Note(B[[0]]); {COLUMNS} ¦ {COLUMNS} Note(B[[0]]); {ROWS}»"),
        snapshot_between=nest(
            "Flags = Flags + seen;",
            loops=f"«{ROWS} let seen = Flags; {COLUMNS} ¦ {COLUMNS} let seen = Flags; {ROWS}»",
        ),
    )
)
def test_a_slightly_wrong_order_is_refused(text):
    assert finding(text).standing in (Standing.UNKNOWN, Standing.DIFFERS)


def test_a_caller_can_supply_what_the_order_rests_on():
    text = f"""{nest(FILL)}
    func G(n: Size, m: Size, k: integer {{0..3}})
    begin if IsLegal(Grids[[k]]) then F(n, m, k); end; end;
    func H(n: Size, m: Size, k: integer {{0..3}}) begin if IsLegal(Grids[[0]]) then F(n, m, k); end; end;
    """
    compared = comparison(text, effort=BRIEF)
    assert [compared.of_name(name).same for name in "FGH"] == [False, True, False]
