"""The executor fails just where ASLRef does, or refuses. Two failures compare as equal, so one that it
invents hides every change after it, and one that it lacks hides a change that adds or removes it.

If ASLREF names ASLRef's binary, each ending is checked against it.
"""

import os
import re
import subprocess
from itertools import product
from random import Random

import pytest

from symbolic.asl.errors import AslError, UnsupportedAsl
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.prover import Prover
from symbolic.terms.dag import Bits
from tests.session import SOLVER
from tests.symbolic.asl.support import (
    FAILS,
    assert_agree,
    ending_of,
    ending_on_aslref,
    executor,
    free_bits,
    free_integer,
    free_run,
)

DECLARATIONS = """
config W: integer {0..4} = 0;
config FIVE: integer {1..9} = 5;
constant ZERO: integer {0..1} = 0;
type Share of integer {0..8 DIVRM W};
type Lane of bits(8 DIVRM W);
type Pair of record { share: Share, lanes: array [[W]] of integer };
type Stop of exception {-};
var spare: integer {0..8 DIVRM W} = 1;
var share: Share = 1;
func Takes(x: integer {0..8 DIVRM W}) => Share begin return x; end;
func Halves{N: integer {2..8}}(x: bits(N), y: integer {0..N DIV 2}) => integer {0..N DIV 2}
begin return 1; end;
func Never() => Lane begin throw Stop {-}; end;
func Wide(x: bits(8 DIVRM W)) => integer begin return 0; end;
func Wide(x: boolean) => integer begin return 7; end;
func Half{N}() => bits(N DIV 2) begin return Ones{N DIV 2}; end;
func Leave(i: integer) begin if i == 3 then throw Stop {-}; end; end;
"""
REFUSED = " is refused"

# Each runs with `n` = 3, of a type that does not say so.
ENDINGS = {
    "print if W == 0 then n else (n as integer {0..8 DIVRM W});": "3",
    "print W == 0 || (n as Share) == 1;": "TRUE",
    "print W != 0 && IsZero(ARBITRARY: bits(8 DIVRM W)), W != 0 ==> IsZero(Zeros{W - 1});": "FALSETRUE",
    "print if W == 0 then 1 else (ARBITRARY: Pair).share;": "1",
    "print if n == 3 then 1 else UInt('1111'[0 +: 4 DIVRM W]);": "1",
    "case n of when 3 => print 1; when (2 as Share) => print 2; end;": "1",
    "let base: integer {0..n DIV 2} = 0; print base;": "0",
    "var base: integer {0..n DIV 2} = 0; base = 1; print base;": "1",
    "let both: (Share, integer {0..n DIV 2}) = (1, 1); print both.item0;": "1",
    "var mine: Share = 0; mine = 1; spare = 0; print mine, spare, share, Takes(1);": "1011",
    "print Halves{n}(Zeros{n}, 0), Wide(TRUE);": "17",
    "try let lane: Lane = Never(); catch when Stop => print 1; end;": "1",
    "print UInt(Ones{n as integer {1..4}}), Ones{(n + 1) DIV 2}, Half{n + 1};": "70x30x3",
    "for i = 1 to n looplimit 3 do if i == 4 then return; end; print i; end;": "123",
    "for i = 1 to 9 looplimit 3 do if i == n then return; end; print i; end;": "12",
    "for i = 1 to 9 looplimit 1 do if i == n then return; end; end;": FAILS,
    "for i = 1 to n looplimit 2 do pass; end;": FAILS,
    "var lane: Lane;": FAILS,
    "var x: bits(n DIV 2);": FAILS,
    "var x: array [[W - 1]] of integer;": FAILS,
    "print n as integer {0..2, 4..n + 3};": FAILS,
    # The type checker drops an `as` that it can prove, and a width that it can work out.
    "print 1 as Share;": "1" + REFUSED,
    "print 0 as integer {0..n DIV 2};": "0" + REFUSED,
    "print n as integer {0..8 DIVRM W};": FAILS + REFUSED,
    "let k = 2; var x: bits(k as integer {1, 3}); print x;": "0x0" + REFUSED,
    "print '11110000'[0 +: (8 DIV n) * n];": "0xf0" + REFUSED,
    "print ARBITRARY: integer {1, 8 DIVRM W};": "1" + REFUSED,
    "- = ARBITRARY: array [[0]] of integer {1..0};": REFUSED,
    # A library function is passed the expression for its argument's width.
    "let x: bits(FIVE as integer {1}) = Ones{FIVE}; print UInt(x);": FAILS + REFUSED,
    "let x = Ones{(n + 1) DIV 2}; print UInt('0' :: NOT x);": FAILS + REFUSED,
    "print IsZero(Half{n + 1});": FAILS + REFUSED,
}
# The ASLRef that PTO pins runs the iteration after the limit, and later ones fail before it.
PAST_THE_LIMIT = [
    "for i = 1 to 9 looplimit 2 do if i == n then return; end; end;",
    "for i = 5 downto 0 looplimit 2 do Leave(i); end;",
    "for i = 3 to n looplimit -1 do throw Stop {-}; end;",
]


