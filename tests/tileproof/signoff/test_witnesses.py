"""The search for witnesses, on edits to the example spec with scalar instructions and commands."""

import pickle

import pytest

from concrete.pto.casefile import parse_case
from symbolic import effort
from symbolic.kernel.runs.alignment import changed_names
from tests.tileproof.pto.decoded import BUILT, UNBUILT
from tests.tileproof.pto.example import after_extract, edited
from tileproof.cases.asl_tests import run_test
from tileproof.cases.runner import SpecRunner
from tileproof.search.starts import merged
from tileproof.search.witnesses import WitnessSearch

LOGICAL_SHIFT = ("return ASR(left,", "return LSR(left,")
FOLDS_WITH_AND = ("else sum XOR next", "else sum AND next")


@pytest.fixture(autouse=True)
def less_effort(monkeypatch):
    """A search that rightly finds nothing spends all its budget, which is meant for a far larger spec."""
    monkeypatch.setattr(
        effort, "FOR_TILE_OPS", effort.WitnessSteps(30_000, 60_000, 100_000, 100_000, 600_000, 10**5, 10**7)
    )
    monkeypatch.setattr(
        effort, "FOR_FORMS", effort.WitnessSteps(30_000, 100_000, 300_000, 0, 100_000, 10**5, 10**7)
    )


def search(*edits, old=BUILT, **options):
    new = edited(*edits, spec=old)
    return WitnessSearch(old, new, changed_names(old, new), **options)


def shown(found, instruction, **options):
    """The witnesses by kind, each checked as a user would: its case replayed, and its test run."""
    witnesses = {each.change: each for each in found.find(instruction, **options)}
    old, new = (side.operations.original for side in found.pair.sides)
    for each in witnesses.values():
        case = parse_case(each.case, "witness", [instruction])
        results = [runner.result(case, runner.run(case)) for runner in map(SpecRunner, (old, new))]
        assert results == [each.old, each.new]
        assert each.case["expect"] == each.old != each.new
        statuses = [run_test(spec, each.test.name, each.test.text).status for spec in (old, new)]
        assert statuses == (["passed", "failed"] if each.passes_on == "old" else ["failed", "passed"])
    return witnesses


def test_one_arm_of_a_shared_handler_has_a_witness_and_its_sibling_has_none():
    found = search(LOGICAL_SHIFT)
    assert list(shown(found, "SRA")) == ["result"]
    assert found.find("ADD") == []


@pytest.mark.parametrize("spec", [BUILT, UNBUILT], ids=["built", "unbuilt"])
def test_a_tile_witness_needs_no_decoders(spec):
    witness = shown(search(FOLDS_WITH_AND, old=spec), "TROWXOR")["result"]
    assert run_test(UNBUILT, "test.asl", witness.test.text).passed


@pytest.mark.parametrize(
    ("edit", "instruction", "change"),
    [
        (
            (
                "low.data_type);\n            let swap = SInt(second) <",
                "low.data_type);\n let swap = SInt(second) <=",
            ),
            "TMINMAX",
            "result",
        ),
        (("return lesser != greater && ", "return "), "TMINMAX", "legality widened"),
        (
            ("return lesser != greater && ", "return lesser != greater && lesser < left && "),
            "TMINMAX",
            "legality narrowed",
        ),
        (("Trap(refusal, address);", "Trap(refusal, _PC);"), "LOAD", "fault"),
        (("if IsZero(divisor) then return Ones{64}; end;", ""), "DIVU", "spec error introduced"),
    ],
)
def test_each_kind_of_change_is_named(edit, instruction, change):
    assert change in shown(search(edit), instruction)


def test_a_test_passes_on_the_new_revision_if_the_old_one_trips_a_check():
    guard = "if IsZero(divisor) then return Ones{64}; end;"
    broken = edited((guard, "pass;"), spec=BUILT)
    found = WitnessSearch(broken, BUILT, {"Quotient"})
    assert shown(found, "DIVU")["spec error removed"].passes_on == "new"


