from argparse import ArgumentParser, Namespace

from tileproof.commands import options
from tileproof.reports.fli import describe
from tileproof.statuses import HOLDS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("value", metavar="VALUE", help="a decimal, min, inf, nan, or bits as 0x...")
    parser.add_argument("--format", required=True, type=str.lower, choices=list("hsdq"))
    options.add_json(parser)


def parse(parser: ArgumentParser, argv: list[str]) -> Namespace:
    """argparse takes values such as -inf and -1e3 for options, unless they follow `--`."""
    negative = [word for word in argv if word.startswith("-") and word[1:2] not in ("", "-", "h")]
    if "--" in argv or not negative:
        return parser.parse_args(argv)
    return parser.parse_args([*(word for word in argv if word not in negative), "--", *negative])


def main(args: Namespace) -> int:
    described = describe(args.value, args.format)
    options.write_json(args, described.to_json())
    print(described.text())
    return HOLDS
