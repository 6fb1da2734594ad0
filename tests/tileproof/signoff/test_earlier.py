"""A second sign-off reuses what the edits since cannot have altered, and nothing else."""

import re
import shutil
from pathlib import Path

import pytest

from tests.tileproof.conftest import load
from tests.tileproof.machine.example import EARLY_WRITE, FOLDER, saved
from tests.tileproof.signoff.support import timeless, verdicts, write
from tests.tileproof.signoff.test_conditions import LOW_BITS, NO_NEGATION, SLIPS, ZERO_WINS
from tileproof.cases.asl_tests import TestRunner

REPHRASED = "_PC + length DIV 8", "_PC + length DIV 8 + 0"
TEST = "func main() => integer begin ResetProfileState(); {} return 0; end;"


@pytest.fixture
def signoff(command):
    """Gives the ops whose rows were reused. A run with no cache must give the same, but for its witnesses."""

    def run(*edits, more=("--no-properties",)):
        argv, records = ("signoff", FOLDER, saved("new", *edits), "--json", "out.json", *more), []
        for flags in (["--no-cache"], []):
            run.status, _, errors = command(*argv, *flags)
            records.append(load("out.json"))
            for row in records[-1]["ops"]:
                row.pop("findings", None), row.pop("witness")
        assert timeless(records[0]) == timeless(records[1])
        run.record = records[1]
        return set(re.findall(r"(\S+) compared: .*as in an earlier run", errors))

    return run


def test_a_row_is_reused_while_its_causes_are_the_same(signoff):
    assert not signoff(EARLY_WRITE)
    assert signoff(EARLY_WRITE, REPHRASED) == {"LDP"}
    assert signoff(EARLY_WRITE, NO_NEGATION) == {"LDP"}


def test_a_command_that_follows_is_reused_and_an_unknown_row_is_tried_again(signoff):
    signoff(NO_NEGATION)
    assert signoff(NO_NEGATION, REPHRASED) == {"BSTOP"}
    assert verdicts(signoff.record) == {"BSTOP": "follows", "TNOT": "unknown"}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_further_edit_to_a_cause_is_decided_afresh(signoff, slip):
    signoff(ZERO_WINS)
    assert not signoff(SLIPS[slip])


def test_a_row_is_not_reused_once_the_reset_has_changed(signoff):
    signoff(ZERO_WINS)
    assert not signoff(ZERO_WINS, ("_TLBEpoch = Zeros{8};", "_TLBEpoch = Ones{8};"))


def test_a_narrower_waiver_is_held_to_although_the_row_is_known(signoff):
    signoff(LOW_BITS)
    waiver = f'[[waiver]]\nfingerprint = "{signoff.record["fingerprint"]}"\nreason = "meant"\n'
    write("w.toml", f'{waiver}accepts = ["HL.LIU differs"]\nwhen = "FALSE"\n')
    assert not signoff(LOW_BITS, more=["--no-properties", "--waivers", "w.toml"]) and signoff.status == 1


def test_a_broken_claim_is_reused_after_a_rephrasing_only(signoff):
    def reused():
        return [each.get("cached", False) for each in signoff.record["properties"]]

    signoff(EARLY_WRITE, more=())
    assert reused() and not any(reused())
    signoff(EARLY_WRITE, REPHRASED, more=())
    assert reused() and all(reused())
    signoff(EARLY_WRITE, LOW_BITS, more=())
    assert not any(reused())


def test_a_test_of_the_spec_runs_again_once_it_or_the_behaviour_has_changed(command, monkeypatch):
    real = TestRunner.run
    monkeypatch.setattr(TestRunner, "run", lambda *given: Path("ran").touch() or real(*given))
    shutil.copytree(FOLDER, "old")
    text = TEST.format("let word = ExecutePTOInstruction(Zeros{64}, 16);")
    write("old/tests/add.asl", text)

    def runs(*edits, test=text):
        Path("ran").unlink(missing_ok=True)
        write(Path(saved("new", *edits), "tests/add.asl"), test)
        command("signoff", "old", "new", "--json", "out.json")
        return Path("ran").exists(), len(load("out.json")["broken_tests"])

    assert [runs(ZERO_WINS), runs(ZERO_WINS), runs(SLIPS["elsewhere"])] == [(True, 0), (False, 0), (True, 0)]
    assert [runs(ZERO_WINS, test=TEST.format("assert FALSE;")) for _ in "12"] == [(True, 1)] * 2
