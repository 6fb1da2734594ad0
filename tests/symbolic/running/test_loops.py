"""Summaries of loops in ASL text, against unrolling and against constant execution."""

from functools import cache
from itertools import product

import pytest

from symbolic.running.choices import Choices
from symbolic.running.run import Run, SpecError
from symbolic.solving.prover import Prover, Summarising
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bits, Unsupported, subterms
from tests.session import SOLVER
from tests.symbolic.asl.support import executor, free_bits, free_integer
from tests.symbolic.evaluate import Evaluation

CELLS = 512
DECLARATIONS = f"""
var _Out: array [[{CELLS}]] of bits(8);
var _Flags: bits(2048);
var _Level: integer;
func In(i: integer, key: bits(8)) => bits(8) begin return (i * 5)[7:0] XOR key; end;
func Odd(i: integer, key: bits(8)) => boolean begin return In(i, key)[1] == '1'; end;
func Raise() => integer begin _Level = _Level + 1; return 0; end;
func Put(i: integer, value: bits(8)) begin _Out[[i]] = value; end;
"""
N, M, KEY = free_integer("n", 0, 600), free_integer("m", 0, 30), free_bits("key", 8)
NEST = "for i = 0 to n DIVRM 16 do {} for j = 0 to m - 1 do {} end; end;"
EACH = "for i = 0 to n - 1 do {} end;"
BY_ROWS = NEST.format("", "_Out[[i * m + j]] = In(i, key) + j;") + NEST.format(
    "", "_Level = UInt(_Out[[{}]]);"
)

SUMMARISED = {
    "map": EACH.format("_Out[[i]] = In(i, key);"),
    "map-rephrased": "for at = 1 to n do let k = at - 1; var x = In(k, key); Put(k, x); end;",
    "map-downwards": "for i = n - 1 downto m do _Out[[i]] = In(i, key); end;",
    "guarded-map": EACH.format("if Odd(i, key) then _Out[[i DIVRM 2]] = key; else _Flags[i] = '1'; end;"),
    "set-if-clear": EACH.format(
        "if _Flags[i DIVRM 3] == '0' && Odd(i, key) then _Flags[i DIVRM 3] = '1'; end;"
    ),
    "lanes": EACH.format("_Out[[i DIVRM 2]][(i MOD 2) * 4 +: 4] = In(i, key)[3:0];"),
    "lanes-rephrased": EACH.format(
        "var word = _Out[[i DIVRM 2]]; if i MOD 2 == 0 then word[3:0] = key[3:0]; "
        "else word[7:4] = In(i, key)[3:0]; end; _Out[[i DIVRM 2]] = word;"
    ),
    "overlap": EACH.format("_Out[[i MOD 3]] = In(i, key);"),
    "overlap-downwards": "for i = n downto 1 do _Out[[i MOD 3]] = In(i, key); end;",
    "overlap-in-one-iteration": EACH.format("_Out[[i DIVRM 2 + 1]] = key; _Out[[i DIVRM 2]][5:2] = i[3:0];"),
    "search": EACH.format("if In(i, key) == '00001010' then return i + 1; end;"),
    "write-then-exit": EACH.format("_Out[[i]] = key; if i == m * m then return i; end; _Flags[i] = '1';"),
    "failure": EACH.format("assert In(i, key) != '00001010';"),
    "failure-or-exit": EACH.format("if i == m then return 1; end; assert In(i, key) != '00001010';"),
    "loop-limit": "for i = m to n looplimit 300 do _Flags[i] = '1'; end;",
    "counter": EACH.format("r = r + 3; _Flags[r] = '1';"),
    "counter-with-exit": EACH.format("r = r - 2; if i == m then return r; end;"),
    "checked-counter": EACH.format("r = (r + 1) as integer {0..299};"),
    "word-counter": "var w = key; " + EACH.format("_Out[[i DIVRM 2]] = w; w = w + 3;") + " r = UInt(w);",
    "append": EACH.format("if Odd(i, key) then _Out[[r]] = In(i, key); r = r + 1; end;"),
    "append-rephrased": EACH.format(
        "if !Odd(i, key) then pass; else r = 1 + r; Put(r - 1, In(i, key)); end;"
    ),
    "latch": "var done = FALSE; "
    + EACH.format("if !done && i >= m && Odd(i, key) then r = i; done = TRUE; end;"),
    "last-assignment": EACH.format("if Odd(i, key) then r = i + 1; end;"),
    "assignment-then-exit": EACH.format("if i == m then return r; end; if Odd(i, key) then r = i + 7; end;"),
    "all": "var ok = TRUE; "
    + EACH.format("ok = ok && In(i, key) != '00001010';")
    + " if ok then r = 1; end;",
    "one-loop-reads-another": EACH.format("_Out[[i DIVRM 2]] = In(i, key);")
    + EACH.format("_Flags[i] = _Out[[i DIVRM 3]][1];"),
    "nest": NEST.format("let base = i * 8;", "_Out[[base + j]] = In(i + 3 * j, key);"),
    "nest-counter": NEST.format("", "if Odd(i + j, key) then _Flags[r] = key[0]; r = r + 1; end;"),
    "nest-exit": NEST.format("", "_Level = i + j; if In(i * 7 + j, key) == '00001010' then return i; end;"),
    "nest-failing-prologue": NEST.format(
        "let row = i as integer {0..1};", "if row + j == 4 then return 1; end;"
    ),
    "row-by-row": BY_ROWS.format("i * m + j"),
    "row-by-row-read-ahead": BY_ROWS.format("i * m + j + 2"),
    "triangle": "for i = 0 to m do for j = i to n DIVRM 16 do _Out[[i + j]] = In(j, key); end; end;",
    "sticky-flags": "var w = '0001'; "
    + EACH.format("if i == m then return UInt(w); end; if Odd(i, key) then w = w OR In(i, key)[7:4]; end;")
    + " r = UInt(w);",
    "loop-in-a-loop": "for i = 0 to m do var last = 0; for j = 0 to n - 1 do if Odd(i + j, key) then "
    "last = j; end; end; _Out[[i]] = last[7:0]; end;",
}


