"""Print the wall time and peak memory of tileproof's main jobs. docs/performance.md has the figures."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from concrete.pto import results
from concrete.pto.case import Case, TileCase
from concrete.pto.vocabulary import DataType

ROOT = Path(__file__).resolve().parent.parent
TILEPROOF = [sys.executable, "-m", "tileproof"]


def measure(name: str, command: list[str], scratch: Path) -> float:
    """The memory is that of the largest single process, workers and solvers included."""
    environment = os.environ | {"TILEPROOF_CACHE": str(scratch / "cache")}
    with (scratch / "output").open("w") as output:
        started = time.monotonic()
        child = subprocess.Popen(command, cwd=scratch, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    seconds, status = time.monotonic() - started, os.waitstatus_to_exitcode(status)
    print(f"{name:<40} {seconds:8.2f} s {usage.ru_maxrss / 1024:7.0f} MB   exit status {status}", flush=True)
    return seconds


def concrete_model() -> None:
    """TEXTRACT between two full tiles of nibbles, up to the largest."""
    for capacity in (4096, 16384, 65536):
        tile = TileCase(capacity, (capacity // 128, 256), DataType.U4X2, columns=256, fill=1)
        args = {"destination": 0, "source": 1, "row_offset": 0, "column_offset": 0}
        started = time.monotonic()
        outcome = results.run(Case("full", "TEXTRACT", dict(args), {0: tile, 1: tile}))["outcome"]
        seconds = time.monotonic() - started
        each = 1e6 * seconds / (2 * capacity)
        name = f"concrete model, {2 * capacity} elements"
        print(f"{name:<40} {seconds:8.2f} s {each:7.1f} µs each, {outcome}")


def asl_tests(spec: Path, aslref: Path | None, scratch: Path) -> None:
    assembled = spec / "build" / "pto-spec.asl"
    tests = sorted((spec / "tests" / "asl" / "tile").rglob("*.asl"))
    tests = [test for test in tests if "static-invariant" not in test.read_text(encoding="utf-8")]
    run = [*TILEPROOF, "asl", "run", "--spec", str(assembled)]
    ours = measure("asl run, the first tile test", [*run, str(tests[0])], scratch)
    measure(f"asl run, {len(tests)} tile tests", [*run, *map(str, tests)], scratch)
    if aslref:
        (joined := scratch / "joined.asl").write_bytes(assembled.read_bytes() + tests[0].read_bytes())
        theirs = measure("ASLRef, the first tile test", [str(aslref), str(joined)], scratch)
        print(f"{'ASLRef against tileproof':<40} {theirs / ours:8.1f} times as long")


def main() -> None:
    jobs = ("help", "concrete", "proofs", "spec", "asl", "signoff")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(jobs)}; by default all that can run")
    parser.add_argument("--spec", type=Path, help="a pto-spec checkout, in which `make build` has been run")
    parser.add_argument("--changed", type=Path, help="an edited copy of it, to sign off")
    parser.add_argument("--aslref", type=Path, help="ASLRef's executable")
    args = parser.parse_args()
    possible = [
        *jobs[:3],
        *(jobs[3:5] if args.spec else ()),
        *(jobs[5:] if args.spec and args.changed else ()),
    ]
    if impossible := [job for job in args.jobs if job not in possible]:
        parser.error(f"{impossible[0]} is no job, or needs --spec or --changed")
    spec = str(args.spec and args.spec.resolve())
    for job in args.jobs or possible:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            match job:
                case "help":
                    measure("--help", [*TILEPROOF, "--help"], scratch)
                case "concrete":
                    concrete_model()
                case "proofs":
                    measure("pytest proofs", [sys.executable, "-m", "pytest", str(ROOT / "proofs")], scratch)
                case "spec":
                    for state in ("cold", "warm"):
                        measure(
                            f"prove pto --spec, {state}",
                            [*TILEPROOF, "prove", "pto", "--spec", spec],
                            scratch,
                        )
                case "asl":
                    asl_tests(Path(spec), args.aslref and args.aslref.resolve(), scratch)
                case "signoff":
                    measure("signoff", [*TILEPROOF, "signoff", spec, str(args.changed.resolve())], scratch)


if __name__ == "__main__":
    main()
