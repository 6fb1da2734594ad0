"""Start-up time counts here: import no solver, no properties and no rich."""

from argparse import ArgumentParser, Namespace

from tileproof.asl_tests import run_tests
from tileproof.commands import options
from tileproof.reports.text import count, plain
from tileproof.results import FAILS, HOLDS, exit_status


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["run"], help="run each file's `main`")
    parser.add_argument("tests", nargs="+", type=options.path, metavar="TEST.asl")
    options.add_spec(parser, required=True)
    options.add_jobs(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    options.keep_inputs(args.json, [*args.tests, args.spec])
    results = run_tests(args.spec, args.tests, args.jobs)
    listed = [{"file": str(r.file), "passed": r.passed, "error": r.error} for r in results]
    options.write_json(args.json, {"results": listed})
    for result in results:
        if not result.passed:
            print(plain(f"FAILED {result.file}: {result.error}"))
    print(f"{sum(result.passed for result in results)} of {count(len(results), 'test')} passed")
    return exit_status(HOLDS if result.passed else FAILS for result in results)
