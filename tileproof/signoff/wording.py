"""What every report of a sign-off says, whatever its markup."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from concrete.errors import InputError
from concrete.pto.casefile import parse_case
from concrete.pto.results import expand
from tileproof.grids import Position
from tileproof.reports import exhibits, wording
from tileproof.reports.exhibits import Exhibit
from tileproof.reports.text import count
from tileproof.results import FAILS, HOLDS, UNDECIDED
from tileproof.signoff.record import (
    EQUIVALENT,
    HELD,
    REFINES,
    Definition,
    Finding,
    Json,
    OpVerdict,
    Regression,
    Signoff,
)

_MOST_NAMED = 12  # definitions in one line; the JSON record has them all


def tone(found: OpVerdict | Regression) -> str:
    accepted = found.waiver or (isinstance(found, Regression) and found.result.counterexample)
    return "known" if found.status() == HOLDS and accepted else wording.TONES[found.status()]


def label(found: OpVerdict | Regression) -> str:
    if isinstance(found, Regression):
        return found.state + (", waived" if found.waiver else "")
    bounded = found.scope == "bounded" and found.verdict in (EQUIVALENT, REFINES)
    return found.verdict + (" within bounds" if bounded else "") + (", waived" if found.waiver else "")


def about(op: OpVerdict) -> str:
    if op.verdict == EQUIVALENT:
        proved = "proved for all shapes" if op.scope == "all-shapes" else "proved within bounds"
        return proved if op.by == "solver" else "no definition that it reaches has changed"
    undecided = f"undecided: {', '.join(op.undecided)}" if op.findings and op.undecided else ""
    return "; ".join(filter(None, [", ".join(op.changes), undecided, op.reason]))


def named(definitions: list[Definition]) -> str:
    shown = [
        f"{each.name} ({'' if each.change == 'changed' else each.change + ', '}{each.file}:{each.line})"
        for each in definitions[:_MOST_NAMED]
    ]
    rest = len(definitions) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")


def headline(signoff: Signoff) -> str:
    if not signoff.ops:
        return "Nothing ran"
    parts = [f"{n} {name}" for name, n in Counter(map(label, signoff.ops)).most_common()]
    states = Counter(
        label(each) for each in signoff.properties if each.state != HELD and tone(each) != "known"
    )
    parts += [f"{n} {'property' if n == 1 else 'properties'} {state}" for state, n in states.items()]
    parts += [count(len(signoff.stale_waivers), "stale waiver")] if signoff.stale_waivers else []
    verdict = {HOLDS: "Signed off", FAILS: "Not signed off", UNDECIDED: "Undecided"}[signoff.status()]
    return f"{verdict}: {', '.join(parts)}"


def provenance(signoff: Signoff) -> str:
    old, new = (
        each["name"] + (f" ({each['commit'][:8]})" if each["commit"] else "")
        for each in (signoff.old, signoff.new)
    )
    solvers = ", ".join(f"{name} {version}" for name, version in signoff.solvers.items())
    return f"From {old} to {new}, with tileproof {signoff.tool['version']}, {solvers}"


def op_exhibits(op: OpVerdict) -> list[Exhibit]:
    return [_exhibit(op, finding) for finding in op.findings]


def _exhibit(op: OpVerdict, finding: Finding) -> Exhibit:
    shown = Exhibit(f"{op.op} {label(op)}: {finding.change}")
    shown.facts = [("not so", finding.claim), ("changed", named(op.definitions))]
    if finding.only_in:
        shown.facts.append(("permitted", f"only the {finding.only_in} revision can give its result below"))
    case, results = {k: v for k, v in finding.witness.items() if k != "expect"}, (finding.old, finding.new)
    exhibits.add_case(shown, case, {})
    shown.facts += [(place, f"old {old}, new {new}") for place, (old, new) in finding.state.items()]
    try:
        parsed, mark = parse_case(case, "the case"), _first_difference(*results)
        for name, result in zip(("old", "new"), results, strict=True):
            shown.grids += exhibits.result_grids(f"{name} result", parsed, result, mark)
    except InputError as error:
        shown.facts.append(("results", f"not drawn: {error}"))
    shown.sides = {"old": _brief(finding.old), "new": _brief(finding.new)}
    return shown


def _first_difference(old: Json, new: Json) -> Position | None:
    rows = enumerate(zip(expand(old.get("values", [])), expand(new.get("values", [])), strict=False))
    return next(
        ((r, c) for r, pair in rows for c, (a, b) in enumerate(zip(*pair, strict=False)) if a != b), None
    )


def _brief(result: Json) -> str:
    rest = {key: value for key, value in result.items() if value and key not in ("outcome", "values")}
    details = (f"{key} {json.dumps(value)[:120]}".replace('"', "") for key, value in rest.items())
    return ", ".join([result["outcome"], *details])


def property_exhibit(regression: Regression) -> Exhibit:
    shown = exhibits.of_result(regression.result)
    shown.title = f"{wording.title(regression.result)}: {label(regression)}"
    return shown


def property_rows(signoff: Signoff) -> Iterator[tuple[str, str, str, str]]:
    """An op, a state, its tone, and the properties that are in it."""
    grouped: dict[tuple[str, str, str], list[str]] = {}
    for each in sorted(signoff.properties, key=lambda each: each.result.op):
        name = wording.title(each.result).removeprefix(f"{each.result.op} ")
        bounded = each.state == HELD and each.result.scope == "bounded"
        state = label(each) + (" within bounds" if bounded else "")
        grouped.setdefault((each.result.op, state, tone(each)), []).append(name)
    return ((*key, ", ".join(names)) for key, names in grouped.items())


def waiver_line(waiver: Json) -> str:
    subject = waiver.get("property") or waiver["verdict"]
    return f"{waiver['op']} {subject}: {waiver['reason']} ({waiver['reference']})"


def notes(signoff: Signoff) -> dict[str, list[str]]:
    """What limits the verdicts, under headings."""
    accepted = [*(op.waiver for op in signoff.ops), *(each.waiver for each in signoff.properties)]
    bounds = [
        *((op.op, op.bounds) for op in signoff.ops),
        *((p.result.op, p.result.bounds) for p in signoff.properties),
    ]
    sections = {
        "Stale waivers, which accept nothing here": list(map(waiver_line, signoff.stale_waivers)),
        "Waived": [waiver_line(waiver) for waiver in accepted if waiver],
        "Changed, but reached by no checked op": [named(signoff.unreached)] if signoff.unreached else [],
        "Not checked": signoff.not_checked,
        "Set-up": signoff.setup,
        "In neither revision": [", ".join(signoff.absent)] if signoff.absent else [],
        "Bounds": _shared(bounds),
        "Assumptions": _shared((op.op, op.assumptions) for op in signoff.ops),
        "Scope": [
            wording.OUTSIDE_AN_OP,
            *([] if signoff.properties_checked else ["No property was checked."]),
        ],
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def _shared(entries: Iterable[tuple[str, list[str]]]) -> list[str]:
    owners: dict[str, dict[str, None]] = {}
    for op, lines in entries:
        for line in lines:
            owners.setdefault(line, {})[op] = None
    return [f"{line} ({', '.join(ops)})" for line, ops in owners.items()]
