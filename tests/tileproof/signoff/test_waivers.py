"""A waiver accepts what it names and no more, and `--accept` writes one only for what was shown."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.tileproof.pto.example import SPEC, after_extract, edited
from tests.tileproof.signoff.support import LOGICAL_SHIFT, RETIRING, checkout, replace_in, row, write
from tests.tileproof.test_outputs import TWINS
from tileproof.signoff.record import ChangeVerdict

PAIR = "old.asl", "new.asl", "--waivers", "w.toml"
CHANGED = after_extract("assert row_offset != 1;")


def waive(**keys):
    given = keys | {"reason": "r", "reference": "ADR-1"}
    write("w.toml", "[[waiver]]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in given.items()))


def waived(record):
    return [
        each.get("op") or each["name"] for each in record["ops"] + record["definitions"] if "waiver" in each
    ]


@pytest.fixture
def twins(signoff):
    write("old.asl", TWINS)
    write("new.asl", TWINS.replace("return 1", "return 2"))
    record = signoff(*PAIR[:2])[1]
    step = row(record, "step")
    kinds = {"changes": ["result"], "may_change": step.get("undecided", [])}
    return record["fingerprint"], {"verdict": "differs", "fingerprint": step["fingerprint"], **kinds}


@pytest.mark.parametrize("form", ["op", "accepts"])
def test_a_name_in_another_letter_case_is_another_function(signoff, twins, form):
    def naming(name):
        whole = {"fingerprint": twins[0], "accepts": [f"{name}  Differs"]}
        waive(**(whole if form == "accepts" else twins[1] | {"op": name}))

    naming("step")
    status, record = signoff(*PAIR)
    assert (status, waived(record)) == (1, ["step"])
    assert [signoff(*PAIR, "--op", name)[0] for name in ("step", "Step")] == [0, 1]
    naming("STEP")
    assert signoff(*PAIR)[0] == 2 and "may be Step or step" in signoff.errors


def test_a_waiver_for_a_result_accepts_no_new_assertion(signoff):
    write("old.asl", "func F(x: integer) => integer begin return x + 1; end;")
    write("new.asl", "func F(x: integer) => integer begin assert x != 98765; return x + 2; end;")
    found = row(signoff(*PAIR[:2])[1], "F")
    for kinds, status in (([], 1), (["spec error introduced", *found.get("undecided", [])], 0)):
        waive(
            op="F", verdict="differs", fingerprint=found["fingerprint"], changes=["result"], may_change=kinds
        )
        assert signoff(*PAIR)[0] == status


def test_a_waiver_for_a_definition_is_none_for_a_row(signoff, comparisons):
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.UNSUPPORTED}
    fingerprint = row(signoff(SPEC, edited(CHANGED))[1], "TEXTRACT")["fingerprint"]
    for key, status in (("op", 0), ("definition", 1)):
        waive(**{key: "textract"}, verdict="unsupported", fingerprint=fingerprint)
        assert signoff("old", "new", "--waivers", "w.toml")[0] == status


def test_accept_leaves_what_is_undecided(signoff, comparisons):
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.UNSUPPORTED}
    assert signoff(SPEC, edited(CHANGED, RETIRING), "--accept", "meant")[0] == 3
    assert "--accept-unproved" in signoff.errors and "--accept-unproved" in signoff.output
    assert signoff("old", "new", "--accept", "meant", "--accept-unproved")[0] == 0
    written = tomllib.loads(Path("signoff-waivers.toml").read_text())["waiver"]
    assert [each["accepts"] for each in written] == [["TINSERT retired"], ["TEXTRACT unsupported"]]
    assert signoff("old", "new", "--accept-unproved")[0] == 2


def test_accept_waives_no_unchecked_op_through_a_definition(signoff, comparisons):
    checkout("old"), checkout("new")
    replace_in("new/asl/scalar.asl", *LOGICAL_SHIFT)
    assert signoff("old", "new", "--accept", "meant")[0] == 3 and not Path("signoff-waivers.toml").exists()


def test_accept_bounds_accepts_a_bounded_proof_and_nothing_else(signoff, comparisons, command):
    comparisons["TEXTRACT"] = {"scope": "bounded", "bounds": ["4 rows"]}
    assert signoff(SPEC, edited(CHANGED), "--accept", "meant")[0] == 3
    assert (
        signoff("old", "new", "--accept-bounds")[0] == 0 and "not proved" in signoff.output.splitlines()[-1]
    )
    for ours, theirs, status in ([], [], 3), (["--accept-bounds"], [], 0), ([], ["--accept-bounds"], 0):
        signoff("old", "new", "--shard", "1/1", *ours)
        assert command("merge", "out.json", *theirs)[0] == status
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.UNSUPPORTED}
    assert [signoff("old", other, "--accept-bounds")[0] for other in ("new", "old")] == [3, 0]


def test_a_file_that_can_take_no_more_is_refused_before_the_work(signoff, twins, monkeypatch):
    monkeypatch.setattr("tileproof.signoff.run.sign_off", None)
    write("w.toml", "waiver = []")
    assert signoff(*PAIR, "--accept", "meant")[0] == 2 and "cannot add to it" in signoff.errors