def folding(step, start="key", first=0, then="r = UInt(fold);"):
    return f"var fold = {start}; for i = {first} to n - 1 do {step} end; {then}"


SUM = "fold = fold + In(i, key);"
SUMMARISED |= {
    "fold": folding(SUM),
    "fold-from-a-later-index": folding("fold = ROL(fold, 1) XOR In(i, key);", first="m"),
    "fold-that-is-read": folding(f"_Out[[i DIVRM 2]] = fold; {SUM} if fold == key then _Level = i; end;"),
    "fold-with-exit": folding(f"if fold == '00001010' then return i; end; {SUM}"),
    "fold-with-failure": folding(f"{SUM} assert fold != '00001010';"),
    "fold-in-a-loop": "for j = 0 to m DIVRM 8 do "
    + folding(SUM, "In(j, key)", then="_Out[[j]] = fold; end;"),
}
REFUSED = {
    "carried-sum": EACH.format("r = r + i;"),
    "carried-word": "var w = key; " + EACH.format("w = w XOR In(i, key);") + " r = UInt(w);",
    "previous-value": EACH.format("_Out[[i]] = r[7:0]; r = i + 1;"),
    "reads-what-it-wrote": EACH.format("_Out[[i + 1]] = _Out[[i]] + key;"),
    "tests-what-it-wrote": EACH.format("if _Out[[1]] == key then return i; end; _Out[[i]] = key;"),
    "asserts-on-what-it-wrote": EACH.format("assert _Flags[i DIVRM 2] == '0'; _Flags[i] = '1';"),
    "clears-if-set-elsewhere": EACH.format("_Flags[i] = '1'; if _Flags[1] == '1' then _Flags[0] = '0'; end;"),
    "toggles-a-flag": EACH.format("_Flags[i DIVRM 3] = NOT _Flags[i DIVRM 3];"),
    "saturating-counter": EACH.format("r = Min(r + 1, 2);"),
    "flag-that-flips-back": "var on = FALSE; " + EACH.format("on = !on; if on then r = i; end;"),
    "exchange": "var s = 1; " + EACH.format("let old = r; r = s; s = old;"),
    "prologue-reads-the-inner-state": NEST.format("let before = r;", "r = before + j;"),
    "inner-bound-reads-the-inner-state": "for i = 0 to m do for j = r to n do r = r + 1; end; end;",
    "prologue-writes-what-the-inner-loop-resets": NEST.format("let zero = Raise();", "_Level = zero;"),
}
SMALL = list(product(range(4), range(3), [0x00, 0x0F]))
LARGE = [(299, 0, 0x13), (300, 17, 0x80), (512, 30, 0xF1), (600, 5, 0x0A), (17, 1, 0x0F), (40, 0, 0)]


@cache
def program(body):
    signature = "func F(n: integer, m: integer, key: bits(8)) => integer"
    return executor(f"{signature} begin var r: integer = 0;\n{body}\nreturn r; end;{DECLARATIONS}")


