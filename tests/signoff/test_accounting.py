"""Status 0 speaks for the whole spec. The comparisons are stand-ins that call every op equivalent."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.signoff.support import IN_A_HELPER, checkout, definitions, replace_in, verdicts, write
from tests.spec.example import SPEC, SWAPPED_OFFSET, after_extract, declaring, edited
from tileproof.signoff.record import Verdict

pytestmark = pytest.mark.usefixtures("comparisons")
IN_THE_HANDLER = after_extract("pass;")
ONE = "func Spare() => integer begin return 1; end;"
TWO = "return 1; end;", "return 2; end;"


def test_what_only_compared_ops_reach_takes_their_verdict(signoff, comparisons):
    status, record = signoff(SPEC, edited(IN_A_HELPER))
    [found] = record["definitions"]
    assert (status, found["verdict"], found["checked_through"]) == (0, "equivalent", ["TEXTRACT", "TINSERT"])
    comparisons["TINSERT"] = {"verdict": Verdict.UNKNOWN}
    status, record = signoff(SPEC, edited(IN_A_HELPER))
    assert (status, definitions(record)) == (3, {"WindowFits": "unknown"})


@pytest.mark.parametrize(
    ("before", "change", "name"),
    [
        ([declaring(ONE)], TWO, "Spare"),
        ([declaring(ONE)], (ONE, ""), "Spare"),
        (
            [declaring("func Outer(t: Tile) begin assert WindowFits(t, t, 0, 0); end;")],
            IN_A_HELPER,
            "WindowFits",
        ),
        ([declaring("func Unguarded() begin TEXTRACT(0, 1, 0, 0); end;")], IN_THE_HANDLER, "TEXTRACT"),
        (
            [],
            ("func ResetProfileState()\nbegin", "func ResetProfileState()\nbegin pass;"),
            "ResetProfileState",
        ),
        (
            [],
            ("var _ReservationValid: boolean;", "var _ReservationValid: boolean = TRUE;"),
            "_ReservationValid",
        ),
        (
            [declaring("constant K = 1; var _N: integer = K;"), after_extract("_N = K;")],
            ("K = 1", "K = 2"),
            "K",
        ),
        ([declaring(f"{ONE} let n = Spare();"), after_extract("assert n > 0;")], TWO, "Spare"),
        ([declaring(ONE), after_extract("let r = R {Spare = 1};")], TWO, "Spare"),
        ([declaring("func WindowFits() => integer begin return 1; end;")], TWO, "WindowFits"),
        ([declaring("func MGATHER() => integer begin return 1; end;")], TWO, "MGATHER"),
        ([declaring(f"{ONE} func MGATHER() begin assert Spare() > 0; end;")], TWO, "Spare"),
        (
            [],
            declaring("func Set() => integer begin _FaultAddress = Ones{64}; return 1; end; let n = Set();"),
            "n",
        ),
        (
            [declaring("func F() begin assert Min(1, 2) == 1; end;")],
            declaring(ONE.replace("Spare", "Min")),
            "Min",
        ),
    ],
)
def test_a_change_that_can_be_reached_another_way_is_unchecked(signoff, before, change, name):
    old = edited(*before)
    status, record = signoff(old, edited(change, spec=old))
    assert (status, definitions(record)[name]) == (3, "unchecked")
    assert name in signoff.output.splitlines()[-1]


def test_a_verdict_within_bounds_is_not_signed_off_until_it_is_waived(signoff, comparisons):
    comparisons["TEXTRACT"] = {"scope": "bounded", "bounds": ["4 rows"]}
    assert signoff(SPEC, edited(IN_THE_HANDLER))[0] == 3
    assert signoff(SPEC, edited(IN_THE_HANDLER), "--accept", "small tiles only")[0] == 0
    assert "within bounds, waived, not proved" in signoff.output


def test_with_op_the_status_speaks_for_those_alone(signoff):
    old = edited(declaring(f"{ONE} func Outer() begin assert Spare() > 0; end;"))
    new = edited(TWO, IN_A_HELPER, spec=old)
    assert signoff(old, new, "--op", "TEXTRACT")[0] == 0
    assert signoff.output.splitlines()[-1].startswith("Signed off for TEXTRACT alone")
    assert signoff(old, new, "--op", "Probe")[0] == 0
    for name in ("outer", "WindowFits"):
        status, record = signoff(old, new, "--op", name, "--op", "TEXTRACT", "--op", "TINSERT")
        assert (status, list(verdicts(record).values())) == (3, ["unchecked"])
    assert signoff(old, new, "--op", "Outr")[0] == 2 and "Outer" in signoff.errors


@pytest.fixture
def checkouts():
    return checkout("old"), checkout("new")


@pytest.mark.parametrize(
    ("file", "old", "new", "name"),
    [
        ("asl/fold.asl", '"Way_Up"', '"Way_Down"', "the record of TUP"),
        ("asl/fold.asl", "return 1", "return 2", "Step"),
        ("asl/scalar.asl", '"0x1"', '"0x2"', "the record of C.INC"),
        ("asl/scalar.asl", "x + 1", "x + 2", "Increment"),
        ("asl/scalar.asl", '"limit": 3', '"limit": 4', "the metadata of asl/scalar.asl"),
        ("asl/moves.asl", *IN_A_HELPER, "WindowFits"),
        ("Makefile", "cat ", "tac ", "./Makefile"),
        ("scripts/emit", "word +", "word -", "scripts/emit"),
        ("scripts/bias", "1", "2", "scripts/bias"),
        ("specification.toml", "64", "32", "specification.toml"),
        ("spec/catalog/tile-operations.json", "Way_Up", "Way_Down", "spec/catalog/tile-operations.json"),
    ],
)
def test_what_the_decoders_are_made_from_or_may_call_is_unchecked(signoff, checkouts, file, old, new, name):
    replace_in(f"new/{file}", old, new)
    for given in (checkouts, ("old/asl", "new/asl")):
        status, record = signoff(*given)
        assert (status, definitions(record)) == (3, {name: "unchecked"})
        assert record["definitions"][0]["file"] == file and verdicts(record)["C.INC"] == "unchecked"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("asl/fold.asl", '"prose"', '"other prose"'),
        ("spec/catalog/tile-operations.json", '["a"]', '["b"]'),
        ("scripts/lint", "sh", "bash"),
        ("scripts/emit", "\n", "\r\n"),
        ("docs/guide.md", "prose", "more"),
        ("asl/moves.asl", *IN_THE_HANDLER),
    ],
)
def test_what_cannot_bear_on_an_unchecked_instruction_is_signed_off(signoff, checkouts, file, old, new):
    replace_in(f"new/{file}", old, new)
    status, record = signoff(*checkouts)
    areas = {op["op"]: op["area"] for op in record["ops"]}
    assert (status, verdicts(record), areas["TUP"], areas["C.INC"]) == (0, {}, "tile", "scalar")


def test_a_generator_that_the_makefile_does_not_explain_counts_whole(signoff, checkouts):
    for folder in checkouts:
        Path(folder, "Makefile").unlink()
    replace_in("new/scripts/lint", "sh", "bash")
    assert signoff(*checkouts)[0] == 3


def test_a_record_leaves_other_tile_ops_alone_and_the_generator_does_not(signoff, checkouts):
    replace_in("new/asl/fold.asl", '"Way_Up"', '"Way_Down"')
    assert [signoff(*checkouts, "--op", op)[0] for op in ("tup", "TEXTRACT")] == [3, 0]
    replace_in("new/scripts/bias", "1", "2")
    assert signoff(*checkouts, "--op", "TEXTRACT")[0] == 3


def test_a_waiver_for_an_op_does_not_cover_a_change_to_the_generator(signoff, checkouts, comparisons):
    comparisons["TEXTRACT"] = {"verdict": Verdict.DIFFERS}
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    write("w.toml", waiver("op", "TEXTRACT", "differs", signoff(*checkouts)[1]["ops"][0]["fingerprint"]))
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 0
    replace_in("new/scripts/bias", "1", "2")
    for flags in ([], ["--op", "TEXTRACT"]):
        assert signoff(*checkouts, "--waivers", "w.toml", *flags)[0] == 3


def test_an_added_instruction_is_a_change(signoff, checkouts):
    Path("old/asl/fold.asl").unlink()
    status, record = signoff(*checkouts)
    assert (status, verdicts(record)["TUP"]) == (1, "added")


def waiver(key, name, verdict, fingerprint):
    given = {key: name, "verdict": verdict, "fingerprint": fingerprint, "reason": "r", "reference": "ADR-1"}
    return "[[waiver]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items())


def test_what_is_unchecked_can_be_waived_by_its_fingerprint(signoff, checkouts):
    replace_in("new/asl/scalar.asl", "x + 1", "x + 2")
    _, record = signoff(*checkouts)
    write("w.toml", waiver("definition", "increment ", "unchecked", record["definitions"][0]["fingerprint"]))
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 0
    assert "waived, not proved" in signoff.output.splitlines()[-1]
    [row] = [op for op in record["ops"] if op["op"] == "C.INC"]
    write("op.toml", waiver("op", "c.inc", "unchecked", row["fingerprint"]))
    assert signoff(*checkouts, "--waivers", "op.toml", "--op", "C.INC")[0] == 0
    assert signoff(*checkouts, "--waivers", "op.toml")[0] == 3
    replace_in("new/asl/scalar.asl", "x + 2", "x + 3")
    status, record = signoff(*checkouts, "--waivers", "w.toml")
    assert (status, len(record["stale_waivers"])) == (1, 1)


def test_accept_adds_one_waiver_that_ends_with_its_change(signoff, checkouts, comparisons):
    comparisons["TEXTRACT"] = {"verdict": Verdict.UNSUPPORTED}
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    replace_in("new/asl/scalar.asl", "x + 1", "x + 2")
    write("w.toml", "# ours")
    reason = 'it "moves" on\n[[waiver]] \\ 🙂'
    for _ in range(2):
        assert signoff(*checkouts, "--waivers", "w.toml", "--accept", reason)[0] == 0
    text = Path("w.toml").read_text()
    [added] = tomllib.loads(text)["waiver"]
    assert text.startswith("# ours\n") and added["reason"] == reason
    assert added["accepts"] == ["TEXTRACT unsupported", "definition Increment unchecked"]
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 0
    assert signoff("new", "new", "--waivers", "w.toml")[0] == 1
    comparisons["TEXTRACT"] = {"verdict": Verdict.DIFFERS}
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 1
    assert signoff(*checkouts, "--accept", " ")[0] == 2


def test_fingerprints_are_as_stored_waivers_have_them(signoff):
    assert signoff(SPEC, edited(SWAPPED_OFFSET))[1]["ops"][0]["fingerprint"] == "5987b2aa19a30ba6"


def shards(signoff, count, *argv):
    for index in range(1, count + 1):
        signoff(*argv, "--shard", f"{index}/{count}")
        assert "Signed off" not in signoff.output
        Path("out.json").rename(f"{index}.json")


@pytest.mark.parametrize("answer", [Verdict.EQUIVALENT, Verdict.DIFFERS])
def test_shards_merge_into_the_whole(signoff, command, checkouts, comparisons, answer):
    comparisons["TEXTRACT"] = {"verdict": answer}
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    signoff(*checkouts, "--accept", "meant")
    for flags in ([], ["--waivers", "signoff-waivers.toml"] if answer.is_change else []):
        status, whole = signoff(*checkouts, *flags)
        shards(signoff, 3, *checkouts, *flags)
        assert command("merge", "3.json", "1.json", "2.json", "--json", "merged.json")[0] == status
        assert json.loads(Path("merged.json").read_text()) == whole


def test_what_a_missing_shard_would_have_decided_is_never_success(signoff, command, checkouts):
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    shards(signoff, 2, *checkouts)
    assert command("merge", "1.json")[0] == command("merge", "2.json", "--json", "merged.json")[0] == 3
    merged = json.loads(Path("merged.json").read_text())
    assert (verdicts(merged)["TEXTRACT"], verdicts(merged)["C.INC"]) == ("unknown", "unknown")
    first = json.loads(Path("1.json").read_text())
    write("short.json", json.dumps(first | {"ops": first["ops"][1:]}))
    assert command("merge", "short.json", "2.json")[0] == 3
    write("bad.json", json.dumps(first).replace('"equivalent"', '"fine"'))
    assert "verdict: invalid" in command("merge", "bad.json", "2.json")[2]
    replace_in("new/scripts/bias", "1", "2")
    signoff(*checkouts, "--shard", "2/2")
    assert "not shards of one run" in command("merge", "1.json", "out.json")[2]


def test_assumptions_are_shown_only_if_asked_for(signoff, comparisons):
    comparisons["TEXTRACT"] = {"assumptions": ["tiles are small"]}
    for flags in ([], ["--verbose"]):
        signoff(SPEC, edited(IN_THE_HANDLER), *flags)
        assert ("tiles are small" in signoff.output) == bool(flags)
