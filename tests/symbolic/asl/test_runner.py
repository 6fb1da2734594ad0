"""`run_tests`, on ASL written here and on upstream's tests."""

import os
import re
import subprocess
import sys

import pytest

from concrete.errors import InputError
from tileproof.cases.asl_tests import run_tests

SPEC = "var _Count: integer;\nfunc Bump() begin _Count = _Count + 1;\nassert _Count < 2; end;"


def write(folder, **bodies):
    (folder / "spec.asl").write_text(SPEC)
    for name, body in bodies.items():
        (folder / f"{name}.asl").write_text(f"func main() => integer begin {body} return 0; end;")
    return folder / "spec.asl", [folder / f"{name}.asl" for name in bodies]


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_test_starts_afresh_and_gets_its_own_status(tmp_path, jobs):
    bodies = {"a": "Bump();", "b": "Bump();", "c": "Bump(); Bump();", "d": "return 3;", "e": "Bump()"}
    spec, files = write(tmp_path, **bodies, f="- = Zeros{2 ^ 40};")
    results = run_tests(spec, files, jobs)
    assert [r.file for r in results] == list(map(str, files))
    assert [r.status for r in results] == ["passed", "passed", "failed", "failed", "invalid", "unsupported"]
    assert [r.passed for r in results] == [True, True, False, False, False, False]
    assert [r.error for r in results[2:4]] == ["spec.asl:3: in Bump: assertion failed", "main returned 3"]


def test_what_one_test_declares_reaches_the_spec_but_not_the_next_test(tmp_path):
    (tmp_path / "spec.asl").write_text("""var _N: integer;
        impdef func Vendor() => integer begin return 0; end;
        func Ask() => integer begin return Vendor() + _N; end;
        func Open() => integer begin return Supplied(); end;""")
    tests = [
        ("Ask()", ""),
        ("Ask() - 1", "implementation func Vendor() => integer begin return 1; end;"),
        ("Ask() - 2", "let SET = Set(); func Set() => integer begin _N = 2; return 0; end;"),
        ("Open() - 3", "func Supplied() => integer begin return 3; end;"),
        ("Open() - 4", "func Supplied() => integer begin return 4; end;"),
        ("Ask()", ""),
    ]
    files = [tmp_path / f"{n}.asl" for n in range(len(tests))]
    for file, (result, declarations) in zip(files, tests, strict=True):
        file.write_text(f"func main() => integer begin return {result}; end; {declarations}")
    assert [result.error for result in run_tests(tmp_path / "spec.asl", files, 1)] == [None] * len(tests)


def test_a_test_that_never_ends_is_stopped_and_the_next_runs(tmp_path):
    forever = "for i = 0 to 9999999 do for j = 0 to 9999999 do pass; end; end;"
    spec, files = write(tmp_path, a=forever, b=forever)
    results = run_tests(spec, files, 1, time_limit=0.2)
    assert [(r.status, r.error) for r in results] == [("unknown", "no result after 0.2 s")] * 2


@pytest.mark.parametrize(("text", "message"), [(None, "No such file"), ("// nothing\n", "is empty")])
def test_a_missing_or_empty_test_is_bad_input(tmp_path, text, message):
    spec, _ = write(tmp_path)
    if text:
        (tmp_path / "test.asl").write_text(text)
    with pytest.raises(InputError, match=message):
        run_tests(spec, [tmp_path / "test.asl"], 1)


def test_no_solver_is_imported(tmp_path):
    code = (
        "import sys; from tileproof.cases.asl_tests import Spec, run_test;"
        "assert run_test(Spec(), 't', 'func main() => integer begin return 0; end;').passed;"
        "assert 'z3' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def tile_tests(pto_spec):
    assembled = pto_spec / "build/pto-spec.asl"
    if not assembled.exists():
        pytest.skip("needs the assembled spec: run `make build` in the checkout")
    files = sorted((pto_spec / "tests/asl/tile").rglob("*.asl"))
    return assembled, [file for file in files if "-static-" not in file.name]


def test_an_upstream_test_passes_until_an_expected_value_is_changed(pto_spec, tmp_path):
    assembled, files = tile_tests(pto_spec)
    expected = re.compile(r"(assert ReadTileElement\([^;]*==\s*Zeros\{PTO_XLEN\} \+ )")
    original = next(file for file in files if expected.search(file.read_text()))
    (tmp_path / "changed.asl").write_text(expected.sub(r"\g<1>1 + ", original.read_text(), count=1))
    results = run_tests(assembled, [original, tmp_path / "changed.asl"], 1)
    assert [result.status for result in results] == ["passed", "failed"]


def test_upstream_tile_tests(pto_spec):
    """One in forty, or all of them with TILEPROOF_SLOW=1."""
    assembled, files = tile_tests(pto_spec)
    results = run_tests(assembled, files if os.environ.get("TILEPROOF_SLOW") else files[::40])
    assert results
    assert [result for result in results if not result.passed] == []
