"""Functions that cannot fail, each beside a slightly wrong one that can: `«safe ¦ unsafe»`."""

import pytest

from tests.symbolic.equivalence.support import SOLVER, cases, revision
from tileproof.proving.functions import prove_function

DATA = "var Data: array [[1000]] of bits(8);"


def result(text, which=0):
    (found,) = prove_function(revision(text, which), "F", SOLVER)
    return found


@pytest.mark.parametrize(
    **cases(
        assertion="func F(x: integer) begin assert «x + 1 > x ¦ x < 2 ^ 70»; end;",
        range="func F(x: bits(4)) => integer begin return (UInt(x) « ¦ + 1») as integer {0..15}; end;",
        index=f"{DATA} func F(i: integer) => bits(8) begin return Data[[i MOD «1000 ¦ 1001»]]; end;",
        slice="func F(x: bits(8), i: integer {0..«7 ¦ 8»}) => bit begin return x[i]; end;",
        division="func F(x: integer) => integer begin return 7 DIVRM (Abs(x) + «1 ¦ 0»); end;",
        case="func F(x: bits(2)) begin case x of when '0x' => pass; when «'1x' ¦ '10'» => pass; end; end;",
        gaps="func F(x: integer {1, «3 ¦ 2», 4}) begin assert x != 2; end;",
        exception="""type E of exception {-}; type D of exception {-};
        func F(p: boolean) begin try if p then throw E {-}; end; catch when «E ¦ D» => pass; end; end;""",
        free_global="var G: integer {0..«9 ¦ 10»} = 0; func F() begin assert G < 10; end;",
        array_of_records="""type R of record { n: integer {0..«3 ¦ 4»} }; var G: array [[500]] of R;
        func F(i: integer {0..499}) begin assert i != 321 || G[[i]].n < 4; end;""",
        callee="""func K(x: integer) begin assert x != 0; end;
        func F(x: integer) begin if «x > 0 ¦ x >= 0» then K(x); end; end;""",
        choice="func F() begin let x = ARBITRARY: integer; assert «x * 2 ¦ x * 3» != 12345; end;",
        real="""func F(x: real, n: integer) => real begin
            if x == «0.0 ¦ 1.0» then return Real(n); end; return 1.0 / x; end;""",
        real_in_a_loop="""func F(x: real, n: integer {0..5000}) => real begin var y = x; var c: integer = 0;
            for i = 1 to n do y = y / 2.0; c = c + 1; end; assert c «== n ¦ != 3»; return y; end;""",
        string='func F(s: string) begin if s == "on" then assert s != «"off" ¦ "on"»; end; end;',
        printing="func F(x: integer) begin if x > 0 then println x; end; assert «TRUE ¦ x != 9»; end;",
        for_=f"""{DATA} func F(n: integer) begin
            for i = 0 to Min(n, «999 ¦ 1000») do Data[[i]] = Zeros{{8}}; end; end;""",
        while_=f"""{DATA} func F(n: integer) begin var i: integer = 0;
            while i < n && «i < 1000 ¦ i <= 1000» do Data[[i]] = Zeros{{8}}; i = i + 1; end; end;""",
        after_a_loop="""func F(n: integer) begin var i: integer = 0;
            while i < n do i = i + 1; end; assert «n < 0 ¦ FALSE» || i == n; end;""",
        a_count="""func F(n: integer, x: bits(8)) begin var c: integer = 0;
            for i = «1 ¦ 0» to n do if x[i MOD 8] == '1' then c = c + 1; end; end;
            assert c <= Max(n, 0); end;""",
        repeat="""func F(n: integer) begin var i: integer = n;
            repeat i = i - 1; until i <= 0; assert «i < n ¦ i == 0»; end;""",
        loop_limit="""func F(n: integer {0..«500 ¦ 501»}) begin var i: integer = 0;
            while i < n looplimit 500 do i = i + 1; end; end;""",
        nested=f"""{DATA} func F(n: integer {{0..999}}) begin for i = 0 to n do var j: integer = i;
            while «j > 0 ¦ j >= 0» do Data[[j - 1]] = Data[[j]]; j = j - 1; end; end; end;""",
        binary_search=f"""{DATA} func F(x: bits(8)) => integer begin
            var lo: integer = 0; var hi: integer = «999 ¦ 1000»;
            while lo <= hi do let mid = (lo + hi) DIVRM 2; if Data[[mid]] == x then return mid; end;
                if UInt(Data[[mid]]) < UInt(x) then lo = mid + 1; else hi = mid - 1; end; end;
            return -1; end;""",
        early_return="""readonly func K(n: integer) => integer begin
            for i = 0 to n do if i * 2 > n then return i; end; end; return «0 ¦ -1»; end;
        func F(n: integer) begin assert K(n) >= 0; end;""",
        two_runs_of_one_loop="""readonly func K(n: integer) => integer begin
            var s: integer = 0; for i = 1 to n do s = s + 1; end; return s; end;
        func F(n: integer) begin assert n < 1 || K(n) == K(n + 1) «- 1 ¦ »; end;""",
        after_an_endless_loop="""func F(p: boolean) begin var i: integer = 0;
            «while p do i = i + 1; end; assert !p; ¦ assert !p; while p do i = i + 1; end;» end;""",
        short_loop="""func F(x: bits(8)) begin var y = x;
            for i = 1 to «8 ¦ 7» do y = LSL(y, 1); end; assert IsZero(y); end;""",
        summarised=f"""{DATA} func F(n: integer {{0..999}}, k: integer {{0..999}}) begin
            for i = «0 ¦ 1» to n do Data[[i]] = Ones{{8}}; end; assert k > n || IsOnes(Data[[k]]); end;""",
        recursion="""func F(n: integer) => integer begin
            return if n «<= ¦ <» 0 then 1 else F(n - 1) DIVRM n; end;""",
        recursion_in_a_callee="""func K(n: integer) begin
            if n > 0 then K(n - 1); assert «n > 0 ¦ n != 3»; end; end;
        func F() begin K(G); end; var G: integer {5..9};""",
        recursion_limit="""func F(n: integer {0..5}) recurselimit «6 ¦ 5» begin
            if n > 0 then F((n - 1) as integer {0..5}); end; end;""",
        declared_widths="func F{N: integer {«8, 16 ¦ 4, 8, 16»}}(x: bits(N)) => bit begin return x[7]; end;",
    )
)
def test_proved_and_refuted(text):
    wrong = result(text, 1)
    assert wrong.verdict == "refuted", wrong
    assert wrong.detail["source"] in text or "«" in text.splitlines()[wrong.where["line"] - 1]
    right = result(text)
    assert (right.verdict, right.bounds) == ("proved", []), right


