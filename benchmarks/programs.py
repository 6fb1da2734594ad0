"""Find a program for each instruction, and print how many have one. With --aslref, replay a sample there."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from concrete.pto import profile
from tileproof.cases.runner import SpecRunner
from tileproof.programs import cases
from tileproof.programs.finding import ProgramSearch
from tileproof.programs.running import Program, Stepper, statements
from tileproof.specs.building import load_spec
from tileproof.workers import collect_seldom

_SAMPLE = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="a pto-spec checkout, whose scripts build the decoders")
    parser.add_argument("ops", nargs="*", help="by default every instruction")
    parser.add_argument("--aslref", metavar="BINARY", nargs="?", const="aslref")
    parser.add_argument("--seed", type=int, default=0, help="picks the sample")
    args = parser.parse_args()
    stepper = Stepper(SpecRunner(load_spec(args.spec, True)))
    collect_seldom()  # as the command line does
    search, started = ProgramSearch(stepper), time.process_time()
    print(f"{len(search.reached())} kinds of state in {time.process_time() - started:.1f} s")
    programs, seconds = {}, {}
    for op in args.ops or stepper.runner.operations.by_name:
        before = time.process_time()
        programs[op] = search.completing(op)
        seconds[op] = time.process_time() - before
    found = {op: program for op, program in programs.items() if program}
    print(f"{len(found)} of {len(programs)} have a program, in {time.process_time() - started:.0f} s in all")
    print(
        "slowest:",
        ", ".join(f"{op} {seconds[op]:.1f} s" for op in sorted(seconds, key=seconds.__getitem__)[-5:]),
    )
    print("longest:", max(map(len, found.values()), default=0), "words")
    print("none for:", *(op for op in programs if op not in found))
    if args.aslref:
        sample = Random(args.seed).sample(sorted(found), min(_SAMPLE, len(found)))
        sys.exit(_replay(args.aslref, stepper, {op: found[op] for op in sample}))


def _replay(aslref: str, stepper: Stepper, sample: dict[str, Program]) -> int:
    """All in one test, as ASLRef takes minutes to check the spec. Each program starts with a reset."""
    lines, calls = [], []
    for n, (op, program) in enumerate(sample.items()):
        case = cases.ProgramCase(op, op, program, cases.changed_by(stepper, program))
        body = [f"{profile.RESET}();", *statements(program), *cases.checks(stepper, case)]
        lines += [f"func Program{n}()", "begin", *body, "end;"]
        calls.append(f'Program{n}(); println "{op}";')
    lines += ["func main() => integer", "begin", *calls, "return 0;", "end;"]
    with tempfile.TemporaryDirectory() as folder:
        test, started = Path(folder, "programs.asl"), time.monotonic()
        test.write_text("\n".join([*stepper.runner.operations.original.sources.values(), *lines, ""]))
        done = subprocess.run([aslref, test], capture_output=True, text=True)
    passed = len(done.stdout.splitlines())
    print(f"{passed} of {len(sample)} pass on ASLRef, in {time.monotonic() - started:.0f} s", done.stderr)
    return done.returncode


if __name__ == "__main__":
    main()
