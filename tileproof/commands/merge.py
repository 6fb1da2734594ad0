from argparse import ArgumentParser, Namespace

from tileproof import shards
from tileproof.commands import options, publish


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("reports", nargs="+", type=options.path, metavar="REPORT", help="a shard's JSON")
    publish.add_options(parser)


def main(args: Namespace) -> int:
    publish.keep_inputs(args, args.reports)
    return publish.publish(shards.merge(args.reports), args)
