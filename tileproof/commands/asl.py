"""Start-up time counts here: import no solver, no properties and no rich."""

from argparse import ArgumentParser, Namespace
from functools import partial

from concrete.files import write
from tileproof.cases.asl_tests import run_tests
from tileproof.commands import options
from tileproof.specs import configs
from tileproof.statuses import BAD_INPUT, FAILS, HOLDS, UNDECIDED, exit_status
from tileproof.text import count, say

_STATUSES = {"passed": HOLDS, "failed": FAILS, "invalid": BAD_INPUT}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["run"], help="run each file's `main`; see also `asl prove --help`")
    parser.add_argument("tests", nargs="+", type=options.path, metavar="TEST.asl")
    options.add_spec(parser, required=True)
    options.add_build(parser)
    parser.add_argument(
        "--coverage", type=options.path, metavar="FILE", help="write what of the spec ran, as LCOV"
    )
    options.add_jobs(parser)
    options.add_json(parser)


def parse(parser: ArgumentParser, argv: list[str]) -> Namespace:
    if argv[:1] != ["prove"]:
        return parser.parse_intermixed_args(argv)
    from tileproof.commands import publish

    summary = "prove that a function of any ASL1 program cannot fail, whatever its arguments and globals"
    parser = type(parser)(prog=f"{parser.prog} prove", description=summary, allow_abbrev=False)
    parser.add_argument("file", type=options.path, metavar="FILE", help="an .asl file, or a folder of them")
    parser.add_argument("function", metavar="FUNCTION")
    options.add_config(parser)
    options.add_solver(parser)
    options.add_jobs(parser)
    publish.add_options(parser)
    return parser.parse_intermixed_args(argv[1:], Namespace(action="prove"))


def main(args: Namespace) -> int:
    return _prove(args) if args.action == "prove" else _run(args)


def _prove(args: Namespace) -> int:
    from tileproof.commands import publish
    from tileproof.proving.deciding import empty_report, make_solver
    from tileproof.proving.functions import prove_function
    from tileproof.proving.systems import TaskList
    from tileproof.reports import proofs

    solver, spec = make_solver(args.solver, args.timeout, args.smt2), options.load_spec(args, args.file)
    assert spec
    report = empty_report(TaskList([], spec=spec), solver, args.file)
    report.results = prove_function(spec, args.function, solver)
    report.accept_bounds, report.config = args.accept_bounds, args.config
    configs.note_in((result.counterexample for result in report.results), args.config)
    return publish.publish(report.to_json(), proofs.document(report), args)


def _run(args: Namespace) -> int:
    lcov = partial(write, args.coverage) if args.coverage else None
    results = run_tests(args.spec, args.tests, args.jobs, lcov=lcov, spec=options.load_spec(args, args.spec))
    options.write_json(args, {"results": [vars(result) for result in results]})
    for result in results:
        if not result.passed:
            say(f"{result.status.upper()} {result.file}: {result.error}")
    print(f"{sum(result.passed for result in results)} of {count(len(results), 'test')} passed")
    statuses = {_STATUSES.get(result.status, UNDECIDED) for result in results}
    return BAD_INPUT if BAD_INPUT in statuses and FAILS not in statuses else exit_status(statuses)
