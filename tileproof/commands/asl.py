"""Start-up time counts here: import no solver, no properties and no rich."""

from argparse import ArgumentParser, Namespace

from tileproof.asl_tests import run_tests
from tileproof.commands import options
from tileproof.reports.text import count, plain
from tileproof.results import BAD_INPUT, FAILS, HOLDS, UNDECIDED, exit_status

_STATUSES = {"passed": HOLDS, "failed": FAILS, "invalid": BAD_INPUT}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["run"], help="run each file's `main`")
    parser.add_argument("tests", nargs="+", type=options.path, metavar="TEST.asl")
    options.add_spec(parser, required=True)
    options.add_jobs(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    options.keep_inputs(args.json, [*args.tests, args.spec])
    results = run_tests(args.spec, args.tests, args.jobs)
    options.write_json(args.json, {"results": [vars(result) for result in results]})
    for result in results:
        if not result.passed:
            print(plain(f"{result.status.upper()} {result.file}: {result.error}"))
    print(f"{sum(result.passed for result in results)} of {count(len(results), 'test')} passed")
    statuses = {_STATUSES.get(result.status, UNDECIDED) for result in results}
    return BAD_INPUT if BAD_INPUT in statuses and FAILS not in statuses else exit_status(statuses)