def _program(body, declarations=DECLARATIONS, arguments="3"):
    formals = "n: integer {2..8}" + ", k: integer {-2..3}" * ("," in arguments)
    return f"""{declarations} func F({formals}) begin {body} end;
        func main() => integer begin F({arguments}); return 0; end;"""


@pytest.mark.parametrize("body", ENDINGS)
def test_on_constants(body):
    if ENDINGS[body].endswith(REFUSED):
        with pytest.raises(UnsupportedAsl):
            ending_of(_program(body))
    else:
        assert ending_of(_program(body)) == ENDINGS[body]


@pytest.mark.parametrize("body", ENDINGS)
def test_on_aslref(body, tmp_path):
    assert ending_on_aslref(_program(body), tmp_path) == ENDINGS[body].removesuffix(REFUSED)


@pytest.mark.parametrize("body", ENDINGS)
def test_on_a_symbolic_path(body):
    """Only the inputs that run the statements may fail."""
    program = executor(_program(body) + "func G(p: integer) begin if p == 1 then F(3); end; end;")
    if ENDINGS[body].endswith(REFUSED):
        with pytest.raises(UnsupportedAsl):
            program.call(free_run(), {}, "G", [free_integer("p", 0, 1)])
    else:
        assert_agree(program, "G", [free_integer("p", 0, 1)], [(0,), (1,)])


def test_a_declared_range_fails_no_symbolic_input():
    run = free_run()
    program = executor(_program("var base: integer {0..n DIV 2} = 0; base = 1;"))
    program.call(run, {}, "F", [free_integer("n", 2, 8)])
    assert run.failed is False


@pytest.mark.parametrize("body", PAST_THE_LIMIT)
def test_leaving_a_loop_just_past_its_limit_is_refused(body):
    with pytest.raises(UnsupportedAsl, match="after a `for` loop's limit"):
        ending_of(_program(body))
    with pytest.raises(UnsupportedAsl, match="after a `for` loop's limit"):
        executor(_program(body)).call(free_run(), {}, "F", [free_integer("n", 2, 8)])


@pytest.mark.parametrize("most", [40, 41])
def test_a_loop_that_returns_is_summarised_while_it_keeps_its_limit(most):
    program = executor("""func F(n: integer, x: bits(8)) => integer begin
        for i = 0 to n - 1 looplimit 40 do if x == i[7:0] then return i; end; end; return -1; end;""")
    inputs, prover = (free_integer("n", 0, most), free_bits("x", 8)), Prover(SOLVER)
    points = product((0, 7, 40), (Bits(8, 0), Bits(8, 39), Bits(8, 40)))
    if most == 40:
        assert_agree(program, "F", inputs, points, Run(prover, Choices()))
        assert prover.bounds == []
    else:
        with pytest.raises(UnsupportedAsl):
            program.call(Run(prover, Choices()), {}, "F", inputs)


@pytest.mark.parametrize("unread", ["bits(W - 1)", "array [[8 DIVRM W]] of integer", "(integer, Lane)"])
def test_a_global_that_has_no_base_value_fails_the_start(unread, tmp_path):
    text = _program("print 1;", f"{DECLARATIONS} var unread: {unread};")
    assert ending_of(text) == FAILS
    assert ending_on_aslref(text, tmp_path) == FAILS


