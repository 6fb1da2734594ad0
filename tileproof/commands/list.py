from argparse import ArgumentParser, Namespace
from collections import Counter

from tileproof.commands import options
from tileproof.specs.listing import listed
from tileproof.statuses import HOLDS, UNDECIDED
from tileproof.text import count, say


def configure(parser: ArgumentParser) -> None:
    options.add_spec(parser)
    options.add_build(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    operations = listed(options.load_spec(args, args.spec))
    options.write_json(args, {"operations": operations})
    width = max((len(each["name"]) for each in operations), default=0)
    for each in operations:
        for form in each.get("forms", [each]):
            parameters = ", ".join(f"{name}: {of}" for name, of in form["types"].items())
            which = f" as {form['form']}" if len(each.get("forms", ())) > 1 else ""
            say(f"{each['name']:{width}}  {each['area']:6}  {each['runs']:14}  ({parameters}){which}")
    totals = [
        *Counter(each["area"] for each in operations).items(),
        *Counter(e["runs"] for e in operations).items(),
    ]
    print(count(len(operations), "operation") + "".join(f", {n} {what}" for what, n in totals))
    return HOLDS if operations else UNDECIDED
