"""`--properties FILE`: a maintainer's own properties and known defects, in every command."""

from pathlib import Path

import pytest

from tests.tileproof.conftest import load
from tests.tileproof.pto.example import SPEC, edited, save
from tileproof import prove
from tileproof.mutation import originals
from tileproof.proving import selection, systems
from tileproof.proving.cache import Cache
from tileproof.proving.deciding import make_solver

HEAD = "from tileproof import *\n"
FEW_COLUMNS = """
@property_of("TPREFETCH")
def few_columns(t):
    yield Claim("it takes few columns", t.args.valid_columns <= 4, given=t.ok)
"""
WIDE = '''
@known_defect("tprefetch", breaks="few-columns")
def wide(t):
    """Wide prefetches complete."""
    return t.args.valid_columns > {}
'''


def own(text, name="own.py"):
    Path(name).write_text(HEAD + text)
    return name


def proved(command, file, *argv):
    status, out, err = command("prove", *argv, "--properties", file, "--json", "out.json")
    return status, load("out.json")["results"] if status != 2 else err, out


def test_a_property_is_refuted_and_its_case_replays(command):
    status, [result], _ = proved(command, own(FEW_COLUMNS), "TPREFETCH", "--property", "few-columns")
    assert (status, result["counterexample"]["args"]["valid_columns"]) == (1, 5)
    case = "counterexamples/tprefetch-few-columns.json"
    assert "still refutes few-columns" in command("run", case, "--properties", "own.py")[1]
    assert "--properties" in command("run", case)[1]


def test_a_known_defect_accepts_its_own_inputs_and_no_others(command):
    argv = "TPREFETCH", "--property", "few-columns"
    status, results, out = proved(command, own(FEW_COLUMNS + WIDE.format(4)), *argv)
    assert (status, [(r["verdict"], r.get("known")) for r in results]) == (
        0,
        [("refuted", "wide"), ("proved", None)],
    )
    assert "wide: Wide prefetches complete. It breaks few-columns of TPREFETCH" in out
    assert all(result["cached"] for result in proved(command, "own.py", *argv)[1])
    assert proved(command, own(FEW_COLUMNS + WIDE.format(5)), *argv)[0] == 1


def test_a_defect_that_was_fixed_may_not_come_back():
    file = own('fixed_defects("XOR-lane-overflow")')
    [result] = prove("TSHUF", property="total", properties=file).results
    assert (result.verdict, result.known) == ("refuted", None)


@pytest.mark.parametrize("changed", ["own.py", "limits.py", "limit.txt", "deeper/more.py"])
def test_the_cache_key_covers_all_that_the_file_reads(changed):
    Path("deeper").mkdir()
    for name in ("limits.py", "limit.txt", "deeper/more.py"):
        Path(name).write_text("4\n")
    own("import limits, deeper.more\nopen('limit.txt').close()\n" + FEW_COLUMNS)

    def keys():
        tasks = selection.select(
            ["TPREFETCH"], ["total", "few-columns"], own=selection.load_own("own.py")
        ).tasks
        return [Cache(make_solver()).key(task) for task in tasks]

    before = keys()
    assert all(before) and keys() == before
    Path(changed).write_text(Path(changed).read_text() + "55\n")
    assert [a == b for a, b in zip(before, keys(), strict=True)] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def (", "own.py:2: invalid syntax"),
        ("\n1 / 0", "own.py:3: ZeroDivisionError"),
        ("raise SystemExit(0)", "own.py:2: SystemExit"),
        ("pass", "declares no property"),
        ('fixed_defects("s4-pads")', "no built-in defect is called"),
        (WIDE.format(4), "TPREFETCH has no property"),
        (FEW_COLUMNS + WIDE.format(4) * 2, "two known defects"),
        (FEW_COLUMNS * 2, "two properties"),
        (FEW_COLUMNS.replace("TPREFETCH", "TPREFETC"), "own.py:3: unknown op"),
        (FEW_COLUMNS.replace("t.ok", "t.okay"), "own.py:5: AttributeError"),
        (FEW_COLUMNS + WIDE.format("4 and 7"), "own.py:10"),
        ('invariant("two", "TRUE; end")', "one ASL expression"),
    ],
)
def test_a_mistake_is_placed_in_the_file(command, text, message):
    status, error, _ = proved(
        command, own(text), "TPREFETCH", *["--property", "few-columns"] * ("few_" in text)
    )
    assert status == 2 and message in error and "Traceback" not in error


def test_a_file_as_an_editor_saves_it():
    Path("own.py").write_bytes(b"\xef\xbb\xbf" + (HEAD + FEW_COLUMNS).replace("\n", "\r\n").encode())
    assert [prop.id for prop in selection.load_own("own.py").properties] == ["few-columns"]


CORNER = """
@property_of("TEXTRACT")
def corner(t):
    wanted = t.tile("source").value(t.args.row_offset, t.args.column_offset)
    given = and_(t.ok, t.result.is_valid(0, 0))
    yield same("the window starts at the offsets", t.result.value(0, 0), wanted, given=given)
"""


def test_a_sign_off_reports_a_users_property_that_the_change_breaks(command):
    save(SPEC, "old")
    save(edited(("(whole, (row + row_offset)", "(whole, (row + column_offset)")), "new")
    status, *_ = command("signoff", "old", "new", "--properties", own(CORNER), "--json", "out.json")
    states = {each["property"]: each["state"] for each in load("out.json")["properties"]}
    assert (status, states["corner"]) == (1, "newly broken")


def test_mutants_are_held_against_it():
    original = originals.original(SPEC, "TEXTRACT", make_solver(), selection.load_own(own(CORNER)))
    assert "corner" in [prop.id for prop in original.properties]
    assert "corner" not in [prop.id for prop in systems.properties_of("pto")]
