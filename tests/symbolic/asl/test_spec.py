"""Loading and indexing a spec, and the messages for text that is not valid ASL."""

from random import Random

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from concrete.errors import InputError
from symbolic.asl import folders
from symbolic.asl.errors import AslError
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import KEYWORDS, TOKEN
from tests.symbolic.asl import test_language
from tests.symbolic.asl.support import printed
from tileproof.cases.asl_tests import run_test

TEXT = """// func Hidden() begin end;
type Colour of enumeration { Red, /* Pink, */ Green }; constant N = 2;
readonly func
  Pick() => string begin
    var local = N; if local == 2 then return "func end; type"; end; return "" ++ Red;
end; var _A, _B: bit;
func Lonely() begin pass; end;
"""


def test_the_index_does_not_depend_on_layout():
    spec = Spec.from_sources({"a.asl": TEXT})
    found = [(d.kind, d.name, d.line) for items in spec.declarations.values() for d in items]
    assert found == [
        ("type", "Colour", 2),
        ("constant", "N", 2),
        ("func", "Pick", 3),
        ("var", "_A", 6),
        ("var", "_B", 6),
        ("func", "Lonely", 7),
    ]
    (pick,) = spec.declarations["Pick"]
    assert pick.text == TEXT[pick.start : TEXT.index(" var _A")]
    assert list(spec.labels) == ["Red", "Green"]
    assert spec.reachable(["Pick"]) == {"Pick", "N", "Colour"}


def test_a_fingerprint_sees_tokens_only():
    def fingerprint(old, new):
        return Spec.from_sources({"a.asl": TEXT.replace(old, new)}).fingerprint("Pick")

    assert fingerprint("local == 2", "local /* two */\n==2") == fingerprint("", "")
    assert fingerprint("local == 2", "local == 3") != fingerprint("", "")
    assert fingerprint("func end", "func  end") != fingerprint("", "")


def test_with_source_adds_or_replaces_and_leaves_the_original():
    spec = Spec.from_sources({"a.asl": TEXT, "b.asl": "constant M = 1;"})
    more = spec.with_source("c.asl", "func Pick(n: integer) begin pass; end;")
    other = spec.with_source("b.asl", "constant K = 1;")
    assert [len(s.declarations["Pick"]) for s in (spec, more, other)] == [1, 2, 1]
    assert ["M" in s.declarations for s in (spec, more, other)] == [True, True, False]


