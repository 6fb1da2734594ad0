from argparse import ArgumentParser, Namespace

from tileproof.commands import options, publish
from tileproof.proving import shards
from tileproof.reports import proofs
from tileproof.reports import signoff as report
from tileproof.signoff import shards as signoff_shards
from tileproof.signoff import waivers


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("reports", nargs="+", type=options.path, metavar="REPORT", help="a shard's JSON")
    publish.add_options(parser)


def main(args: Namespace) -> int:
    stored = [shards.load(path) for path in args.reports]
    if "old" in stored[0].data:
        signoff = signoff_shards.merge(stored)
        if args.accept_bounds:
            waivers.apply(signoff, [*signoff.given_waivers, waivers.BOUNDS])
        return publish.publish(signoff.to_json(), report.document(signoff), args)
    proved = shards.merge(stored)
    proved.accept_bounds |= args.accept_bounds
    return publish.publish(proved.to_json(), proofs.document(proved), args)
