"""What a reviewer of a pull request gets: the spec's words, annotations, and tests of what was accepted."""

import re
from pathlib import Path

import pytest

from tests.tileproof.conftest import load
from tests.tileproof.machine.example import FOLDER, MACHINE, edited, on_aslref, saved
from tests.tileproof.pto.decoded import BUILT
from tests.tileproof.pto.example import edited as edited_tiles
from tests.tileproof.pto.example import line_of
from tests.tileproof.signoff.support import FOLDS_WITH_AND, row, timeless, verdicts, write
from tests.tileproof.signoff.test_conditions import LOW_BITS, NO_NEGATION, ZERO_WINS
from tileproof.cases.asl_tests import run_test
from tileproof.signoff import rows, waivers
from tileproof.workers import Stopped

LIU = '"mnemonic":"HL.LIU",'
PROSE = '"summary":"Loads a constant.","contract":{"state_effects":["The top is zero."],"legality":["Any"]},'
CLAUSE = "// NDF-BEGIN: LIU-1\n// It MUST NOT\n// fault. It takes one step.\n// NDF-END\n"
WORDED = (LIU, LIU + PROSE), ("constant PTO_SCALAR_FORM_COUNT", CLAUSE + "constant PTO_SCALAR_FORM_COUNT")


def test_what_the_spec_still_says_stands_beside_a_change(signoff):
    reworded = "It takes one step.", "It takes two."
    record = signoff(edited(*WORDED), edited(*WORDED, LOW_BITS, reworded), "--no-properties")[1]
    assert row(record, "HL.LIU")["prose"] == {
        "summary": ["Loads a constant."],
        "state_effects": ["The top is zero."],
        "LIU-1": ["It MUST NOT fault."],
    }
    [clause] = record["reworded"]
    assert (clause["subject"], clause["removed"], clause["added"]) == ("LIU-1", *([e] for e in reworded))
    assert "The top is zero." in signoff.output


def test_a_change_of_prose_alone_is_listed_and_signed_off(signoff):
    edits = ("Loads a", "Gives a"), ("It MUST NOT\n//", "It MUST\n// NOT")
    status, record = signoff(edited(*WORDED), edited(*WORDED, *edits))
    assert status == 0 and [(e["subject"], e["part"]) for e in record["reworded"]] == [("HL.LIU", "summary")]
    assert "+ Gives a constant." in signoff.output


def test_annotations_go_on_the_cause(signoff):
    new = edited_tiles(FOLDS_WITH_AND, spec=BUILT)
    signoff(BUILT, new, "--no-properties", "--annotations")
    [error] = re.findall("(?m)^::error .*", signoff.output)
    assert "{},line={},title=TROWXOR differs".format(*line_of(new, "sum AND next")) in error


@pytest.fixture
def accepted(signoff):
    """The new revision, and the one test that `--out` writes once its change is accepted."""
    new = edited(LOW_BITS)
    status, record = signoff(MACHINE, new, "--no-properties", "--accept", "meant\n", "--out", "made")
    assert status == 0 and row(record, "HL.LIU")["new_tests"] == list(map(str, Path("made").glob("*.asl")))
    [file] = row(record, "HL.LIU")["new_tests"]
    return new, Path(file).read_text()


def test_an_accepted_change_gets_a_test_of_the_new_behaviour(accepted):
    new, test = accepted
    assert [run_test(spec, "test.asl", test).status for spec in (new, MACHINE)] == ["passed", "failed"]


def test_aslref_agrees_on_the_test_of_an_accepted_change(accepted, tmp_path):
    new, test = accepted
    assert on_aslref(new, test, tmp_path) == 0 != on_aslref(MACHINE, test, tmp_path)


def test_a_test_that_can_no_longer_be_read_is_no_success(signoff):
    for folder in (saved("old"), saved("new", LOW_BITS)):
        write(f"{folder}/tests/one.asl", "func main() => integer begin return 0; end;")
    Path("new/tests/one.asl").write_bytes(b"\xff\x00\xfa")
    status, record = signoff("old", "new", "--accept", "meant")
    assert status == 3 and [each["file"] for each in record["broken_tests"]] == ["tests/one.asl"]


def test_a_command_that_follows_still_fails_outside_its_own_waiver(signoff):
    new = edited_tiles(FOLDS_WITH_AND, spec=BUILT)
    status, record = signoff(BUILT, new, "--no-properties", "--accept", "meant")
    own = {"fingerprint": record["fingerprint"], "reason": "r", "when": "FALSE", "accepts": ["BSTOP follows"]}
    write("w.toml", f"{Path('signoff-waivers.toml').read_text()}\n{waivers.as_toml([own])}")
    assert status == 0 != signoff(BUILT, new, "--no-properties", "--waivers", "w.toml")[0]


def test_other_commands_follow_the_plain_commit_when_no_handler_is_the_cause(signoff):
    swapped = "operands.source0 = _Bundle.source;", "operands.source0 = _Bundle.destination;"
    dispatch = "Trap(Fault_TileLegality, _PC);\n    end;", "Trap(Fault_TileLegality, _PC + 2);\n    end;"
    assert "follows" not in row(
        signoff(BUILT, edited_tiles(swapped, spec=BUILT), "--no-properties")[1], "BSTOP"
    )
    record = signoff(BUILT, edited_tiles(dispatch, spec=BUILT), "--no-properties")[1]
    assert row(record, "BSTART")["follows"] == ["BSTOP"] and "follows" not in row(record, "BSTOP")


@pytest.mark.parametrize("edits", [[ZERO_WINS], [NO_NEGATION, LOW_BITS]])
def test_a_merge_gives_what_a_whole_run_gives(command, edits):
    argv = "signoff", FOLDER, saved("new", *edits), "--no-cache", "--json"
    status = command(*argv, "whole.json")[0]
    for shard in (1, 2, 3):
        command(*argv, f"{shard}.json", "--shard", f"{shard}/3")
    assert command("merge", "1.json", "2.json", "3.json", "--json", "merged.json")[0] == status == 1
    assert timeless(load("merged.json")) == timeless(load("whole.json"))


def test_an_interrupted_signoff_reports_what_was_done_and_accepts_nothing(signoff, monkeypatch):
    def stop(*_):
        raise Stopped(15)

    monkeypatch.setattr(rows.Rows, "scout", stop)
    status, record = signoff(MACHINE, edited(LOW_BITS), "--accept", "meant", "--accept-unproved")
    assert status == 3 and record["interrupted"] and verdicts(record) == {"HL.LIU": "unknown"}
    assert not Path("signoff-waivers.toml").exists()


def test_an_edit_that_a_handler_hides_leaves_no_command_unknown(signoff):
    helper = "func Seed(t: TileDataType) => Word begin return if t == TileDataType_S16 then Ones{64} else "
    edits = (
        ("var sum = Zeros{64};", "var sum = Seed(folded.data_type);"),
        ("type Fold of", helper + "Zeros{64}; end;\ntype Fold of"),
    )
    check = "var folded = _Tiles[[destination]];"
    old = edited_tiles(*edits, (check, f"{check} assert folded.data_type == TileDataType_U32;"), spec=BUILT)
    for seed, changed in (("S16 then Ones{64} - 1", set()), ("U32 then Ones{64}", {"TROWOR", "BSTOP"})):
        status, record = signoff(old, edited_tiles(("S16 then Ones{64}", seed), spec=old), "--no-properties")
        assert changed <= verdicts(record).keys() and status == bool(changed)
