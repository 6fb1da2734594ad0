"""Finds, for each way to break a rule of the kernel, a seed at which the fuzzer sees a false success.

Run it from the project's root, as `python -m benchmarks.sabotage_seeds`, after a change to the grammar. It
keeps the seeds of tests/fuzzing/seeds.json that still serve, and exits with 1 if some sabotage has none.
"""

import argparse
import json
import re
import sys
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.fuzzing import sabotage
from tests.fuzzing.fuzzer import NO_OPINION
from tests.fuzzing.oracle import Behaviours, OurExecutor
from tests.fuzzing.pairs import generate

pair = cache(generate)


@cache
def marked(seed: int) -> str:
    old, new = (text.splitlines() for text in pair(seed)[:2])
    return "".join(f"\n{'±' * ((line in old) != (line in new))}{line}" for line in dict.fromkeys(old + new))


@cache
def may_differ(seed: int) -> bool:
    try:
        behaviours = Behaviours(pair(seed), OurExecutor())
        return not pair(seed).invalid and bool(behaviours.differences(list(behaviours.probes())))
    except NO_OPINION:
        return False


def search(each: sabotage.Sabotage, known: list[int], tries: int, folder: Path) -> int | None:
    """Our executor is the oracle, as it is in CI."""
    patterns = each.hint.split(" & ")
    hinted = (seed for seed in range(20_000) if all(re.search(p, marked(seed)) for p in patterns))
    for seeds in (known, islice((seed for seed in hinted if each.safety or may_differ(seed)), tries)):
        for seed in seeds:
            if each.faults(pair(seed), OurExecutor(), folder) == (each.success, ""):
                return seed
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these sabotages")
    parser.add_argument("--tries", type=int, default=200, help="pairs for each")
    parser.add_argument("--anew", action="store_true", help="keep no seed")
    args = parser.parse_args()
    seeded = {each.name: each for each in sabotage.sabotages() if not each.example}
    seeds = dict.fromkeys(seeded) | {name: n for name, n in sabotage.seeds().items() if name in seeded}
    with TemporaryDirectory() as folder:
        for name in args.names or seeded:
            known = [] if args.anew or seeds[name] is None else [seeds[name]]
            seeds[name] = search(seeded[name], known, args.tries, Path(folder))
            print(f"{name}: {seeds[name]}", flush=True)
            sabotage.SEEDS.write_text(json.dumps(seeds, indent=0) + "\n")
    return int(None in seeds.values())


if __name__ == "__main__":
    sys.exit(main())
