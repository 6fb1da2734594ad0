"""Status 0 speaks for the whole spec. The comparisons of whole ops are stand-ins that say `equivalent`."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.tileproof.pto.decoded import BUILT, UNBUILT
from tests.tileproof.pto.example import SPEC, SWAPPED_OFFSET, after_extract, declaring, edited
from tests.tileproof.signoff.support import (
    IN_A_HELPER,
    LOGICAL_SHIFT,
    ONE,
    OTHER_FOLD,
    TWO,
    checkout,
    definitions,
    replace_in,
    row,
    timeless,
    verdicts,
    write,
)
from tileproof.signoff.record import ChangeVerdict

pytestmark = pytest.mark.usefixtures("comparisons")
# Neither is the same function as before, so only the comparison of a whole op could vouch for it.
IN_THE_HANDLER = after_extract("assert _Tiles[[source]].contents_defined;")
IN_THE_GUARD = "row_offset + window.valid_rows <= whole", "row_offset + window.valid_rows < whole"


def test_a_function_that_is_proved_the_same_ends_the_change(signoff, comparisons):
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.UNKNOWN}
    status, record = signoff(SPEC, edited(IN_A_HELPER))
    assert (status, verdicts(record), definitions(record)) == (0, {}, {"WindowFits": "equivalent"})


def test_what_only_compared_ops_reach_is_judged_by_their_rows(signoff, comparisons):
    assert signoff(SPEC, edited(IN_THE_HANDLER))[0] == 0
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.UNKNOWN}
    status, record = signoff(SPEC, edited(IN_THE_HANDLER))
    assert (status, verdicts(record)) == (3, {"TEXTRACT": "unknown"})


@pytest.mark.parametrize(
    ("before", "change", "name"),
    [
        ([declaring(ONE)], TWO, "Spare"),
        ([declaring(ONE)], (ONE, ""), "Spare"),
        (
            [declaring("func Outer(t: Tile) begin let fits = WindowFits(t, t, 0, 0); assert fits; end;")],
            IN_THE_GUARD,
            "WindowFits",
        ),
        ([declaring("func Unguarded() begin TEXTRACT(0, 1, 0, 0); end;")], IN_THE_HANDLER, "TEXTRACT"),
        ([], ("    _CurrentACR = 0;", "    _CurrentACR = 1;"), "ResetProfileState"),
        (
            [],
            ("var _ReservationValid: boolean;", "var _ReservationValid: boolean = TRUE;"),
            "_ReservationValid",
        ),
        ([], ("{ Fault_None, Fault_DataAlignment,", "{ Fault_DataAlignment, Fault_None,"), "FaultCode"),
        ([], ("capacity_bytes <= 65536 &&", "capacity_bytes <= 32768 &&"), "ConfigureTile"),
        (
            [declaring("constant K = 1; var _N: integer = K;"), after_extract("_N = K;")],
            ("K = 1", "K = 2"),
            "K",
        ),
        ([declaring(f"{ONE} let n = Spare();"), after_extract("assert n > 0;")], TWO, "Spare"),
        (
            [
                declaring(f"{ONE} type R of record {{Spare: integer}};"),
                after_extract("let r = R {Spare = 1};"),
            ],
            TWO,
            "Spare",
        ),
        ([declaring("readonly func WindowFits() => integer begin return 1; end;")], TWO, "WindowFits"),
        ([declaring("func MGATHER() => integer begin return 1; end;")], TWO, "MGATHER"),
        ([declaring(f"{ONE} func MGATHER() begin let n = Spare(); assert n == 1; end;")], TWO, "Spare"),
        (
            [],
            declaring("func Set() => integer begin _FaultAddress = Ones{64}; return 1; end; let n = Set();"),
            "n",
        ),
        (  # a case can name this handler, though its only caller hides the change
            [
                declaring(
                    "func TileOperandsLegal_Mark(far: boolean) => boolean begin return TRUE; end;"
                    "func Mark(far: boolean) begin if far then _CurrentACR = 1; end; end;"
                ),
                after_extract("Mark(FALSE);"),
            ],
            ("far then _CurrentACR = 1", "far then _CurrentACR = 2"),
            "Mark",
        ),
        (  # no record gives this dispatcher any rows
            [
                declaring(
                    f"{ONE} func ExecuteScalarInstruction() => integer begin return Spare(); end;"
                    "func Step() => integer begin return ExecuteScalarInstruction(); end;"
                )
            ],
            TWO,
            "Spare",
        ),
    ],
)
def test_a_change_that_can_be_reached_another_way_is_not_signed_off(signoff, before, change, name):
    old = edited(*before)
    status, record = signoff(old, edited(change, spec=old))
    [found] = [each for each in record["definitions"] if each["name"] == name]
    assert status in (1, 3) and found["exposed"] and found["verdict"] != "equivalent"
    assert name in signoff.output.splitlines()[-1]


def test_the_comparison_of_a_whole_op_vouches_for_no_call_that_skips_the_guard(signoff):
    """The dispatcher runs the handler on operands that the guard refuses, and there it has changed."""
    arm = "        when 1 => FoldIfLegal(Fold_XOR, operands);"
    record = '{"name":"TEXTRACT","family":"TEPL","function":2,"semantic_handler":"TEXTRACT","arguments":[%s]}'
    operands = ",".join(
        f'{{"operand":"{each}"}}' for each in ("destination0", "source0", "natural0", "natural1")
    )
    records = f'"catalog_records":[{record % operands}]'
    comment = f'// PTO-INSTRUCTION: {{"mnemonic":"TEXTRACT","surface":"tile",{records}}}'
    call = "TEXTRACT(operands.destination0, operands.source0, 0, 0)"
    for body, status in ((f"if TileOperandsLegal_{call} then {call}; end", 0), (call, 3)):
        old = edited(
            declaring(comment),
            ('"family":"TEPL","function":2,"semantic_handler":"FoldRows"', '"semantic_handler":"FoldRows"'),
            (arm, f"        when 1 => {body};"),
            spec=BUILT,
        )
        found = signoff(old, edited(IN_THE_HANDLER, spec=old), "--op", "TEXTRACT")
        assert found[0] == status, signoff.errors


def test_the_comparison_of_a_whole_op_vouches_for_no_other_overload(signoff):
    call = "MSCATTER(Zeros{64}, source, indices);"
    record = {
        "name": "MSCATTER",
        "semantic_handler": "MSCATTER",
        "arguments": [{"operand": "source0"}, {"operand": "source1"}],
    }
    comment = json.dumps({"mnemonic": "MSCATTER", "surface": "tile", "catalog_records": [record]})
    wrapper = f"func MSCATTER(source: TileNumber, indices: TileNumber) begin {call} end;"
    old = edited(declaring(f"// PTO-INSTRUCTION: {comment}\n{wrapper}"))
    status, record = signoff(old, edited((call, "pass;"), spec=old), "--op", "MSCATTER")
    assert status != 0 and "MSCATTER" in verdicts(record)


def test_a_predicate_whose_parameters_change_places_is_compared(signoff, comparisons):
    header = "source: TileNumber,\n" + " " * 32 + "{}: Extent, {}: Extent) => boolean"
    new = edited((header.format("row_offset", "column_offset"), header.format("column_offset", "row_offset")))
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.DIFFERS}
    assert verdicts(signoff(SPEC, new)[1]) == {"TEXTRACT": "differs"}


def test_an_op_with_no_way_in_is_not_equivalent(signoff):
    old = edited(("func TileOperandsLegal_TEXTRACT(", "func Allowed("))
    assert signoff(old, edited(IN_THE_HANDLER, spec=old), "--op", "TEXTRACT")[0] == 3


def test_a_verdict_within_bounds_is_not_signed_off_until_it_is_waived(signoff, comparisons):
    comparisons["TEXTRACT"] = {"scope": "bounded", "bounds": ["4 rows"]}
    assert signoff(SPEC, edited(IN_THE_HANDLER))[0] == 3
    assert signoff(SPEC, edited(IN_THE_HANDLER), "--accept", "small tiles only", "--accept-unproved")[0] == 0
    assert "within bounds, waived, not proved" in signoff.output


def test_with_op_the_status_speaks_for_those_alone(signoff):
    old = edited(declaring(f"{ONE} func Outer() => integer begin return Spare(); end;"))
    new = edited(TWO, IN_A_HELPER, spec=old)
    assert signoff(old, new, "--op", "TEXTRACT")[0] == 0
    assert signoff.output.splitlines()[-1].startswith("Signed off for TEXTRACT alone")
    assert signoff(old, new, "--op", "Probe", "--op", "WindowFits")[0] == 0
    status, record = signoff(old, new, "--op", "outer", "--op", "TEXTRACT")
    assert (status, verdicts(record)) == (1, {"Outer": "differs"})
    assert signoff(old, new, "--op", "Outr")[0] == 2 and "Outer" in signoff.errors


@pytest.fixture
def checkouts():
    return checkout("old"), checkout("new")


@pytest.mark.parametrize(
    ("file", "old", "new", "name"),
    [
        ("asl/arithmetic.asl", '"function":1', '"function":3', "the record of TROWOR"),
        ("asl/arithmetic.asl", "folded.valid_columns == 1", "FALSE", "TileOperandsLegal_FoldRows"),
        ("asl/scalar.asl", '"match":"0x1"', '"match":"0x7"', "the record of ADD"),
        ("asl/scalar.asl", *LOGICAL_SHIFT, "Calculate"),
        ("asl/unit.asl", '"limit": 3', '"limit": 4', "the metadata of asl/unit.asl"),
        ("asl/machine.asl", "_FaultAddress = address;", "", "Trap"),
        ("Makefile", "cat ", "tac ", "./Makefile"),
        ("scripts/emit", "OPCODE", "return", "scripts/emit"),
        ("scripts/opcode", "0100", "0110", "scripts/opcode"),
        ("scripts/lint", "sh", "bash", "scripts/lint"),
        ("specification.toml", "64", "32", "specification.toml"),
        ("spec/catalog/tile-operations.json", "Fold_OR", "Fold_XOR", "spec/catalog/tile-operations.json"),
    ],
)
def test_what_the_decoders_are_made_from_or_may_call_is_unchecked(signoff, checkouts, file, old, new, name):
    replace_in(f"new/{file}", old, new)
    for given in (checkouts, ("old/asl", "new/asl"))[: 2 if file.startswith("scripts") else 1]:
        status, record = signoff(*given)
        [found] = record["definitions"]
        assert (found["name"], found["file"], found["exposed"][-1]) == (name, file, "the generated decoders")
        assert status == (1 if "differs" in verdicts(record).values() else 3)
        assert verdicts(record)["SRA"] == "unchecked" and "add --build" in row(record, "SRA")["reason"]
        assert "add --build" in signoff.output


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("asl/arithmetic.asl", '"prose"', '"other prose"'),
        ("spec/catalog/tile-operations.json", '["a"]', '["b"]'),
        ("scripts/emit", "\n", "\r\n"),
        ("docs/guide.md", "prose", "more"),
        ("asl/moves.asl", *IN_A_HELPER),
        ("asl/scalar.asl", "left + right", "right + left"),
        ("asl/scalar.asl", "Quotient(", "Divided("),
    ],
)
def test_what_cannot_bear_on_an_unchecked_instruction_is_signed_off(signoff, checkouts, file, old, new):
    replace_in(f"new/{file}", old, new)
    status, record = signoff(*checkouts)
    areas = {op["op"]: op["area"] for op in record["ops"]}
    assert (status, verdicts(record), areas["TROWOR"], areas["ADD"]) == (0, {}, "tile", "scalar")


def test_a_new_name_for_what_the_generator_names_is_not_signed_off(signoff, checkouts):
    for file in Path("new/asl").iterdir():
        file.write_text(file.read_text().replace("Trap(", "Raise("))
    assert signoff(*checkouts)[0] == 3


def test_a_dispatcher_among_the_sources_does_not_excuse_the_generator(signoff, checkouts):
    for folder in checkouts:
        write(f"{folder}/asl/decoders.asl", BUILT.sources["asl/decoders.asl"])
    replace_in("new/scripts/opcode", "0100", "0110")
    assert signoff(*checkouts)[0] == 3


def test_an_instruction_with_no_dispatcher_is_never_equivalent_by_default(signoff):
    old = edited(("func ExecuteScalarInstruction(", "func Run("), spec=BUILT)
    assert signoff(old, edited(LOGICAL_SHIFT, spec=old), "--op", "SRA")[0] == 3


def test_scripts_count_with_no_makefile(signoff, checkouts):
    for folder in checkouts:
        Path(folder, "Makefile").unlink()
    replace_in("new/scripts/lint", "sh", "bash")
    assert signoff(*checkouts)[0] == 3


def test_a_record_leaves_other_tile_ops_alone_and_the_generator_does_not(signoff, checkouts):
    replace_in("new/asl/arithmetic.asl", *OTHER_FOLD)
    assert [signoff(*checkouts, "--op", op)[0] for op in ("trowor", "TEXTRACT")] == [1, 0]
    replace_in("new/scripts/opcode", "0100", "0110")
    assert signoff(*checkouts, "--op", "TEXTRACT")[0] == 3


def test_a_waiver_for_an_op_does_not_cover_a_change_to_the_generator(signoff, checkouts, comparisons):
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.DIFFERS}
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    write("w.toml", waiver("op", "TEXTRACT", "differs", signoff(*checkouts)[1]["ops"][0]["fingerprint"]))
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 0
    replace_in("new/scripts/opcode", "0100", "0110")
    for flags in ([], ["--op", "TEXTRACT"]):
        assert signoff(*checkouts, "--waivers", "w.toml", *flags)[0] == 3


def test_an_added_or_removed_instruction_is_a_change(signoff):
    without = UNBUILT.with_source("asl/block.asl", "")
    for pair, verdict in (((without, UNBUILT), "added"), ((UNBUILT, without), "retired")):
        status, record = signoff(*pair)
        assert (status, verdicts(record)["BSTOP"]) == (1, verdict)


def waiver(key, name, verdict, fingerprint):
    given = {key: name, "verdict": verdict, "fingerprint": fingerprint, "reason": "r", "reference": "ADR-1"}
    return "[[waiver]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items())


def test_what_is_unchecked_can_be_waived_by_its_fingerprint(signoff, checkouts):
    replace_in("new/asl/scalar.asl", *LOGICAL_SHIFT)
    _, record = signoff(*checkouts)
    [found] = record["definitions"]
    write("w.toml", waiver("definition", "calculate ", found["verdict"], found["fingerprint"]))
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 0
    assert "waived, not proved" in signoff.output.splitlines()[-1]
    write("op.toml", waiver("op", "sra", "unchecked", row(record, "SRA")["fingerprint"]))
    assert signoff(*checkouts, "--waivers", "op.toml", "--op", "SRA")[0] == 0
    assert signoff(*checkouts, "--waivers", "op.toml")[0] == 3
    replace_in("new/asl/scalar.asl", "LSR(", "LSL(")
    status, record = signoff(*checkouts, "--waivers", "w.toml")
    assert (status, len(record["stale_waivers"])) == (1, 1)


def test_accept_adds_waivers_that_end_with_their_change(signoff, checkouts, comparisons):
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.UNKNOWN}
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    replace_in("new/asl/scalar.asl", *LOGICAL_SHIFT)
    write("w.toml", "# ours")
    reason = 'it "moves" on\n[[waiver]] \\ 🙂'
    for _ in range(2):
        assert signoff(*checkouts, "--waivers", "w.toml", "--accept", reason, "--accept-unproved")[0] == 0
    text = Path("w.toml").read_text()
    added = tomllib.loads(text)["waiver"]
    assert text.startswith("# ours\n") and {each["reason"] for each in added} == {reason}
    assert [each["accepts"] for each in added] == [["TEXTRACT unknown"], ["definition Calculate differs"]]
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 0
    assert signoff("new", "new", "--waivers", "w.toml")[0] == 1
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.DIFFERS}
    assert signoff(*checkouts, "--waivers", "w.toml")[0] == 1
    assert signoff(*checkouts, "--accept", " ")[0] == 2


def test_fingerprints_are_as_stored_waivers_have_them(signoff):
    assert signoff(SPEC, edited(SWAPPED_OFFSET))[1]["ops"][0]["fingerprint"] == "5987b2aa19a30ba6"


def shards(signoff, count, *argv):
    for index in range(1, count + 1):
        signoff(*argv, "--shard", f"{index}/{count}")
        assert "Signed off" not in signoff.output
        Path("out.json").rename(f"{index}.json")


@pytest.mark.parametrize("answer", [ChangeVerdict.EQUIVALENT, ChangeVerdict.DIFFERS])
def test_shards_merge_into_the_whole(signoff, command, checkouts, comparisons, answer):
    comparisons["TEXTRACT"] = {"verdict": answer}
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    signoff(*checkouts, "--accept", "meant", "--accept-unproved")
    for flags in ([], ["--waivers", "signoff-waivers.toml"] if answer.is_change else []):
        status, whole = signoff(*checkouts, *flags)
        shards(signoff, 3, *checkouts, *flags)
        assert command("merge", "3.json", "1.json", "2.json", "--json", "merged.json")[0] == status
        assert timeless(json.loads(Path("merged.json").read_text())) == timeless(whole)


def test_what_a_missing_shard_would_have_decided_is_never_success(signoff, command, checkouts):
    replace_in("new/asl/moves.asl", *IN_THE_HANDLER)
    shards(signoff, 2, *checkouts)
    assert command("merge", "1.json")[0] == command("merge", "2.json", "--json", "merged.json")[0] == 3
    merged = json.loads(Path("merged.json").read_text())
    assert set(verdicts(merged).values()) == {"unknown"} and "TEXTRACT" in verdicts(merged)
    first = json.loads(Path("1.json").read_text())
    write("short.json", json.dumps(first | {"ops": first["ops"][1:]}))
    assert command("merge", "short.json", "2.json")[0] == 3
    write("bad.json", json.dumps(first).replace('"equivalent"', '"fine"'))
    assert "verdict: invalid" in command("merge", "bad.json", "2.json")[2]
    replace_in("new/scripts/opcode", "0100", "0110")
    signoff(*checkouts, "--shard", "2/2")
    assert "not shards of one run" in command("merge", "1.json", "out.json")[2]


def test_assumptions_are_shown_only_if_asked_for(signoff, comparisons):
    comparisons["TEXTRACT"] = {"assumptions": ["tiles are small"]}
    for flags in ([], ["--verbose"]):
        signoff(SPEC, edited(IN_THE_HANDLER), *flags)
        assert ("tiles are small" in signoff.output) == bool(flags)