def test_a_checkout_its_folder_a_bom_and_crlf_load_alike(tmp_path):
    (tmp_path / "asl/tile").mkdir(parents=True)
    (tmp_path / "asl/tile/a.asl").write_bytes(b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    (tmp_path / "stray.asl").write_text("not ASL")
    assert Spec.load(tmp_path).sources == Spec.load(tmp_path / "asl").sources == {"asl/tile/a.asl": TEXT}
    assert Spec.load(tmp_path / "asl/tile/a.asl").sources == {"a.asl": TEXT}


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"// only this", "no ASL declarations"), (b"\n\xff", ":2: not UTF-8")],
)
def test_files_that_cannot_be_loaded(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.asl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Spec.load(tmp_path / "a.asl")


def test_a_file_above_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILE_BYTES", len(TEXT) - 1)
    (tmp_path / "a.asl").write_text(TEXT)
    with pytest.raises(InputError, match="larger than the limit"):
        Spec.load(tmp_path / "a.asl")


# Statements for line 1, declarations from line 3, and the message.
INVALID = [
    ("\nlet x = ;", "", "2: syntax error: unexpected `;`"),
    ("let x = 1\nlet y = 2;", "", "2: syntax error: unexpected `let`"),
    ("- = 1 - 2 - 3;", "", "1: syntax error: `-` followed by `-` needs parentheses"),
    ('- = 1 "two\nlines";', "", '1: syntax error: unexpected `"two lines"`'),
    ("- = 1 $ 2;", "", "1: syntax error: cannot read '$'"),
    ("- = " + "-(" * 300 + "1" + ")" * 300 + ";", "", "1: syntax error: nested more than 200 levels deep"),
    ("pass;", "/* open", "3: syntax error: this comment is never closed"),
    ("pass;", "constant A = 1\nconstant B = 2;", "4: syntax error: unexpected `constant`"),
    ("pass;", "func F() begin if TRUE then pass; end;\npass;\nfunc G() begin pass; end;", "5: syntax error"),
    ("\nAbsent(1);", "", "2: the function `Absent` is not defined"),
    ("- = absent;", "", "1: `absent` is not defined"),
    ("var x: Absent;", "", "1: the type `Absent` is not defined"),
    ("let x = 1; let x = 2;", "", "1: `x` is already defined in main"),
    ("pass;", "var _A: bit;\nconstant _A = 1;", "4: `_A` is already defined at spec.asl:3"),
    (
        "pass;",
        "type A of enumeration {X};\ntype B of enumeration {X};",
        "4: `X` is already defined at spec.asl:3",
    ),
    (
        "pass;",
        "func F(a: bit) begin pass; end;\nfunc F(b: bit) begin pass; end;",
        "4: `F` is already defined at",
    ),
    ("F('1');", "func F(a: bit) begin pass; end;\nfunc F(b: bits(2)) begin pass; end;", "4: `F` is already"),
    ("F();", "func F() begin\nF(); end;", "4: runaway recursion: calls of F are nested more than 1200 deep"),
    ("- = A;", "constant A: integer = B;\nconstant B: integer = A;", "3: the type of `A` depends on itself"),
    ("var t: T;", "type T of record { next: T };", "3: the definition of `T` depends on itself"),
    ("assert 1;", "", "1: type error: expected boolean, found integer {1}"),
    ("- = '1' == '11';", "", "1: type error: one operand is bits(1) and the other bits(2)"),
    (
        "- = X == Y;",
        "type A of enumeration {X}; type B of enumeration {Y};",
        "1: type error: `==` does not apply",
    ),
    ("let x = 1; x = 2;", "", "1: type error: `x` is not a `var`"),
    ("F(1);", "func F(a: bit) begin pass; end;", "1: type error: F takes (bits(1)), not (integer {1})"),
]


@pytest.mark.parametrize(("body", "declarations", "message"), INVALID, ids=[row[2] for row in INVALID])
def test_invalid_text_gives_one_message_with_file_and_line(body, declarations, message):
    with pytest.raises(AslError) as caught:
        printed(body, declarations)
    assert str(caught.value).startswith(f"spec.asl:{message}")


def test_a_missing_name_matters_only_when_it_is_reached():
    body = "if TRUE then print 1; elsif Absent() then pass; else Absent(); end; return; Absent();"
    assert printed(body, "func Unused() begin this is not parsed end;") == "1"


def damaged(random):
    """A program of the language tests with a few tokens dropped, doubled, swapped or replaced."""
    bodies = [*test_language.EFFECTS, *test_language.FAILURES, *(f"print {v};" for v in test_language.VALUES)]
    parts = [
        f"func main() => integer begin {random.choice(bodies)} return 0; end;",
        test_language.DECLARATIONS,
    ]
    parts = [TOKEN.findall(part) for part in parts]
    tokens = parts[random.random() < 0.3]
    spare = [*parts[0], *parts[1], *sorted(KEYWORDS), "'", '"', "/*", "\0", "é", "0x", "1.", "''"]
    for _ in range(random.randint(1, 2)):
        at = random.randrange(len(tokens))
        # A token of the same class often still parses, and so tries the compiler too.
        similar = [
            t
            for t in spare
            if (t[0].isalpha(), t[0].isdigit()) == (tokens[at][0].isalpha(), tokens[at][0].isdigit())
        ]
        choices = [[], [tokens[at]] * 2, [random.choice(spare)], *[[random.choice(similar)]] * 3]
        tokens[at : at + 1] = random.choice(choices)
    return " ".join(parts[0] + parts[1])


@settings(max_examples=max(300, settings().max_examples))
@given(st.integers(0, 1 << 32).map(Random).map(damaged) | st.text(max_size=40))
def test_damaged_text_gives_a_result_or_a_one_line_message(text):
    note(text)
    result = run_test(Spec(), "test.asl", text, lambda _: None)
    assert result.passed or (
        "\n" not in result.error and ("test.asl" in result.error or "main" in result.error)
    )