def test_a_witness_is_shrunk():
    case = shown(search(FOLDS_WITH_AND), "TROWXOR")["result"].case
    assert [tile["valid"] for tile in case["tiles"].values()] == [[1, 1], [1, 1]]
    assert "globals" not in case


def test_a_change_to_long_rows_alone_is_found_from_the_number_in_the_edit():
    wraps = (
        "_Tiles[[source]].valid_columns - 1 do\n            let next",
        "_Tiles[[source]].valid_columns MOD 512 - 1 do let next",
    )
    case = shown(search(wraps), "TROWOR")["result"].case
    assert max(tile["valid"][1] for tile in case["tiles"].values()) >= 512


def test_the_solver_finds_values_that_no_number_in_the_edit_gives():
    rare = "return if left - ROR(right, 7) == 0x1234_5677[63:0] then left else left + right;"
    assert "result" in shown(search(("return left + right;", rare)), "ADD")


def test_a_word_of_another_instruction_is_no_witness():
    found = search(("_Link = _PC + Immediate(instruction)", "_Link = Immediate(instruction)"))
    assert "result" in shown(found, "SETLINK")
    assert found.find("MOVI") == []


def test_words_that_the_decoders_read_differently_are_tried():
    found = search(
        (
            "if length_bits != 16 then return 6; end;",
            "if length_bits != 16 then return 6; end; if UInt(instruction) == 0xE001 then return 0; end;",
        )
    )
    assert "legality widened" in shown(found, "ADD", words=[(0xE001, 16)])


def test_a_changed_reset_is_no_change_to_an_instruction():
    found = search(("    _CurrentACR = 0;", "    _CurrentACR = 0; _PC = Ones{64};"))
    assert found.find("SETLINK") == []


def test_tiles_that_are_stored_differently_compare_by_their_elements():
    by_column = ("if tile.layout == TileLayout_RowMajor then", "if tile.layout != TileLayout_RowMajor then")
    found = search(by_column, FOLDS_WITH_AND)
    assert found.find("TROWOR") == []
    witness = shown(found, "TROWXOR")["result"]
    assert next(iter(witness.state)).startswith("ReadTileElement(")


def test_a_changed_allocator_is_no_change_to_an_instruction():
    defined = ("defined_elements = Zeros{SLOTS},", "defined_elements = Zeros{SLOTS} + 0x4000_0000_0000_0000,")
    assert search(defined).find("TROWOR") == []


CHOOSES = ("return left + right;", "return if ARBITRARY: boolean then left else right;")


def test_runs_that_a_choice_could_reconcile_are_no_witness():
    old = edited(CHOOSES, spec=BUILT)
    assert search(("then left else right;", "then right else left;"), old=old).find("ADD") == []
    assert "result" in shown(
        search(("then left else right;", "then NOT left else NOT right;"), old=old), "ADD"
    )


def test_choices_that_cannot_be_listed_give_no_witness():
    old = edited(("return left + right;", "return ARBITRARY: Word;"), spec=BUILT)
    assert search(("ARBITRARY: Word;", "NOT (ARBITRARY: Word);"), old=old).find("ADD") == []


BUNDLE = """func main() => integer
begin
    ResetProfileState();
    ConfigureTile(4, 128, 2, 1, 2, TileDataType_U32, TileLayout_RowMajor);
    ConfigureTile(5, 128, 1, 1, 1, TileDataType_U32, TileLayout_RowMajor);
    WriteTileElement(4, 0, 0, Zeros{64});
    WriteTileElement(4, 0, 1, Zeros{64});
    - = ExecuteCommandInstruction(Zeros{64} + 0x21, 32);
    - = ExecuteCommandInstruction(Zeros{64} + 0x1052, 32);
    - = ExecuteCommandInstruction(Zeros{64} + 3, 32);
    return 0;
end;
"""
TESTS = {
    "tests/asl/block/block-exec-trowxor-fold-001.asl": BUNDLE,
    "tests/asl/block/fold-broken.asl": "func (",
}


def test_a_state_from_a_test_is_varied_until_it_shows_the_change():
    """The test's own zeros fold alike on both revisions."""
    assert search(FOLDS_WITH_AND).find("BSTOP") == []
    assert "result" in shown(search(FOLDS_WITH_AND, tests=lambda: TESTS), "BSTOP")


