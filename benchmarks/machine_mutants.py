"""Print how many mutants of scalar and block ASL the claims about the machine kill, with no other revision.

Each seed picks an instruction, and edits a statement that its program runs and most others do not. A mutant
counts if a sign-off's search or a claim shows that it changes behaviour.
"""

import argparse
import time
from collections import Counter
from contextlib import closing
from itertools import islice
from pathlib import Path
from random import Random

from concrete.errors import InputError
from symbolic.asl.checking.checker import Checker
from symbolic.asl.edits import edits
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.running.run import Site
from symbolic.solving.solver import Solver
from tileproof.cases.runner import SpecRunner
from tileproof.programs.finding import ProgramSearch
from tileproof.programs.running import Program, Stepper
from tileproof.proving.machine.run import MachineRun
from tileproof.proving.machine.suite import Suite
from tileproof.search.witnesses import WitnessSearch
from tileproof.specs.building import load_spec
from tileproof.workers import collect_seldom, map_tasks

_FOLDERS = ("asl/scalar/", "asl/block/")


def _statements(spec: Spec, ops: list[str]) -> dict[str, list[Site]]:
    """Those that the last word of each instruction's program runs, without those that most run."""
    stepper, passed, found = Stepper(SpecRunner(spec)), set[Site](), {}
    search = ProgramSearch(stepper)
    for op in ops:
        program: Program = search.unshrunk(op) or ()
        # A new executor for each, as one skips a function whose result it remembers.
        watching = Executor(spec, lambda site, code, _: lambda m: passed.add(site) or code(m))
        passed.clear()
        if program:
            stepper.step(stepper.run(program[:-1]), program[-1], executor=watching)
            found[op] = {each for each in passed if each.file.startswith(_FOLDERS)}
    counts = Counter(site for own in found.values() for site in own)
    return {op: sorted(e for e in own if 2 * counts[e] < len(found)) for op, own in found.items()}


def _fate(spec: Spec, statements: dict[str, list[Site]], seed: int) -> tuple[str, str]:
    rng = Random(seed)
    op = rng.choice([op for op, own in statements.items() if own])
    site = rng.choice(statements[op])
    own = [
        e for each in spec.declarations[site.function] for e in edits(spec, each) if site.line in e.statement
    ]
    if not own:
        return "none", op
    edit = rng.choice(own)
    mutant, said = edit.applied_to(spec), f"{op}: {edit.says} in {edit.function}"
    try:
        Checker(mutant).undeclared([edit.function])
        suite = Suite(mutant)
        found = MachineRun(suite, Solver(), 1, proves=False).search({(op, each) for each in suite.ids})
    except InputError:
        return "invalid", said
    if killers := [each.property for each in found if each.verdict == "refuted" and not each.known]:
        return f"killed by {killers[0]}", said
    return "survived" if WitnessSearch(spec, mutant, {edit.function}).find(
        op
    ) else "not shown to differ", said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="a pto-spec checkout, whose scripts build the decoders")
    parser.add_argument("--count", type=int, default=200, help="of mutants that change behaviour")
    parser.add_argument("--ops", type=int, default=80, help="how many instructions are drawn")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    args = parser.parse_args()
    spec, started, fates = load_spec(args.spec, True), time.monotonic(), Counter[str]()
    collect_seldom()
    statements = _statements(spec, Random(0).sample(sorted(Suite(spec).encodings.of), args.ops))
    seeds = range(args.first, args.first + 10 * args.count)
    stream = map_tasks(lambda seed: _fate(spec, statements, seed), seeds, lost=lambda _, why: ("lost", why))

    def counted():
        for index, (fate, said) in stream:
            fates[fate] += 1
            print(seeds[index], fate, said, sep="\t", flush=True)
            yield from [fate] * fate.startswith(("killed", "survived"))

    with closing(stream):
        killed = sum(each != "survived" for each in islice(counted(), args.count))
    print(dict(fates.most_common()))
    print(f"{killed} of {args.count} killed, in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
