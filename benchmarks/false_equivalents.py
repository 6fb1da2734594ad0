"""Look for a false `equivalent` among seeded mutants of upstream's spec. Exit with 1 if there is one.

Each mutant edits a statement that one of an instruction's own tests executes. If the edited function is
proved the same, those tests must still pass. If the instruction is, or a random other one of its area, the
search for a witness must find none.
"""

import argparse
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

from symbolic.asl.edits import Edit, edits
from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.equivalence.comparison import Standing
from symbolic.pto.spec.operations import DISPATCHERS
from symbolic.pto.spec.records import Area, instructions
from symbolic.solving.solver import Solver
from tileproof.asl_tests import run_test
from tileproof.pto.building import DECODERS, load_spec
from tileproof.pto.witnesses.search import WitnessSearch
from tileproof.runner import map_tasks
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.sources import Revision

_MUTANTS_OF_AN_INSTRUCTION, _TESTS_OF_AN_INSTRUCTION = 4, 6


def tests_of(root: Path, spec: Spec, name: str) -> dict[str, str]:
    folder = root / "tests" / instructions(spec)[name].file.removesuffix(".asl")
    texts = {str(file): file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.asl"))}
    runs = {file: text for file, text in texts.items() if "static" not in file and "Validate" not in text}
    return dict(list(runs.items())[:_TESTS_OF_AN_INSTRUCTION])


def sample(root: Path, spec: Spec, area: Area, rng: Random) -> tuple[str, dict[str, str], list[Edit]]:
    """An instruction, its tests that pass, and edits to what they run."""
    names = [name for name, each in instructions(spec).items() if each.area is area]
    own = spec.reachable([DISPATCHERS[area]])
    while True:
        name, executor = rng.choice(names), Executor(spec)
        tests = {
            f: text for f, text in tests_of(root, spec, name).items() if run_test(executor, f, text).passed
        }
        sites = sorted(each for each in executor.reached() if each.function in own and each.file != DECODERS)
        lines = {(site.file, site.line) for site in sites}
        functions = [
            each for f in dict.fromkeys(site.function for site in sites) for each in spec.declarations[f]
        ]
        found = [
            rng.choice(run)  # one for each function, so that the long ones do not crowd out the rest
            for function in functions
            if (run := [e for e in edits(spec, function) if (e.file, e.statement.start) in lines])
        ]
        if tests and len(found) >= _MUTANTS_OF_AN_INSTRUCTION:
            return name, tests, rng.sample(found, _MUTANTS_OF_AN_INSTRUCTION)


def judge(
    spec: Spec, name: str, tests: dict[str, str], edit: Edit, rng: Random
) -> tuple[list[str], list[str]]:
    """What was called equivalent, and which of that is told apart."""
    mutant = edit.applied_to(spec)
    reach = Reach(Revision("old", spec, ""), Revision("new", mutant, ""))
    proofs = Proofs(reach, Solver(), thorough=False)
    search = cache(lambda: WitnessSearch(spec, mutant, [edit.function]))
    if proofs.of_definition(edit.function).same:
        executor = Executor(mutant)
        failing = [file for file, text in tests.items() if run_test(executor, file, text).status == "failed"]
        return ["function"], failing + [name] * bool(search().find(name))
    sibling = rng.choice([each for each in reach.instructions if reach.area(each) is reach.area(name)])
    same = {
        role: each
        for role, each in (("instruction", name), ("sibling", sibling))
        if proofs.glance(each).standing is Standing.SAME
        or (not search().find(each) and proofs.look_closer(each, False).standing is Standing.SAME)
    }
    return list(same), [each for each in same.values() if search().find(each)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="a pto-spec checkout; its own scripts are run")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-j", "--jobs", type=int)
    args = parser.parse_args()
    spec = load_spec(args.spec, build=True)

    def batch(number: int) -> list[tuple[str, list[str], list[str]]]:
        rng, area = Random(f"{args.seed} {number}"), list(Area)[number % len(Area)]
        name, tests, mutants = sample(args.spec, spec, area, rng)
        found = []
        for edit in mutants:
            try:
                same, wrong = judge(spec, name, tests, edit, rng)
            except AslError:
                same, wrong = ["invalid"], []
            found.append((f"{area} {name} {edit.file}:{edit.line} {edit.says}", same, wrong))
        return found

    counts: Counter[str] = Counter()
    batches = range(-(-args.count // _MUTANTS_OF_AN_INSTRUCTION))
    for _, found in map_tasks(
        batch, batches, lost=lambda n, why: [(f"batch {n}", [], [why])], jobs=args.jobs
    ):
        for mutant, same, wrong in found:
            counts.update(["mutants", *same, *["wrong"] * bool(wrong)])
            print(
                f"{mutant}: equivalent: {', '.join(same) or 'nothing'}{f'; WRONG: {wrong}' * bool(wrong)}",
                flush=True,
            )
    print(dict(counts))
    return int(bool(counts["wrong"]))


if __name__ == "__main__":
    sys.exit(main())