def test_one_state_serves_every_command_that_commits():
    witnesses = search(FOLDS_WITH_AND, tests=lambda: TESTS).find("BSTOP")
    found = search(FOLDS_WITH_AND)
    found.share(pickle.loads(pickle.dumps(witnesses)))
    assert shown(found, "BSTART")["result"].case["tiles"] == witnesses[0].case["tiles"]
    assert found.find("B.IO") == []


def test_a_result_does_not_depend_on_what_was_searched_before():
    names = ["SRA", "TROWXOR", "BSTART", "BSTOP"]
    results = []
    for order in (names, names[::-1]):
        found = search(LOGICAL_SHIFT, FOLDS_WITH_AND, tests=lambda: TESTS)
        found.prepare(["TROWXOR"])
        results.append({name: found.find(name) for name in order})
    assert results[0] == results[1]
    assert all(results[0].values())


def test_an_instruction_that_a_revision_cannot_run_has_no_witness():
    assert search(LOGICAL_SHIFT, old=UNBUILT).find("SRA") == []


def test_a_tile_witness_is_carried_into_the_bundle_of_a_test():
    """Chance would not find the row that this needs."""
    rare = ("else sum XOR next", "else if across == 70 then sum else sum XOR next")
    found = search(rare, tests=lambda: TESTS)
    found.prepare(["BSTOP", "TROWXOR"])
    tiles = shown(found, "BSTOP")["result"].case["tiles"]
    assert tiles["4"]["valid"] == [1, 71]


def test_the_solver_is_asked_about_memory_at_an_address_that_it_picks():
    rare = "if _Link - address == 0x7654_3210[63:0] then _Memory[[UInt(address)]] = '10100101'; end;"
    found = search(
        (
            "    let refusal = Probe(address, 4);\n    if refusal",
            f"    let refusal = Probe(address, 4); if refusal == Fault_None then {rare} end;\n    if refusal",
        )
    )
    assert next(iter(shown(found, "LOAD")["result"].state)).startswith(("_Memory", "_Registers"))


def test_a_test_that_only_the_new_revision_has_is_run_on_that_one():
    """The old revision cannot even run it, as it calls a new function."""
    helper = ("func Quotient(", "func Five() => Word begin return Zeros{64} + 5; end;\nfunc Quotient(")
    added = {"tests/asl/block/block-exec-bstop-002.asl": BUNDLE.replace("0, 1, Zeros{64}", "0, 1, Five()")}
    others = {"tests/asl/other.asl": "func main() => integer begin return 0; end;"}
    assert search(FOLDS_WITH_AND, helper, tests=lambda: others | added).find("BSTOP") == []
    found = search(FOLDS_WITH_AND, helper, tests=lambda: others, new_tests=lambda: others | added)
    assert "result" in shown(found, "BSTOP")


def test_the_solver_finds_elements_that_no_number_in_the_edit_gives():
    rare = "else if across == 1 && (sum - ROR(next, 3))[15:0] == 0x5A3C[15:0] then sum else sum XOR next"
    assert "result" in shown(search(("else sum XOR next", rare)), "TROWXOR")


def test_a_borrowed_state_is_also_tried_with_the_borrowers_records_whole():
    borrowed = {"_Args.taken": True, "_BundleOperation.code": "0x1", "_Other": 1}
    own = {"_Args.kind": "Plain", "_BundleOperation.valid": True}
    assert list(merged(borrowed, own))[-1] == own | {"_BundleOperation.code": "0x1", "_Other": 1}


@pytest.mark.parametrize("is_set", [True, False])
def test_a_field_that_one_revision_lacks_is_a_change_only_where_a_tile_op_sets_it(is_set):
    field = "    allocated: boolean,", "    allocated: boolean, spare: boolean,"
    built = "allocated = TRUE,", "allocated = TRUE, spare = FALSE,"
    found = search(field, built, after_extract(f"_Tiles[[destination]].spare = {str(is_set).upper()};"))
    assert bool(found.find("TEXTRACT")) == is_set
