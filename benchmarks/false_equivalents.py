"""Signs off generated pairs of specs, with ASLRef as the oracle. Exits with 1 if a verdict is wrong.

Run it from the project's root, as `python -m benchmarks.false_equivalents`. A seed that is in the log already
is not run again, so a run can be stopped, resumed, or shared out by ranges.
"""

import argparse
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.fuzzing.fuzzer import safety_trial, trial, written
from tests.fuzzing.oracle import Aslref
from tests.fuzzing.pairs import generate
from tileproof.workers import map_tasks

_SEEDS_IN_A_TASK = 25


def run(seeds: list[int], aslref: str, safety: bool) -> list[dict]:
    with TemporaryDirectory() as folder:
        oracle, tried = Aslref(aslref, Path(folder)), safety_trial if safety else trial
        return [{"seed": seed, **tried(generate(seed), oracle, Path(folder))._asdict()} for seed in seeds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aslref", default=os.environ.get("ASLREF"), help="its binary; by default $ASLREF")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--log", type=Path, default=Path(os.devnull), help="one line of JSON for each seed")
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write the first seed's two revisions")
    parser.add_argument("--safety", action="store_true", help="try `asl prove` in place of `signoff`")
    parser.add_argument("-j", "--jobs", type=int)
    args = parser.parse_args()
    if args.write:
        args.write.mkdir(parents=True, exist_ok=True)
        written(generate(args.first), args.write)
        return 0
    if not args.aslref:
        parser.error("give --aslref, or set ASLREF")
    seeds, started = range(args.first, args.first + args.count), time.monotonic()
    logged = map(json.loads, args.log.read_text().splitlines()) if args.log.exists() else ()
    done = {each["seed"]: each for each in logged if each["seed"] in seeds}
    left = [seed for seed in seeds if seed not in done]
    tasks = [left[at : at + _SEEDS_IN_A_TASK] for at in range(0, len(left), _SEEDS_IN_A_TASK)]

    def lost(some: list[int], why: str) -> list[dict]:
        print(f"seeds {some[0]} to {some[-1]}: {why}")
        return []

    for _, found in map_tasks(
        lambda some: run(some, args.aslref, args.safety), tasks, lost=lost, jobs=args.jobs
    ):
        done |= {each["seed"]: each for each in found}
        with args.log.open("a") as log:
            log.writelines(json.dumps(each) + "\n" for each in found)
    faults = [done[seed] for seed in sorted(done) if done[seed]["fault"]]
    for each in faults:
        print(f"seed {each['seed']}: {each['fault']}: {each['detail'].strip()[-300:]}")
    print(f"{len(done)} of {len(seeds)} pairs; {len(left)} of them took {time.monotonic() - started:.0f} s")
    invalid = [] if args.safety else [seed for seed in done if generate(seed).invalid]
    for title, counted in {
        "statuses": (each["status"] for each in done.values()),
        "rows": (verdict for each in done.values() for verdict in each["verdicts"]),
        "invalid edits, by status": (done[seed]["status"] for seed in invalid),
        "faults": (each["fault"] for each in faults),
    }.items():
        print(f"{title}: {dict(sorted(Counter(counted).items()))}")
    return int(bool(faults) or len(done) < len(seeds))


if __name__ == "__main__":
    sys.exit(main())
