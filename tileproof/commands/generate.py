import json
import sys
from argparse import ArgumentParser, Namespace

from concrete.pto.vocabulary import Outcome
from symbolic.terms.dag import Unsupported
from tileproof import api
from tileproof.commands import options
from tileproof.reports.text import plain
from tileproof.results import HOLDS, UNDECIDED


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("op", metavar="OP", help="a PTO op")
    parser.add_argument("--outcome", default="ok", help=f"{', '.join(Outcome.__members__)} (default: ok)")
    parser.add_argument("--count", type=options.positive, default=1, metavar="N", help="(default: 1)")
    options.add_spec(parser)
    options.add_solver(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    options.keep_inputs(args.json, [args.spec])
    solving = {"solver": args.solver, "timeout": args.timeout, "smt2": args.smt2}
    try:
        cases = api.generate(args.op, outcome=args.outcome, count=args.count, spec=args.spec, **solving)
        shortfall = f"found {len(cases)} of {args.count} cases with the outcome {args.outcome}"
    except Unsupported as error:
        cases, shortfall = [], f"unsupported: {error}"
    options.write_json(args.json, {"cases": cases})
    for case in cases:
        print(json.dumps(case))
    if len(cases) < args.count:
        print(f"tileproof: {plain(shortfall)}", file=sys.stderr)
    return HOLDS if cases else UNDECIDED
