from argparse import ArgumentParser, Namespace

from concrete.pto.casefile import read_objects
from tileproof.commands import options
from tileproof.proving.replay import CaseResult, run_cases
from tileproof.statuses import exit_status
from tileproof.text import as_json, count, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("cases", nargs="+", type=options.path, metavar="CASES", help="a case file")
    parser.add_argument("--model", help="concrete (the default) or symbolic")
    options.add_properties(parser)
    options.add_spec(parser)
    options.add_build(parser)
    options.add_jobs(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    objects = [placed for file in args.cases for placed in read_objects(file)]
    own, spec = options.load_own(args), options.load_spec(args, args.spec)
    results = run_cases(objects, args.model, spec, args.jobs, own, args.config)
    options.write_json(args, {"results": [result.to_json() for result in results]})
    for result in results:
        for line in _lines(result):
            say(f"{result.id}: {line}")
    totals = {
        "as expected": sum(result.met is True for result in results),
        "not as expected": sum(result.met is False for result in results),
        "without `expect`": sum(result.met is None and not result.error for result in results),
        "undecided": sum(bool(result.error) for result in results),
    }
    print(f"{count(len(results), 'case')}: " + ", ".join(f"{n} {what}" for what, n in totals.items() if n))
    return exit_status(result.status() for result in results)


def _lines(result: CaseResult) -> list[str]:
    lines = [line for line in (result.mismatch, result.error) if line]
    if result.met is None and result.result:
        lines.append(as_json(result.result))
    if result.refutes:
        values = ", ".join(f"{key} {value}" for key, value in result.detail.items())
        lines.append(f"still refutes {result.property}: {result.reason}" + (f" ({values})" if values else ""))
    elif result.refutes is False:
        lines.append(f"no longer refutes {result.property}")
    elif result.property and not result.error:
        lines.append(f"{result.property} was not replayed: {result.reason}")
    return lines
