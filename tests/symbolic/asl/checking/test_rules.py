"""Each rule has a valid program, and a slip that makes it invalid. With ASLREF set, ASLRef judges both too.

`«a|b»` is `a` in the valid program and `b` in the invalid one.
"""

import os
import re
import subprocess

import pytest

from symbolic.asl.checking.checker import Checker
from symbolic.asl.errors import AslError
from symbolic.asl.spec import Spec

PRELUDE = """
constant LANES = 4; config DEPTH: integer{1..8} = 2;
type Colour of enumeration {Red, Green}; type Shape of enumeration {Round, Flat};
type Word of bits(8); type Byte of bits(8); type Lane of integer{0..LANES - 1};
type Flags of bits(8) {[3:0] low {[0] carry}, [7] sign};
type Tile of record {rows: integer{0..7}, colour: Colour, data: array[[LANES]] of Word};
type Fault of exception {code: integer};
var _Tile: Tile; var _Count: integer; var _Bank: collection {a: bit, b: bits(3)};
func Bump() => integer begin _Count = _Count + 1; return _Count; end;
func Paint(colour: Colour, lane: Lane) begin pass; end;
readonly func Peek() => integer{0..7} begin return _Tile.rows; end;
pure func Twice{N}(x: bits(N)) => bits(2 * N) begin return x :: x; end;
noreturn func Stop() begin unreachable; end;
accessor Reg(n: Lane) <=> value: Flags begin
    readonly getter return Zeros{8}; end; setter _Count = UInt(value); end;
end;
""".replace("\n", " ")
HEAD = (
    "func F{N}(v: bits(N), i: integer, n: integer{1..4}, big: integer{0..65535}, w: Word, c: Colour, t: Tile)"
)

