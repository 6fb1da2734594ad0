"""Time `tileproof signoff` with its default options, on edited checkouts or on upstream's commits.

Unless `--warm` is given, each sign-off starts with an empty cache.
The decoders are generated beforehand, and that is not timed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tileproof.specs import revisions as sources

_DECIDED = ("equivalent", "differs", "refines", "added", "retired")


def measure(name: str, old: str, new: str, repo: Path | None, args: argparse.Namespace) -> float:
    cache = Path(os.environ["TILEPROOF_CACHE"])
    if args.build:
        sources.build(sources.choose(old, new, repo), True, None)
    for kept in cache.iterdir():
        if kept.name != "builds" and not args.warm:
            shutil.rmtree(kept) if kept.is_dir() else kept.unlink()
    record = args.records / f"{name}.json"
    command = [sys.executable, "-m", "tileproof", "signoff", old, new, "--json", str(record), *args.flag]
    command += [*(["--repo", str(repo)] if repo else []), *["--build"] * args.build]
    with record.with_suffix(".txt").open("w") as output:
        started = time.monotonic()
        child = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    seconds, status = time.monotonic() - started, os.waitstatus_to_exitcode(status)
    rows = json.loads(record.read_text(encoding="utf-8"))["ops"] if status in (0, 1, 3) else []
    reached = Counter(row["verdict"] for row in rows if row.get("fingerprint"))
    share = sum(reached[each] for each in _DECIDED) / reached.total() if reached else bool(rows)
    counts = ", ".join(f"{number} {verdict}" for verdict, number in reached.most_common())
    cost = f"{seconds:6.1f} s {usage.ru_utime + usage.ru_stime:6.1f} CPU s {usage.ru_maxrss >> 10:5} MB"
    print(f"{name:<36} {cost}  status {status}  {share:4.0%} decided: {counts}", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", help="a checkout, or a git repository if the others are commits")
    parser.add_argument("changed", nargs="+", help="edited copies of that checkout, or commits")
    parser.add_argument("--no-build", dest="build", action="store_false")
    parser.add_argument("--warm", action="store_true", help="each run may reuse what those before it found")
    parser.add_argument("--flag", action="append", default=[], help="for signoff, as in --flag=--thorough")
    parser.add_argument("--records", type=Path, default=Path("build/signoffs"), help="where the reports go")
    args = parser.parse_args()
    args.records.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TILEPROOF_CACHE"] = scratch
        if args.build:
            (builds := args.records / "builds").mkdir(exist_ok=True)
            Path(scratch, "builds").symlink_to(builds.resolve())
        times = [
            measure(Path(each).name, args.base, each, None, args)
            if Path(each).is_dir()
            else measure(each, f"{each}^", each, Path(args.base), args)
            for each in args.changed
        ]
    print(f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")


if __name__ == "__main__":
    main()