def ending(body, run, inputs):
    """Whether the run fails, and else what it returns and leaves in the globals."""
    try:
        value, after = program(body).call(run, {}, "F", inputs)
    except SpecError:
        return True, None, None
    return run.failed, value, after


def observed(value, after, cells):
    seen = [values.get(after["_Out"], cell) for cell in cells]
    return [value, after["_Level"], *seen, *(bits.extract(after["_Flags"], cell, 1) for cell in cells)]


@cache
def summary(body):
    prover = (Summarising if "var fold" in body else Prover)(SOLVER)
    return prover, *ending(body, Run(prover, Choices()), [N, M, KEY])


def assert_runs_alike(body, points, cells):
    prover, failed, value, after = summary(body)
    terms = observed(value, after, cells)
    for n, m, key in points:
        at = Evaluation({N: n, M: m, KEY: Bits(8, key)})
        if all(map(at, prover.assumptions)):
            fails, *expected = ending(body, Run(), [n, m, Bits(8, key)])
            assert at(failed) == fails, (n, m, key)
            assert fails or list(map(at, terms)) == observed(*expected, cells), (n, m, key)


@pytest.mark.parametrize("body", SUMMARISED.values(), ids=SUMMARISED)
def test_a_summary_agrees_with_constant_execution(body):
    prover, failed, value, after = summary(body)
    assert (prover.bounds, prover.assumptions) == ([], [])
    assert len(list(subterms([failed, *observed(value, after, [3])]))) < 400, "it was unrolled"
    assert_runs_alike(body, SMALL, range(10))
    points = [(n // 10, m, key) for n, m, key in LARGE] if "var last" in body else LARGE
    assert_runs_alike(body, points, [*range(0, CELLS, 19), 1, 2, 149, 150, 298, 299, 300, 511])


@pytest.mark.parametrize("body", SUMMARISED.values(), ids=SUMMARISED)
def test_the_solver_admits_what_unrolling_gives(body):
    """Grounding may lose facts about a summary, but must never contradict a real run."""
    prover, failed, value, after = summary(body)
    cell = free_integer("cell", 0, CELLS - 1)
    for n, m in [(3, 2), (17, 3)]:
        fails, *unrolled = ending(body, Run(choices=Choices()), [n, m, KEY])
        at = Evaluation({KEY: Bits(8, 0x1F), cell: 1})
        alike = (
            True
            if at(fails)
            else values.equal(observed(value, after, [cell]), list(map(at, observed(*unrolled, [1]))))
        )
        real = ops.and_(n == N, m == M, Bits(8, 0x1F) == KEY, cell == 1, ops.eq(failed, at(fails)), alike)
        assert prover.refute(real, [(cell,), (0,), (2,), (0, 1), (1, 0)]).status == "sat", (n, m)


@pytest.mark.parametrize("body", REFUSED.values(), ids=REFUSED)
def test_a_loop_that_fits_no_rule_is_bounded_and_named(body):
    prover = summary(body)[0]
    assert prover.bounds
    assert all("iterations of the loop in F (spec.asl:2): " in bound for bound in prover.bounds)
    assert all(map(Evaluation({N: 1, M: 1, KEY: Bits(8, 0)}), prover.assumptions))
    assert_runs_alike(body, SMALL + LARGE, range(10))


CELL, ROW = free_integer("cell", 0, CELLS - 1), free_integer("row", 0, 9)


def source(i):
    return bits.of_int(5 * i, 8) ^ KEY


def cell_of(after, cell=CELL):
    return values.get(after["_Out"], cell)


# For each: what holds for every n, and what holds only for small ones.
CLAIMS = {
    "map": lambda r, after: (
        ops.implies(CELL < N, cell_of(after) == source(CELL)),
        cell_of(after, 300) == Bits(8, 0),
    ),
    "lanes": lambda r, after: (
        ops.implies(
            2 * CELL + 1 < N, bits.extract(cell_of(after), 4, 4) == bits.extract(source(2 * CELL + 1), 0, 4)
        ),
        bits.extract(cell_of(after, 299), 4, 4) == Bits(4, 0),
    ),
    "overlap": lambda r, after: (
        ops.implies(ops.and_(N > 0, CELL == N - 1), cell_of(after, CELL % 3) == source(CELL)),
        ops.implies(N > 0, cell_of(after, 0) == source(0)),
    ),
    "row-by-row": lambda r, after: (
        ops.implies(ops.and_(ROW <= N // 16, CELL < M), cell_of(after, ROW * M + CELL) == source(ROW) + CELL),
        ops.implies(ROW <= N // 16, cell_of(after, ROW * M + CELL) == source(ROW) + CELL),
    ),
    "search": lambda r, after: (ops.implies(r > CELL + 1, source(CELL) != Bits(8, 10)), r < 256),
    "counter": lambda r, after: (r == 3 * N, r < 1800),
    "append": lambda r, after: (r <= N, r < 300),
    "last-assignment": lambda r, after: (
        ops.implies(ops.and_(CELL < N, bits.bit(source(CELL), 1)), r > CELL),
        r < 512,
    ),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_summary_proves_what_holds_for_all_sizes_and_no_more(name):
    prover, failed, value, after = summary(SUMMARISED[name])
    true, false = CLAIMS[name](value, after)
    for claim, status in ((true, "unsat"), (false, "sat")):
        assert prover.refute(ops.and_(ops.not_(failed), ops.not_(claim)), [(CELL,)]).status == status


def test_a_column_past_a_rows_end_is_in_the_next_row():
    prover, failed, _, after = summary(SUMMARISED["row-by-row"])
    there = ops.and_(ops.not_(failed), N == 32, M == 3, ROW == 0, CELL == 4, Bits(8, 0) == KEY)
    read = cell_of(after, ROW * M + CELL)
    assert prover.refute(ops.and_(there, read == Bits(8, 6))).status == "sat"


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (folding("fold = In(i, key) - (Zeros{8} - fold);"), "unsat"),
        (folding(f"if i != 500 then {SUM} end;"), "sat"),
        (folding(f"{SUM} if i == n - 1 && i > 400 then fold = key; end;"), "sat"),
        (folding(SUM, start="if n > 400 then NOT key else key"), "sat"),
        (folding(SUM, first=1), "sat"),
        (folding(SUM).replace("n - 1", "Min(n, 400) - 1"), "sat"),
    ],
)
def test_two_folds_are_equal_by_induction_only_if_every_step_is(other, status):
    prover, _, value, _ = summary(SUMMARISED["fold"])
    assert prover.refute(ops.not_(ops.eq(value, summary(other)[2]))).status == status


HAVOCKED = {
    "words-that-feed-each-other": "var next = key; "
    + folding("let old = fold; fold = next; next = old + next;"),
    **{name: REFUSED[name] for name in REFUSED if name.endswith("what-it-wrote")},
    "flag-that-flips-back": REFUSED["flag-that-flips-back"],
    "insertion": "for i = 1 to n DIVRM 2 do for j = i downto 1 do "
    "if UInt(_Out[[j - 1]]) <= UInt(In(i, key)) then _Out[[j]] = _Out[[j - 1]]; _Out[[j - 1]] = In(i, key); "
    "end; end; end;",
    "read-in-an-outer-loop": "for j = 0 to m do "
    + EACH.format("_Out[[i DIVRM 2]] = _Out[[0]] + In(j, key);")
    + " _Flags[j] = _Out[[0]][0]; end;",
}


@cache
def havocking_summary(body):
    prover = Summarising(SOLVER)
    return prover, *ending(body, Run(prover, Choices()), [N, M, KEY])


@pytest.mark.parametrize("body", HAVOCKED.values(), ids=HAVOCKED)
def test_a_summary_with_havoc_admits_each_real_run(body):
    prover, failed, value, after = havocking_summary(body)
    assert (prover.bounds, prover.assumptions) == ([], [])
    cells = range(5)
    for n, m, key in [(0, 0, 1), (1, 1, 0), (2, 2, 0x0F), (4, 1, 0x13), (7, 2, 0xF1)]:
        fails, *ended = ending(body, Run(), [n, m, Bits(8, key)])
        alike = fails or values.equal(observed(value, after, cells), observed(*ended, cells))
        real = ops.and_(n == N, m == M, Bits(8, key) == KEY, ops.eq(failed, fails), alike)
        assert prover.refute(real, [(cell,) for cell in cells]).status == "sat", (n, m, key)


def test_a_summary_with_havoc_knows_which_cells_are_written_and_not_with_what():
    prover, failed, _, after = havocking_summary(HAVOCKED["reads-what-it-wrote"])
    blank = cell_of(after) == Bits(8, 0)
    for given, status in ((CELL > N, "unsat"), (CELL == 0, "unsat"), (CELL == N, "sat")):
        assert prover.refute(ops.and_(ops.not_(failed), given, ops.not_(blank)), [(CELL,)]).status == status


@pytest.mark.parametrize("name", ["carried-sum", "exchange"])
def test_an_integer_with_no_bounds_is_not_havocked(name):
    with pytest.raises(Unsupported, match="uses what an earlier one wrote"):
        havocking_summary(REFUSED[name])