STATEMENTS = [
    # Names
    ("if FALSE then _Count = «i|j»; end;", "`j` is not defined"),
    ("if FALSE then - = «Bump|Bum»(); end;", "the function `Bum` is not defined"),
    ("var x: «Word|Wort»;", "the type `Wort` is not defined"),
    ("var x: «Colour|Red»;", "`Red` is not a type"),
    ("let x = «Red|Colour»;", "`Colour` is not a value"),
    ("- = t.«rows|row»;", "Tile has no field `row`"),
    ("- = Reg(0).low.«carry|sign»;", "has no field `sign`"),
    ("- = (1, 2).«item1|item2»;", "has no field `item2`"),
    ("let x = 1; if TRUE then let «y|x» = 2; end;", "`x` is already declared"),
    ("let «Bump|LANES» = 1;", "`LANES` is already declared"),
    ("for «k|n» = 0 to 1 do pass; end;", "`n` is already declared"),
    ("if TRUE then let x = 1; end; «let x = 2;|- = x;»", "`x` is not defined"),
    ("repeat let x = TRUE; until «TRUE|x» looplimit 1;", "`x` is not defined"),
    # Calls
    ("Paint(«Red|Round», 0);", "takes (Colour, Lane (integer{0..3})), not (Shape, integer{0})"),
    ("Paint(Red«, 0|»);", "not (Colour)"),
    ("Paint(Red, «n - 1|n»);", "`lane` of `Paint` is Lane (integer{0..3}), but it is given integer{1..4}"),
    ("Paint(Red, «i as Lane|i»);", "it is given integer"),
    ("Paint(Red, «i as Lane MOD 4|i MOD 4»);", "it is given integer"),
    ("«- = |»Bump();", "`Bump` returns a value"),
    ("«|- = »Paint(Red, 0);", "`Paint` returns no value"),
    ("«Reg(0)|Bump()» = Zeros{8};", "`Bump` is not an accessor"),
    ("Reg(0) = Zeros{«8|4»};", "`value` of `Reg`"),
    ("- = Twice«{8}|»(w);", "takes 1 in braces, not 0"),
    ("- = Twice{«8|4»}(w);", "is bits(4), but it is given Word"),
    ("let x: bits(«N + N|N») = Twice{N}(v);", "expected bits(N), found bits(2 * N)"),
    ("- = ZeroExtend«{16}|»(w);", "takes 2 in braces"),
    ("- = Zeros{«n|i»};", "a parameter must be a constrained integer"),
    ("«let|var» m: integer{1..4} = n; - = Zeros{m};", "a parameter must be immutable, but it reads `m`"),
    ("- = AlignDown(w, «8|9»);", "is integer{1..8}"),
    # Constraints
    ("let x: integer{0..«255|254»} = UInt(w);", "found integer{0..255}"),
    ("let x: integer{«-128|-127»..127} = SInt(w);", "expected integer{-127..127}"),
    ("let x: integer«|{0..255}» = UInt(v);", "expected integer{0..255}"),
    ("let x: integer«|{0..4}» = Min(n, 4);", "found integer"),
    ("let x: integer{2, 4, «6|7», 8} = 2 * n;", "found integer{2, 4, 6, 8}"),
    ("let x: integer{0..«4095|4094»} = big DIVRM 16;", "found integer{0..4095"),
    ("let x: integer{0..«65535|65534»} = (UInt(w) * 256) + UInt(w);", "found integer{0..65535}"),
    ("let x: integer{«-4|-3»..-1} = -n;", "found integer{-4..-1}"),
    ("let x: Lane = if c == Red then 0 else «3|4»;", "found integer{0, 4}"),
    ("var x«: integer|» = 0; x = x + 1;", "expected integer{0}, found integer{1}"),
    ("var x: integer{} = n; x = «4|5»;", "expected integer{1..4}"),
    ("let x: integer{} = «n|i»;", "`integer{}` needs"),
    ("let x«: integer|» = big * 2;", "too many values"),
    ("- = n DIV «1|0»;", "fails on every value"),
    ("- = «8|7» DIV 2;", "fails on every value"),
    ("for k = 0 to «n - 1|n» do Paint(Red, k); end;", "it is given integer{0..n}"),
    ("for k = n downto 1 do Paint(Red, k DIVRM «2|1»); end;", "`lane` of `Paint`"),
    ("for k = 0 to t.rows do let x: integer{0..7} = k« as integer{0..7}|»; end;", "expected integer{0..7}"),
    ("for k = 0 to N - 1 do let x: integer{0..«N - 1|N»} = k; end;", "expected integer{0..N}"),
    ("for k = 0 to DEPTH do let x: integer{0..«8|7»} = k; end;", "found integer{0..DEPTH}"),
    ("var x: integer{«1|n»..4};", "no base value"),
    ("var x: integer{0..«n|i»} = 0;", "a bound must be a constrained integer"),
    # Widths and named types
    ("let x: «bits(8)|Byte» = w;", "expected Byte (bits(8)), found Word (bits(8))"),
    ("let x: Byte = «w AND w|NOT w»;", "found Word"),
    ("- = w == '«0000 0000|0000»';", "`==` does not apply"),
    ("- = w + «1|TRUE»;", "`+` does not apply"),
    ("- = «w + 1|1 + w»;", "`+` does not apply"),
    ("- = w XOR Ones{«8|N»};", "`XOR` does not apply"),
    ("- = 1.0 «*|+» 2;", "`+` does not apply"),
    ("- = c == «Red|Round»;", "does not apply to Colour and Shape"),
    ("- = «c == c|t == t»;", "does not apply to Tile and Tile"),
    ("- = «!|NOT»(i > 0);", "expected bits"),
    ('- = "a" ++ «c|t»;', "`++` does not apply"),
    ("let x: bits(«4|3») = v[n + 3:n];", "found bits(4)"),
    ("let m = n * 2; let x: bits(n + «n|1») = v[0 +: m];", "expected bits(n + 1)"),
    ("let x: bits(«2 ^ n|n») = Zeros{2 ^ n};", "expected bits(n)"),
    ("let x: bits(«5|4») = Reg(0).[low, sign];", "found bits(5)"),
    ("let x: bits(«DEPTH|2») = Zeros{DEPTH};", "found bits(DEPTH)"),
    ("- = w[«i +: 2|i + 1:i»];", "each end of a slice must be a constrained integer"),
    ("- = w[«Peek|Bump»()];", "must be free of side effects"),
    ("- = «t.data[[0]]|t.data[0]»;", "expected bits or integer"),
    ("- = t.data[[«i|c»]];", "expected integer, found Colour"),
    ("let x: array[[«4|5»]] of Word = t.data;", "found array[[4]] of Word"),
    ("let x: array[[4]] of «Word|bits(8)» = t.data;", "found array[[4]] of Word"),
    ("let x: bits(8) {[«7|6»] sign} = Reg(0);", "found Flags"),
    ("- = «UInt(w)|w» as Lane;", "cannot be converted"),
    ("- = if i > 0 then w else Zeros{«8|7»};", "the arms of `if`"),
    ("- = Fault{«code = 1|-»};", "the field `code` of Fault is not given"),
    ("- = Fault{code = «1|TRUE»};", "expected integer, found boolean"),
    ("- = Fault{code = 1«|, code = 2»};", "`code` appears twice"),
    ("let x = (1, _Bank«.a|»);", "collection"),
    # Statements and patterns
    ("«var|let» x = TRUE; x = FALSE;", "`x` is not a `var`"),
    ("«_Tile|t».rows = 0;", "`t` is not a `var`"),
    ("for k = 0 to 1 do «_Count|k» = 0; end;", "`k` is not a `var`"),
    ("_Tile.rows = «7|8»;", "expected integer{0..7}"),
    ("_Tile.data[[0]][3:0] = '«0000|000»';", "expected bits(4)"),
    ("_Tile.data[[0]][3:0, «4|3»] = '00000';", "overlapping slices"),
    ("«_Tile.data[[0]]|_Count»[0] = '1';", "expected bits, found integer"),
    ("_Tile.(rows, «-|rows») = (1, 2);", "appears twice"),
    ("var x = (1, 2); «x = (1, 2)|x.item0 = 1»;", "expected bits or record"),
    ("(_Count, -) = (1, 2«|, 3»);", "a tuple of 2"),
    ("let («x|-», -) = (1, 2);", "must declare a name"),
    ("Reg(0).sign = '«1|11»';", "expected bits(1)"),
    ("if «i != 0|i» then pass; end;", "expected boolean"),
    ("while «FALSE|w» looplimit 1 do pass; end;", "expected boolean"),
    ("while FALSE looplimit «n|i» do pass; end;", "a limit must be a constrained integer"),
    ("assert «Peek|Bump»() > 0;", "an assertion must be free of side effects, but it calls `Bump`"),
    ("for k = 0 to «Peek|Bump»() do pass; end;", "a loop's bound must be free of side effects"),
    ("case c of when Red => pass; when «Green|Flat» => pass; end;", "a pattern of Shape cannot match Colour"),
    ("- = w IN {'«1xxx xxxx|1xxx»'};", "cannot match"),
    ("- = «i|w» IN {1..3};", "expected integer or real"),
    ("- = i IN !{«n|_Count»};", "a pattern must be immutable"),
    ("throw «Fault{code = 1}|t»;", "expected exception"),
    ("try pass; catch when e: «Fault|Tile» => pass; end;", "expected exception"),
    ("println «c|t»;", "found Tile"),
    ("return«| 1»;", "returns no value"),
]
DECLARATIONS = [
    # Effects
    ("«|readonly» func G() begin if FALSE then _Tile.rows = 0; end; end;", "but it writes `_Tile`"),
    ("readonly func G() => integer begin return «Peek|Bump»(); end;", "`Bump`, which is not `readonly`"),
    ("«readonly|pure» func G() => integer begin return Peek(); end;", "`Peek`, which is not `pure`"),
    ("pure func G() => integer begin return «LANES|DEPTH»; end;", "but it reads `DEPTH`"),
    ("«readonly|pure» func G(x: bits(DEPTH)) begin pass; end;", "but it reads `DEPTH`"),
    ("type D of bits(«LANES|DEPTH»); pure func G(x: D) begin pass; end;", "a type that is not constant"),
    ("«readonly|pure» func G() => bit begin return ARBITRARY: bit; end;", "`ARBITRARY`"),
    ("«|readonly» func G() begin println 1; end;", "but it prints"),
    ("«|readonly» func G() begin throw Fault{code = 0}; end;", "but it throws"),
    ("readonly func G() begin «- = Reg(0).sign|Reg(0).sign = '1'»; end;", "calls `Reg`"),
    (
        "accessor A() <=> x: integer begin «|readonly» getter return Bump(); end; setter pass; end; end;",
        "`A` is `readonly`",
    ),
    # How a body ends
    ("func G(b: boolean) => bit begin if b then return '1'; «else Stop();|» end; end;", "without returning"),
    (
        "func G(c: Colour) => bit begin case c of when Red => return '1'; «|otherwise => pass;» end; end;",
        "without returning",
    ),
    ("func G() => bit begin for k = 0 to 1 do return '1'; end; «unreachable;|» end;", "without returning"),
    (
        "func G() => bit begin try return '1'; catch when Fault => «Stop()|pass»; end; end;",
        "without returning",
    ),
    ("func G() => bit begin return« '1'|»; end;", "`G` returns bits(1)"),
    ("func G() => Lane begin return «3|4»; end;", "expected Lane"),
    ("noreturn func G(b: boolean) begin if b then «pass|return»; end; Stop(); end;", "it can return"),
    # Signatures
    ("func Paint(colour: «Shape|Colour», lane: integer) begin pass; end;", "already defined"),
    ("«|readonly» func Paint() begin pass; end;", "must agree on `readonly`"),
    ("pure func Abs(x: «boolean|integer») => integer begin return 0; end;", "already defined"),
    ("func G{«N, M|M, N»}(x: bits(M)) => bits(N) begin return Zeros{N}; end;", "{N, M}"),
    ("func G«|{N}»() begin pass; end;", "the parameters must be"),
    ("func G(x: bit, «y|x»: bit) begin pass; end;", "already declared"),
    ("func G(«x|_Count»: integer) begin - = _Count; end;", "already declared as a global"),
    ("func G(x: bits(«8|Len('1')»)) begin pass; end;", "only names, literals and operators"),
    ("func G{N: integer{8, 16}}(x: bits(N)) begin G{«8|4»}(Zeros{«8|4»}); end;", "expected integer{8, 16}"),
    ("«pure impdef|impdef pure» func G() begin pass; end;", "syntax error"),
    (
        "impdef func G(x: Lane) begin pass; end; implementation func G(«x|y»: Lane) begin pass; end;",
        "no `impdef`",
    ),
    (
        "impdef func G() begin - = «1|lost»; end; implementation func G() begin pass; end;",
        "`lost` is not defined",
    ),
    # Types and storage
    ("type T of bits(8) {[«7|8»] top};", "out of bounds"),
    ("type T of bits(8) {[«3:0|0:3»] low};", "swapped"),
    ("type T of bits(8) {[0] a, [1] «b|a»};", "appears twice"),
    ("type T of bits(8) {[«7|6»:0] all: Word};", "the bit field `all` is bits(7)"),
    ("type T of bits(8) {[7:4] high {[0] a}, [«4|0»] a};", "cover different bits"),
    ("type T of bits(«LANES|DEPTH») {[0] a};", "must be constant"),
    ("type T of record {next: «Tile|T»};", "depends on itself"),
    ("«let|constant» X = DEPTH;", "must be constant"),
    ("«let|constant» X = (1, 2);", "found (integer{1}, integer{2})"),
    ("constant X: Lane = «LANES - 1|LANES»;", "expected Lane"),
    ("constant X = (LANES + 1) MOD 3; let Y: bits(X) = '«00|0»';", "expected bits(2)"),
    ("config X: integer«|{}» = 1;", "`integer{}` needs"),
    ("var X: collection {a: «bit|boolean»};", "expected bits"),
    ("let X: integer = G(); func G() => integer begin return «1|X»; end;", "`X` depends on itself"),
]
RULES = [(f"{HEAD} begin {body} end;", message) for body, message in STATEMENTS] + DECLARATIONS
# Valid, though a checker that reasons as people do, or more simply than ASLRef, might refuse them.
ODDITIES = [
    "let x: bits(4) = Zeros{UInt(v) MOD 8} as bits(4); let y: bits(UInt(v) MOD 8) = Zeros{4};",
    "var x: bits(4 * 8); let y = UInt(x) * 2;",
    "var x: bits(32 as integer{0..7}); let y = UInt(x) * 2;",
    "let y = SInt(Zeros{32}) * 2;",
    "let m = big as integer{0..7}; var x: bits(m); let y: integer{0..127} = UInt(x);",
    "let m: integer{4} = n as integer{4}; var x: bits(m); let y: bits(4) = x;",
    "for k = t.rows to t.rows do let x: bits(4) = w[k + 3:k]; end;",
    "for k = 0 to t.rows do let x: integer{0..15} = UInt(w[(k + n) - 1:k]); end;",
    "var x = big DIVRM 256 as integer{0..255}; var y = x * x; y = 65025; y = 4;",
    "let x: bits(N) = Twice{N DIV 2}(v[0 +: N DIV 2]);",
    "let x = 1" + "0" * 5000 + "; let y: integer{0..7} = x MOD 8;",
]


