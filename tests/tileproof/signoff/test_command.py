import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from symbolic.pto.spec.operations import Operations
from symbolic.solving.solver import Solver
from tests.tileproof.pto.example import SPEC, SWAPPED_OFFSET, after_extract, declaring, edited, line_of
from tests.tileproof.signoff.support import RETIRING, drafted, verdicts
from tileproof.proving import systems
from tileproof.proving.results import Result
from tileproof.signoff import run, waivers
from tileproof.signoff.record import ChangeVerdict, OpVerdict, ShownChange, Signoff
from tileproof.signoff.regressions import classify

UNREACHED = declaring("func Spare() => integer begin return 1; end;")
WAIVER = """[[waiver]]
op = "TINSERT"
verdict = "retired"
changes = []
fingerprint = "f"
reason = "r"
reference = "ADR-1"
"""


def test_a_change_that_reaches_no_op_needs_no_solver_and_is_named(signoff, monkeypatch):
    monkeypatch.setattr(Solver, "check", None)
    new = edited(UNREACHED, ("let pad = BundlePad();", "let pad=BundlePad( ); // the bundle's"))
    status, record = signoff(SPEC, new, "--annotations")
    assert (status, verdicts(record), record["properties"]) == (0, {}, [])
    assert {op["op"] for op in record["ops"]} == set(Operations(SPEC).by_name)
    file, line = line_of(new, "func Spare")
    assert record["unreached"] == [{"name": "Spare", "change": "added", "file": file, "line": line}]
    assert f"Spare, added at {file}:{line}" in signoff.output
    assert record["old"]["sha256"] != record["new"]["sha256"] and "z3" in record["solvers"]


def test_added_and_retired_ops(signoff):
    status, record = signoff(SPEC, edited(RETIRING))
    assert (status, verdicts(record)) == (1, {"TINSERT": "retired"})
    status, record = signoff(edited(RETIRING), SPEC, "--no-properties")
    assert (status, verdicts(record)) == (1, {"TINSERT": "added"})


def test_an_op_in_neither_revision_decides_nothing(signoff):
    status, record = signoff(SPEC, SPEC, "--op", "tpack")
    assert (status, record["ops"], record["absent"]) == (3, [], ["TPACK"])


def test_a_revision_that_cannot_be_bound_is_unsupported(signoff):
    """The edit shows only on tiles that allocation never builds, so no proof from any state settles it."""
    new = edited(
        ("func ConfigureTile(", "func Allocate("),
        ("let pad = BundlePad();", "let pad = BundlePad(); assert window.capacity_bytes != 1;"),
    )
    status, record = signoff(SPEC, new, "--op", "TEXTRACT", "--no-properties")
    assert (status, verdicts(record)) == (3, {"TEXTRACT": "unsupported"})
    assert "Allocation changed (ConfigureTile)" in record["setup"][0]


def test_a_waiver_accepts_its_own_change_only_and_then_goes_stale(signoff):
    signoff(SPEC, edited(RETIRING))
    Path("waivers.toml").write_text(drafted(signoff.output))
    flags = "--waivers", "waivers.toml"
    status, record = signoff(SPEC, edited(RETIRING), *flags)
    assert (status, record["ops"][1]["waiver"]["reference"]) == (0, "ADR-7")
    other = edited(RETIRING, ("new.layout == old.layout", "TRUE"))
    status, record = signoff(SPEC, other, *flags)
    assert status == 1 and "waiver" not in record["ops"][1]
    status, record = signoff(SPEC, SPEC, *flags)
    assert (status, len(record["stale_waivers"])) == (1, 1)
    assert signoff(SPEC, SPEC, *flags, "--op", "MGATHER")[0] == 0