def test_a_constant_that_fails_is_invalid():
    with pytest.raises(AslError, match="the constant `BAD` has no value"):
        ending_of(_program("print BAD;", "constant ZERO: integer = 0; constant BAD = 1 DIVRM ZERO;"))


_ATOMS = ["n", "n", "k", "W", "FIVE", "ZERO", "one", "half", "1", "2", "3", "8", "(2 as integer {2})"]
_FORMS = [f"($ {operator} $)" for operator in ("+", "-", "*", "*", "DIV", "DIV", "DIVRM", "MOD")]
_FORMS += ["($ as integer {1..4})", "(if W == 0 then $ else $)", "(-$)", "($ << 1)", "(2 ^ k)"]
_USES = [
    "let x: integer {0..@} = 0;",
    "var x: integer {@} = @; x = @; print x;",
    "let x: integer {-2..9} = $; print x;",
    "let x: integer {0..$} = $; print x;",
    "print $ as integer {0..$};",
    "print 1 as integer {$..$, 1};",
    "print n == 2 || $ as integer {$} == 1;",
    "print ARBITRARY: integer {$..$};",
    "print Ones{64}[1 +: $], 5[$ : $];",
    "let x: bits(@) = Ones{@}; print x; print UInt(x);",
    "let x = Ones{$} :: '0'; print x; print SInt(x);",
    "var x: bits($); print x; print Len(x);",
    "print Ones{@} as bits(@), Ones{$} as bits($);",
    "var x: array [[$]] of bits($); print x[[0]];",
    "print Half{@}; print UInt(Half{@});",
    "print Halves{8}(Ones{8}, $);",
    "for i = $ to $ looplimit $ do let j: integer {-9..$} = i; end;",
    "var i: integer; while i < 2 looplimit $ do i = i + 1; end;",
    "print $ IN {$, $..$};",
]


def generated(random):
    """A program whose types, lengths and limits may fail to evaluate. Many are not valid."""

    def expression(depth):
        form = random.choice(_FORMS if depth and random.random() < 0.7 else _ATOMS)
        return re.sub(r"\$", lambda _: expression(depth - 1), form)

    use = re.sub(r"\$", lambda _: expression(2), random.choice(_USES).replace("@", expression(2)))
    arguments = f"{random.randint(2, 5)}, {random.randint(-2, 3)}"
    return _program(f"let one = 1; let half = (2 * n) DIV 2; {use}", arguments=arguments)


def test_generated_types_end_as_on_aslref(tmp_path):
    if not os.environ.get("ASLREF"):
        pytest.skip("needs Arm's interpreter: set ASLREF to its binary")
    compared, file = [], tmp_path / "checked.asl"
    for seed in range(300):
        file.write_text(text := generated(Random(seed)))
        if not subprocess.run([os.environ["ASLREF"], "--no-exec", file], capture_output=True).returncode:
            try:
                compared.append(ending_of(text))
            except UnsupportedAsl:
                continue
            assert compared[-1] == ending_on_aslref(text, tmp_path), text
    assert len(compared) > 100
    assert 20 < sum(ending.endswith(FAILS) for ending in compared) < len(compared) - 20


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("print 1; // a comment\r print 2;\n print\r3;", "13"),
        ("for i = 0to 1do print 4DIV 2, 010, 0_1; end;", "21012101"),
        ("var a: array [[1]] of integer; print '10'[a[[0]] ], a[[a[[0]]]];", "0x00"),
    ],
)
def test_text_is_read_as_aslref_reads_it(text, ending, tmp_path):
    assert ending_of(_program(text, "")) == ending
    assert ending_on_aslref(_program(text, ""), tmp_path) == ending


@pytest.mark.parametrize(
    "text",
    [
        "print\f1;",
        'print "a\rb";',
        "let __x = 1;",
        "print 1[1[0] ]];",
    ],
)
def test_text_that_aslref_cannot_read_is_refused(text):
    with pytest.raises(AslError, match=r"spec\.asl:2: syntax error"):
        ending_of(_program(text, "\n"))


@pytest.mark.parametrize("text", ["print\t1;", "print 1; // caf\xe9 \u2028 print 2;\n", "print 1; /* \f */"])
def test_tabs_and_any_text_in_a_comment_change_nothing(text):
    assert ending_of(_program(text, "\n")) == ending_of(_program("print 1;", "\n"))
