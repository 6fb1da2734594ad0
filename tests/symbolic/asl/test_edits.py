import pytest

from symbolic.asl.edits import edits
from symbolic.asl.spec import Spec
from tests.tileproof.pto.example import SPEC

DECLARATIONS = """
type Colour of enumeration { Red, Green };
var _A, _B: integer;
func Mix(a: integer, b: integer, c: boolean) => integer begin return a; end;
"""


def edited_bodies(body, kind):
    start, end = "func F(x: integer, y: integer, p: boolean) begin ", " end;"
    spec = Spec.from_sources({"types.asl": DECLARATIONS, "f.asl": start + body + end})
    found = (edit.applied_to(spec) for edit in edits(spec, spec.declarations["F"][0]) if edit.kind == kind)
    return [each.sources["f.asl"].removeprefix(start).removesuffix(end) for each in found]


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("operator", "_A = x + y * x;", ["_A = (x - y * x);", "_A = x + (y + x);"]),
        ("operator", "let q = p && p && p;", ["let q = (p || p) && p;", "let q = p && (p || p);"]),
        ("swap", "_A = x - y;", ["_A = (y - x);"]),
        ("swap", "_A = Mix(x, y, p) + x;", ["_A = Mix(y, x, p) + x;"]),
        ("constant", "let c = (Red, '01', TRUE, 0xF);", [
            "let c = (Green, '01', TRUE, 0xF);",
            "let c = (Red, '00', TRUE, 0xF);",
            "let c = (Red, '01', FALSE, 0xF);",
            "let c = (Red, '01', TRUE, 0x10);",
        ]),
        ("bound", "for i = x to y do pass; end;", [
            "for i = (x) + 1 to y do pass; end;",
            "for i = x to (y) - 1 do pass; end;",
            "for i = x to (y) + 1 do pass; end;",
        ]),
        ("drop", "var z = x; if p then return; end;",
         ["var z = x; pass;", "var z = x; if p then pass; end;"]),
        ("move", "_A = x; /* + */ _B = y; let z = x;", ["_B = y; /* + */ _A = x; let z = x;"]),
        ("constant", "assert x < 3; let w: bits(8) = Zeros{8}; _A = UInt(w[3:0]) as integer {0..15};", []),
    ],
)  # fmt: skip
def test_each_kind_of_edit(kind, body, expected):
    assert edited_bodies(body, kind) == expected


def test_every_edit_to_the_example_spec_parses_and_moves_no_later_line():
    found = [
        edit for name in ("MSCATTER", "PadWord", "Probe") for edit in edits(SPEC, SPEC.declarations[name][0])
    ]
    assert len({edit.kind for edit in found}) == 6
    for edit in found:
        mutated = edit.applied_to(SPEC)
        mutated.check_syntax([edit.function])
        assert mutated.fingerprint(edit.function) != SPEC.fingerprint(edit.function)
        assert mutated.sources[edit.file].count("\n") == SPEC.sources[edit.file].count("\n")
        assert edit.line in edit.statement