@pytest.mark.parametrize(
    ("shown", "undecided", "status"),
    [
        (["result"], ["fault"], 0),
        (["result", "fault"], [], 0),
        (["result"], [], 0),
        (["fault"], ["result"], 0),
        (["fault"], [], 1),
        (["result"], ["fault", "legality widened"], 1),
        (["result", "legality widened"], [], 1),
    ],
)
def test_a_waiver_must_cover_what_is_undecided_and_outlives_its_decision(shown, undecided, status):
    def signed_off(shown, undecided):
        findings = [ShownChange(change, "", {}, {}, {}) for change in shown]
        op = OpVerdict(
            "MGATHER", ChangeVerdict.DIFFERS, findings=findings, undecided=undecided, fingerprint="f"
        )
        return Signoff({}, {}, {}, {}, [op])

    waiver = WAIVER.replace("TINSERT", "MGATHER").replace("retired", "differs")
    Path("waivers.toml").write_text(waiver.replace("[]", '["result"]\nmay_change = ["fault"]'))
    record = signed_off(shown, undecided)
    waivers.apply(record, waivers.read(Path("waivers.toml")))
    assert (record.status(), len(record.stale_waivers)) == (status, status)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no [[waiver]]"),
        ("[[waiver]\n", "not TOML"),
        ("waiver = 3", "expected only [[waiver]] tables"),
        (WAIVER.replace('reason = "r"\n', ""), "waiver 1: reason: this key is required"),
        (WAIVER.replace('"ADR-1"', '" "'), "reference: expected an issue or ADR"),
        (WAIVER.replace("fingerprint", "fingerprnt"), "fingerprnt: unknown key; did you mean fingerprint?"),
        (WAIVER.replace("TINSERT", "TINSRT"), "unknown op"),
        (WAIVER.replace("retired", "fine"), "unknown verdict"),
        (WAIVER.replace("[]", '["all"]'), "changes: expected a list"),
    ],
)
def test_malformed_waivers(signoff, text, message):
    Path("waivers.toml").write_text(text)
    assert signoff(SPEC, SPEC, "--waivers", "waivers.toml")[0] == 2
    assert message in signoff.errors


def test_bad_revisions(signoff):
    Path("empty").mkdir()
    assert signoff(SPEC, "empty")[0] == 2 and "no ASL" in signoff.errors
    assert signoff(SPEC, "main")[0] == 2 and "add --repo" in signoff.errors
    assert signoff(SPEC, edited(("let pad = ", "let pad = = ")))[0] == 2
    assert "in new: asl/moves.asl:" in signoff.errors


def test_a_change_in_every_report_and_then_waived(signoff, command):
    old = edited(declaring("var _Busy: boolean;"), RETIRING)
    new = edited(after_extract("_Busy = TRUE;"), spec=old)
    reports = "--html", "page.html", "--markdown", "summary.md", "--junit", "junit.xml", "--annotations"
    status, record = signoff(old, new, "--out", "cases", *reports)
    assert signoff.output.index("+    _Busy = TRUE;") < signoff.output.index("Other ops")
    op, (file, line) = record["ops"][0], line_of(new, "_Busy = TRUE;")
    assert (status, verdicts(record), op["changes"]) == (1, {"TEXTRACT": "differs"}, ["result"])
    assert op["definitions"] == [{"name": "TEXTRACT", "change": "changed", "file": file, "line": line}]
    states = {each["property"]: each["state"] for each in record["properties"]}
    assert states == {"frame": "newly broken"}
    assert "TEXTRACT placement" in record["not_checked"][0] and "--thorough" in signoff.output
    assert f"::error file=new/{file},line={line},title=TEXTRACT differs::result" in signoff.output
    assert "| TEXTRACT | differs | result" in Path("summary.md").read_text()
    assert "old False, new True" in Path("page.html").read_text()
    failed = [case.get("name") for case in ElementTree.parse("junit.xml").iter("testcase") if len(case)]
    assert failed == ["verdict", "frame"]
    Path("waivers.toml").write_text(drafted(signoff.output))
    assert len(tomllib.loads(Path("waivers.toml").read_text())["waiver"]) == 1
    assert [command("asl", "run", "--spec", side, op["test"], "-j1")[0] for side in ("old", "new")] == [0, 1]
    assert command("run", "cases/textract-result.json", "--spec", "old", "-j1")[0] == 0
    assert signoff(old, new, "--waivers", "waivers.toml")[0] == 0
    # A file in the older form has a waiver for the op and one for each claim.
    Path("waivers.toml").write_text(
        f"""[[waiver]]
op = "textract"
verdict = "Differs"
changes = ["result"]
fingerprint = "{op["fingerprint"]}"
reason = "r"
reference = "ADR-1"

[[waiver]]
op = "TEXTRACT"
property = "frame"
claim = "{next(each["reason"] for each in record["properties"] if each["property"] == "frame")}"
reason = "r"
reference = "ADR-1"
"""
    )
    assert signoff(old, new, "--waivers", "waivers.toml")[0] == 0


def test_a_broken_property_stays_broken_or_is_fixed(signoff, comparisons, monkeypatch):
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.DIFFERS}
    only = [prop for prop in systems.named("TEXTRACT") if prop.id == "frame"]
    monkeypatch.setattr(run.property_checks, "affected", lambda *_: only)

    def frame(old, new):
        _, record = signoff(old, new, "--op", "TEXTRACT", "--thorough")
        return [each["state"] for each in record["properties"] if each["property"] == "frame"]

    good = edited(declaring("var _Busy: boolean; var _Done: boolean;"), RETIRING)
    bad = edited(after_extract("_Busy = TRUE;"), spec=good)
    assert frame(bad, edited(("_Busy = TRUE;", "_Busy = TRUE; _Done = TRUE;"), spec=bad)) == [
        "already broken"
    ]
    assert frame(bad, good) == ["fixed"]