def program(text, valid=True):
    return PRELUDE + "\n" + re.sub("«(.*?)\\|(.*?)»", r"\1" if valid else r"\2", text)


def check(text):
    spec = Spec.from_sources({"spec.asl": text})
    Checker(spec).check(spec.declarations)


@pytest.mark.parametrize(("text", "message"), RULES, ids=[text for text, _ in STATEMENTS + DECLARATIONS])
def test_a_slip_is_refused_where_it_is(text, message):
    check(program(text))
    with pytest.raises(AslError, match=re.escape(message)) as error:
        check(program(text, valid=False))
    assert (error.value.file, error.value.line) == ("spec.asl", 2)


@pytest.mark.parametrize("body", ODDITIES, ids=range(len(ODDITIES)))
def test_an_oddity_is_accepted_and_what_follows_is_still_checked(body):
    with pytest.raises(AslError, match="`lost` is not defined"):
        check(program(f"{HEAD} begin {body} - = lost; end;"))


def test_aslref_agrees(tmp_path):
    if not os.environ.get("ASLREF"):
        pytest.skip("needs Arm's interpreter: set ASLREF to its binary")

    def accepts(text):
        (tmp_path / "spec.asl").write_text(text)
        command = [os.environ["ASLREF"], "--no-exec", tmp_path / "spec.asl"]
        return subprocess.run(command, capture_output=True).returncode == 0

    cases = [(text, valid) for text, _ in RULES for valid in (True, False)]
    cases += [(f"{HEAD} begin {body} end;", True) for body in ODDITIES]
    assert [(text, valid) for text, valid in cases if accepts(program(text, valid)) != valid] == []
