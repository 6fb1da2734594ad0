"""A stored counterexample for each built-in known defect. Replaying one refutes as well as finding it again.

They are only leads: one that no longer refutes its property is ignored, and the solver searches afresh.
`make known-cases` rewrites the file.
"""

import json
import sys
from functools import cache
from pathlib import Path

from concrete.files import write
from symbolic.claims.properties import Property
from tileproof.proving.results import REFUTED, Result

FILE = Path(__file__).with_name("known_cases.jsonl")
_KEPT = ("system", "op", "property", "known", "counterexample")


@cache
def _stored() -> list[Result]:
    return [Result(verdict=REFUTED, **json.loads(line)) for line in FILE.read_text("utf-8").splitlines()]


def of(prop: Property) -> list[Result]:
    own = (prop.system, prop.op, prop.id)
    return (
        [each for each in _stored() if (each.system, each.op, each.property) == own] if prop.defects else []
    )


def rewrite(report: Path) -> None:
    """From the JSON of a `prove` run. A case that it has no other for is kept, as a search may miss one."""
    found = [each for each in json.loads(report.read_bytes())["results"] if each.get("known")]
    for each in found:
        each["counterexample"].pop("expect", None)  # a replay works that out
    stored = map(json.loads, FILE.read_text("utf-8").splitlines())
    latest = {tuple(each[key] for key in _KEPT[:-1]): each for each in [*stored, *found]}
    lines = (json.dumps({key: each[key] for key in _KEPT}) for each in latest.values())
    write(FILE, "".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    rewrite(Path(sys.argv[1]))
