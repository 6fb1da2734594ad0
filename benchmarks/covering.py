"""Make a covering set for each of some tile ops, and print how many branches the sets take."""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from symbolic.pto.spec.operations import Operations
from symbolic.pto.spec.records import Area
from symbolic.solving.solver import Solver
from tileproof.generating.outcomes import Generator
from tileproof.specs.building import load_spec
from tileproof.workers import map_tasks

_KINDS = ("taken", "undecided", "dead")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="a pto-spec checkout, whose scripts build the decoders")
    parser.add_argument("ops", nargs="*", help="by default every tile op")
    parser.add_argument("--out", type=Path, default=Path("build/covering"), help="where the sets go")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    spec = load_spec(args.spec, True)
    ops = args.ops or [each.name for each in Operations(spec) if each.area is Area.TILE]
    generator, totals = Generator(spec, Solver()), Counter[str]()
    args.out.mkdir(parents=True, exist_ok=True)

    def cover(op: str) -> dict[str, int]:
        started = time.monotonic()
        cases, covered = generator.cover(op)
        (args.out / f"{op}.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in cases))
        (args.out / f"{op}.txt").write_text("\n".join(covered.lines()))
        counts = {kind: len(getattr(covered, kind)) for kind in _KINDS}
        return counts | {"cases": len(cases), "seconds": round(time.monotonic() - started)}

    for index, counts in map_tasks(cover, ops, lost=lambda op, why: {why: 1}, jobs=args.jobs):
        totals.update(counts)
        print(f"{ops[index]:<18}", ", ".join(f"{n} {what}" for what, n in counts.items()), flush=True)
    print(f"{totals['taken'] / (totals['taken'] + totals['undecided']):.1%} of the branches not proved dead")


if __name__ == "__main__":
    main()