def test_the_properties_of_an_equivalent_op_run_only_if_allocation_has_changed(signoff, monkeypatch):
    monkeypatch.setattr(
        run.property_checks, "decide", lambda task, *_: [Result("pto", task.prop.op, task.prop.id, "proved")]
    )
    rephrased = edited(after_extract("assert _Tiles[[source]].contents_defined;"))
    status, record = signoff(SPEC, rephrased, "--op", "TEXTRACT")
    assert (status, record["properties"]) == (0, []) and "placement" in record["not_checked"][0]
    assert "Not checked" in signoff.output
    new = edited(
        ("func ConfigureTile(", "func ConfigureTile(spare: boolean) begin pass; end; func ConfigureTile(")
    )
    _, record = signoff(SPEC, new, "--op", "TEXTRACT")
    assert "placement" in [each["property"] for each in record["properties"]] and not record["not_checked"]


def test_a_time_out_in_the_search_for_broken_properties_is_undecided(signoff, monkeypatch):
    def late(prop, *_):
        return Result("pto", prop.op, prop.id, "unknown", reason="timed out", timed_out=True)

    monkeypatch.setattr(run.property_checks, "_by_replay", lambda *_: [])
    monkeypatch.setattr(run.property_checks.engine, "check_outside_defects", late)
    record = signoff(SPEC, edited(after_extract("assert row_offset != 1;")))[1]
    assert {each["state"] for each in record["properties"]} == {"undecided"}


def result(verdict, known=None, fixed=()):
    return Result("pto", "MGATHER", "total", verdict, known=known, fixed=list(fixed))


DEFECT, PROVED, REFUTED = result("refuted", "d"), result("proved"), result("refuted")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([PROVED], [REFUTED], [("newly broken", 1)]),
        ([REFUTED], [REFUTED], [("already broken", 1)]),
        ([REFUTED], [PROVED], [("fixed", 0)]),
        ([result("unknown")], [REFUTED], [("broken", 1)]),
        ([PROVED], [result("vacuous")], [("undecided", 3)]),
        (None, [DEFECT, REFUTED], [("broken", 0), ("newly broken", 1)]),
        ([DEFECT, PROVED], [DEFECT, PROVED], [("already broken", 0), ("holds", 0)]),
        ([PROVED], [DEFECT, PROVED], [("newly broken", 1), ("holds", 0)]),
        ([DEFECT, PROVED], [result("proved", fixed="d")], [("holds", 0), ("fixed", 0)]),
    ],
)
def test_regressions(old, new, expected):
    assert [(each.state, each.status()) for each in classify(new, old)] == expected


def test_a_broken_law_is_blamed_on_the_op_that_changed_and_draws_its_step(signoff, comparisons, monkeypatch):
    laws = [prop for prop in systems.named("TINSERT") if prop.id == "extract-after-insert"]
    monkeypatch.setattr(run.property_checks, "affected", lambda *_: laws)
    comparisons["TEXTRACT"] = {"verdict": ChangeVerdict.DIFFERS}
    assert signoff(SPEC, edited(SWAPPED_OFFSET), "--thorough")[1]["properties"][0]["changed_ops"] == [
        "TEXTRACT"
    ]
    assert "TEXTRACT extract-after-insert (a law with TINSERT" in signoff.output
    assert "result of TEXTRACT" in signoff.output and "TINSERT at" not in signoff.output


def test_a_thorough_run_decides_the_kinds_of_change_and_so_does_one_with_its_waiver(signoff):
    def row(*flags):
        return signoff(SPEC, edited(after_extract("assert row_offset != 1;")), "--no-properties", *flags)[1][
            "ops"
        ][0]

    quick, thorough = row(), row("--thorough")
    assert "result" in quick["undecided"] and "undecided" not in thorough
    waiver = {key: thorough[key] for key in ("op", "verdict", "changes", "fingerprint")}
    for allowed, stays_open in (([], False), (quick["undecided"], True)):
        Path("w.toml").write_text(
            waivers.as_toml([waiver | {"may_change": allowed, "reason": "r", "reference": "1"}])
        )
        waived = row("--waivers", "w.toml")
        assert waived["waiver"] and ("undecided" in waived) == stays_open