def test_what_is_not_covered_is_a_bound():
    found = result("func F{N}(x: bits(N)) begin assert N != 77; end;")
    assert (found.verdict, found.scope) == ("proved", "bounded")
    assert found.bounds == ["only for N among 1, 2, 3, 4, 8, 16, 32, 64"]
    found = result("""func F(n: integer) begin var x = '00';
        for i = 1 to n do x = x + 2; end; assert x[0] == '0'; end;""")
    assert found.bounds == ["not for more than 64 iterations of the loop in F (spec.asl:2)"]


@pytest.mark.parametrize("head", ["while i < n do", "while TRUE do if i >= n then return; end;"])
def test_a_loop_with_two_ways_out_is_unrolled_as_far_as_its_bound_says(head):
    """If each way out counted as an iteration, a proof "up to 64" would miss the failure in the 40th."""
    found = result(f"""func F(n: integer, m: integer) begin var x = '00'; var i: integer = 0;
        {head} if i == m then return; end; x = x + 2; i = i + 1;
            assert x[0] == '0' && (i != 40 || n != 777777 + m); end; end;""")
    assert found.verdict == "refuted"


def test_a_failure_that_is_too_far_to_replay_is_neither_proved_nor_refuted():
    found = result("func F() begin for i = 0 to 2 ^ 40 do assert i != 2 ^ 39; end; end;")
    assert found.verdict == "unknown"


def test_a_bound_that_leaves_no_input_proves_nothing():
    found = result("""func F(n: integer {300000..400000}) begin
        var i: integer = n; while i != 0 && i != n - 299999 do i = i - 1; end; assert FALSE; end;""")
    assert found.verdict == "unknown"


def test_what_cannot_be_followed_is_unsupported():
    found = result("func F(n: integer {1..4}) begin\n assert IsZero(Zeros{n});\nend;")
    assert (found.verdict, found.where["line"]) == ("unsupported", 2)


def test_the_counterexample_is_the_smallest():
    found = result("""var G: array [[9]] of integer; var H: bits(8);
    func F(x: integer, y: bits(8)) begin H = y; assert x <= 1000 || G[[4]] >= 0; end;""")
    assert found.counterexample == {
        "function": "F",
        "inputs": {"x": 1001, "y": "0x0"},
        "globals": {"G[4]": -1},
    }
