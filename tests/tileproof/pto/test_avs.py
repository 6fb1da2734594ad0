import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from concrete.pto.casefile import read_cases
from symbolic.asl.spec import Spec
from tests.tileproof.conftest import ROOT
from tests.tileproof.examples import GATHER, refutation, tile
from tests.tileproof.pto.example import SPEC
from tileproof.cases import outline
from tileproof.cases.asl_tests import run_test
from tileproof.reports import counterexamples
from tileproof.reports import failing_points as avs

ROUNDABOUT = {
    "id": "validate " + "a very long name " * 5,
    "tiles": {
        "0": tile([[None, None]], stale={"0": 7, "20000": 9}),
        "1": {"capacity": 128, "columns": 2, "valid": [1, 2], "fill": 1, "elements": [[0, 1, 2]]},
    },
    "memory": {"0x100": "aabbcc", "0x200": bytes(range(256)).hex() * 2, "0x600": "55" * 99},
}
SCATTER = GATHER | {
    "id": "mscatter-placement",
    "op": "MSCATTER",
    "args": {"base_address": "0x100", "source": 0, "indices": 1},
    "tiles": {"0": tile([[5, 6]]), "1": tile([[1, 2]])},
}
FAULTING = GATHER | {"id": "mgather-first-fault", "args": GATHER["args"] | {"base_address": 4095}}


@pytest.fixture(scope="module")
def spec(pto_spec):
    return Spec.load(pto_spec)


def run(spec, point):
    return run_test(spec, point.name, point.text)


def edited(spec, function, old, new):
    declaration = spec.declarations[function][0]
    assert old in declaration.text
    text = spec.sources[declaration.file].replace(declaration.text, declaration.text.replace(old, new, 1))
    return spec.with_source(declaration.file, text)


def test_the_point_is_saved_beside_the_case():
    saved = counterexamples.save(refutation(), Path("found"))
    assert saved.point == Path("found/tile-exec-mgather-placement-001.asl")
    assert "assert element[7:0] == Zeros{8} + 0xaa;" in saved.point.read_text()
    assert read_cases(saved.case)[0].property == "placement"


@pytest.mark.parametrize(
    ("result", "why"),
    [
        (refutation(GATHER | {"bypass_legality": True}), "bypassed"),
        (refutation(GATHER | {"choices": [[0, 1]]}), "ARBITRARY"),
        (refutation(detail={}), "not about"),
        (
            refutation(detail={"element": ["destination", 0, 1], "expected": "0x1", "actual": "0x2"}),
            "not about",
        ),
    ],
)
def test_no_point_says_why(result, why):
    saved = counterexamples.save(result, Path("found"))
    assert why in saved.no_point and list(Path("found").iterdir()) == [saved.case]


def test_arguments_follow_the_specs_parameters():
    """The example's allocator takes no rows and no location."""
    wide = GATHER | {"tiles": {"0": tile([[None, None]], "U16"), "1": tile([[2, 4]], "U16")}}
    wrong = refutation(wide, detail={"element": ["destination", 0, 0], "expected": "0xaa", "actual": "0xcc"})
    with_spec, without = (avs.point(wrong, each).text for each in (SPEC, None))
    assert "TileLocation_Any" in without and "TileLocation" not in with_spec
    assert "in main: assertion failed" in run_test(SPEC, "point.asl", with_spec).error


def test_a_claims_text_stays_in_the_header():
    reason = "x\nfunc main() => integer\r\u2028*/"
    first, *rest = avs.point(refutation(reason=reason)).text.splitlines()
    assert json.loads(first.removeprefix("// PTO-TEST: "))["summary"].endswith(reason)
    assert rest == avs.point(refutation()).text.splitlines()[1:]


CLAIMS = {
    "element": (GATHER, "placement", refutation().detail, "assert element"),
    "roundabout": (GATHER | ROUNDABOUT, "placement", refutation().detail, "assert element"),
    "defined": (
        GATHER | {"id": "defined"},
        "padding",
        {"element": ["destination", 3, 0], "expected": False, "actual": True},
        "assert !TileElementDefined",
    ),
    "byte": (
        SCATTER,
        "placement",
        {"address": "0x101", "expected": "0x6", "actual": "0x5"},
        "assert _Memory",
    ),
    "fault": (FAULTING, "first-fault", {"expected": "0x1001", "actual": "0x1000"}, "assert _LastFault"),
    "nibble": (
        GATHER | {"id": "nibble", "inputs": {"byte": 1, "half": 1}},
        "placement",
        {"element": ["destination", 0, 1], "expected": "0x1", "actual": "0xc"},
        "assert element[7:4] == Zeros{4} + 0x1",
    ),
    "illegal": (GATHER | {"id": "illegal"}, "validate-before-write", {}, "assert outcome == 1"),
}


def claimed(name, spec=None):
    case, property, detail, _ = CLAIMS[name]
    return avs.point(refutation(case, property, detail=detail), spec)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_point_fails_at_its_claim(spec, name):
    for point in (claimed(name, spec), claimed(name)):  # with no spec, it is written for the reference spec
        [line] = [n for n, text in enumerate(point.text.splitlines(), 1) if CLAIMS[name][3] in text]
        assert run(spec, point).error.startswith(f"{point.name}:{line}: in main")


def test_a_point_passes_once_the_spec_is_mended(spec):
    broken = edited(spec, "MGATHER", "base_address,\n", "base_address + 1,\n")
    case = GATHER | {"args": GATHER["args"] | {"base_address": "0x101"}}
    result = refutation(case, detail={"element": ["destination", 0, 0], "expected": "0xbb", "actual": "0xcc"})
    result.counterexample["args"] = GATHER["args"]  # the broken spec reads one byte further on
    point = avs.point(result, broken)
    assert run(broken, point).status == "failed"
    assert run(spec, point).passed


def test_a_spec_error_needs_only_the_call(spec):
    result = refutation(GATHER | {"tiles": {"0": tile([[0, 0]]), "1": tile([[1, None]])}}, "total", detail={})
    point = avs.point(result, spec)
    assert ": in MGATHER: " in run(spec, point).error
    mended = edited(
        spec, "TileOperandsLegal_MGATHER", "return ", "return _Tiles[[indices]].contents_defined && "
    )
    assert run(mended, point).passed


def test_the_setup_reproduces_the_recorded_cases(spec):
    cases = [case for case in read_cases(ROOT / "tests/data/pto.jsonl") if not case.racy]
    # One case for each op and outcome.
    for case in {(case.op, case.expect["outcome"]): case for case in cases}.values():
        point = outline.recorded_point(case)
        assert run(spec, point).passed == (case.expect["outcome"] != "spec_error")


def test_upstream_accepts_the_points(pto_spec):
    shutil.copytree(pto_spec, "spec", ignore=shutil.ignore_patterns("build", ".git", "tests"))
    # The reference spec adds two units that no upstream test owns, so only the points' own checks apply.
    script = "from scripts.asl_tests import Path, _repository; print(_repository(Path.cwd())[1])"
    for name in CLAIMS:
        point = claimed(name)
        Path("spec", point.folder).mkdir(parents=True, exist_ok=True)
        Path("spec", point.folder, point.name).write_text(point.text)
    checked = subprocess.run([sys.executable, "-c", script], cwd="spec", capture_output=True, text=True)
    assert checked.stdout.count("test_id=") == len(CLAIMS), checked.stderr
