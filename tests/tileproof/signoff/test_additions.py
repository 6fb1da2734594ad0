"""A change that adds a tile op, and so moves the numbers that the decoder gives."""

import re
from pathlib import Path

import pytest

from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.kernel.runs.numbering import Numbering
from symbolic.running.run import Run
from symbolic.terms.dag import Unsupported
from tests.tileproof.pto.decoded import BUILT
from tests.tileproof.pto.example import edited
from tests.tileproof.signoff.support import row, verdicts

DECODERS = """
constant OPS = COUNT;
func DecodeTileOperation(family: TileDecodeFamily, code: bits(12)) => integer {0..OPS}
begin
    NUMBERS
    return OPS;
end;
pure func FoldOf(index: integer {0..OPS - 1}) => Fold
begin
    return if index == XOR then Fold_XOR else Fold_OR;
end;
func ExecuteTileInstruction(family: TileDecodeFamily, code: bits(12), operands: TileInstructionOperands)
    => boolean
begin
    _LastFault = Fault_None;
    let index = DecodeTileOperation(family, code);
    if index == OPS then Trap(Fault_IllegalInstruction, _PC);
    else FoldIfLegal(FoldOf(index as integer {0..OPS - 1}), operands);
    end;
    return _LastFault == Fault_None;
end;
"""
[RECORD] = re.findall(r'.*"mnemonic":"TROWOR".*\n', BUILT.sources["asl/arithmetic.asl"])
ADDED = RECORD, RECORD + RECORD.replace("TROWOR", "TROWANY").replace('"function":1', '"function":3')


def numbered(*codes, xor=None):
    """The example, whose decoder numbers these codes in order. TROWXOR's is 2."""
    numbers = " ".join(f"if UInt(code) == {code} then return {n}; end;" for n, code in enumerate(codes))
    text = DECODERS.replace("COUNT", str(len(codes))).replace("NUMBERS", numbers)
    text = text.replace("== XOR", f"== {codes.index(2) if xor is None else xor}")
    source = BUILT.sources["asl/decoders.asl"]
    start, end = source.index("func DecodeTileOperation"), source.index("func FoldIfLegal")
    spec = BUILT.with_source("asl/decoders.asl", source[:start] + text + source[end:])
    return edited(ADDED, spec=spec) if 3 in codes else spec


@pytest.mark.parametrize("codes", [(1, 2, 3), (3, 1, 2), (1, 3, 2)])
def test_only_the_new_op_needs_a_waiver(signoff, codes):
    status, record = signoff(numbered(1, 2), numbered(*codes), "--no-properties", "--accept", "meant")
    assert verdicts(record) == {"TROWANY": "added", "BSTART": "follows", "BSTOP": "follows"}
    assert status == 0 and row(record, "BSTOP")["follows"] == ["TROWANY"]
    assert Path("signoff-waivers.toml").read_text().count("[[waiver]]") == 1


def test_a_table_that_was_not_renumbered_changes_an_old_op(signoff):
    argv = numbered(1, 2), numbered(3, 1, 2, xor=1), "--no-properties", "--accept", "meant"
    record = signoff(*argv)[1]
    assert {"TROWOR", "TROWXOR"} <= verdicts(record).keys()


def test_an_op_that_uses_its_number_is_not_taken_for_the_same(signoff):
    counting = "    return _LastFault == Fault_None;\nend;\nfunc FoldIf"
    edit = counting, f"_PC = _PC + index; {counting}"
    old, new = (edited(edit, spec=numbered(*codes)) for codes in ((1, 2), (3, 1, 2)))
    assert {"TROWOR", "TROWXOR", "BSTOP"} <= verdicts(signoff(old, new, "--no-properties")[1]).keys()


def test_a_slip_beside_a_new_op_is_found(signoff):
    slip = edited(("_Bundle.bound = TRUE;", "_Bundle.bound = _Bundle.open;"), spec=numbered(3, 1, 2))
    assert verdicts(signoff(numbered(1, 2), slip, "--no-properties")[1])["B.IO"] == "differs"


def test_the_row_of_a_new_op_says_what_is_known_of_it(signoff):
    new = row(signoff(numbered(1, 2), numbered(1, 2, 3), "--op", "TROWANY")[1], "TROWANY")
    assert (
        new["sibling"]["op"] == "TROWOR"
        and "function is 3, and TROWOR's is 1" in new["sibling"]["differences"]
    )
    assert {"total", "frame"} <= {*new["proved"]} and new["values_checked"] is False
    assert "nothing checked its values" in " ".join(signoff.output.split())


SMALL = """
constant N = 3;

var total: integer;
pure func Decode(code: integer) => integer {0..N}
begin return if 10 <= code && code < 13 then (code - 10) as integer {0..N} else N; end;
pure func Weight(index: integer {0..N - 1}) => integer begin return 100 + index; end;
func Use(code: integer) => integer
begin
    let index = Decode(code);
    BODY
    return if index == N then -1 else Weight(index as integer {0..N - 1});
end;
"""


def small(body=""):
    return Spec.from_sources({"small.asl": SMALL.replace("BODY", body)})


def test_a_renumbered_spec_behaves_as_written_but_for_what_is_added():
    renumbered = Executor(Numbering(small(), "Decode").renumbered({0: 2, 1: 0, 2: 3}, 3))

    def results(function):
        return [renumbered.call(Run(), {}, function, [code])[0] for code in (10, 11, 12, 13)]

    assert results("Decode") == [1, 2, 0, 2] and results("Use") == [100, -1, 102, -1]


@pytest.mark.parametrize(
    "body",
    [
        "total = index;",
        "total = N;",
        "if index < N then total = 1; end;",
        "if index == 1 then total = 1; end;",
        "total = Weight(1);",
        "println index;",
        "for each = 0 to index do total = total + 1; end;",
        "var other: integer {0..N}; if other == index then total = 1; end;",
        "var other = index; other = 0; if other == index then total = 1; end;",
        "case index of when 0 => total = 1; otherwise => pass; end;",
    ],
)
def test_any_other_use_of_a_number_is_refused(body):
    with pytest.raises(Unsupported):
        Numbering(small(body), "Decode")
