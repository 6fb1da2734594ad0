"""Why status 0 covers the whole spec: every changed definition must be accounted for.

One is accounted for if it has a verdict of its own, or if it can be run only through ops that are compared.
Any other is `unchecked`, and so is each instruction that may reach it.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import code_only
from symbolic.pto.spec.binding import entry_points
from symbolic.pto.spec.revisions import without
from tileproof.signoff.definitions import Changes
from tileproof.signoff.reach import Reach, tile_dispatch, uncalled_overloads
from tileproof.signoff.record import Edit, Kind, OpVerdict, Signoff, Verdict

_CALLED = re.compile(r"\b([A-Za-z_]\w*)\s*[({]", re.ASCII)
_GLOBALS = ("var", "let", "config")  # their initial values are worked out at run time
_BUILD = "--build generates them"


def unaccounted(
    spec: Spec, entries: Collection[str], others: Collection[str], new: Collection[str]
) -> set[str]:
    """The definitions that can run other than through `entries`, the functions of the ops that are compared.

    Behaviour can also start at `others`; at every definition that the entries do not call, unless it is
    `new`, since the reset, the dispatchers and the memory model have no callers; and at the initial value of
    a global, since ops are compared from any state.
    """
    starts = (spec.declarations.keys() - _called_from(spec, entries) - set(new)) | set(others)
    starts |= {
        name for name, found in spec.declarations.items() if found[0].kind in _GLOBALS and name not in new
    }
    for name in entries:
        starts.update(word for each in uncalled_overloads(spec, name) for word in each.words - {name})
    # A dispatcher calls an op's handler only where its predicate holds, as a comparison does.
    dispatchers = {
        name for name in tile_dispatch(spec) if any(d.words & {*entries} for d in spec.declarations[name])
    }
    starts.update(
        word for name in dispatchers for d in spec.declarations[name] for word in d.words - {*entries}
    )
    return without(spec, dispatchers).reachable(starts) | dispatchers


def _called_from(spec: Spec, entries: Collection[str]) -> set[str]:
    """Unlike `reachable`, this errs on the small side: a field spelt like a function is no call of it, and
    the text does not say which of several overloads is called."""
    reached = spec.reachable(entries)
    texts = (
        code_only(each.text).replace(name, "", 1) for name in reached for each in spec.declarations[name]
    )
    called = {name for text in texts for name in _CALLED.findall(text)}

    def certain(name: str) -> bool:
        found = [each for each in spec.declarations[name] if "impdef" not in each.qualifiers]
        return len(found) < 2 and (name in called or spec.declarations[name][0].kind != "func")

    return {name for name in reached if name in entries or certain(name)}


def assign(changes: Changes, reach: Reach, rows: Sequence[OpVerdict]) -> None:
    """Gives each changed definition the ops that will speak for it, or a verdict of its own."""
    # If a change gets at an op past its comparison, the op speaks for nothing.
    speakers = {row.op: entry_points(row.op) for row in rows if row.op in OPS and not row.not_compared}
    entries = {name for own in speakers.values() for name in own}
    names = {*reach.instructions, *(row.op for row in rows)} - speakers.keys()
    others = {function for name in names for function in reach.own_functions(name)}
    new = set(_inert(changes))
    exposed = set().union(*(unaccounted(spec, entries, others, new) for spec in reach.specs))
    under = {op: changes.text.changed_under(own) for op, own in speakers.items()}
    for name, definition in changes.definitions.items():
        if definition.kind != Kind.ASL:
            definition.reason = f"the decoders are generated from it, and were not compared; {_BUILD}"
        elif name in new:
            definition.verdict = Verdict.ADDED
        elif name in exposed:
            definition.reason = _why(reach, name, entries)
        elif reach.decoders_missing and name not in entries:  # a record says how those are called
            definition.reason = f"the generated decoders may use it; {_BUILD}"
        else:
            definition.checked_through = [op for op in speakers if name in under[op]]


def _inert(changes: Changes) -> Iterator[str]:
    """The added definitions that can do nothing unless a changed one uses them."""
    spec, changed = changes.text.new, changes.text.changed
    added = [name for name in changed if changes.definitions[name].change == Edit.ADDED]
    # Unchanged text can mention one only if it used to mean something else, such as a library function.
    kept = (each for name, found in spec.declarations.items() if name not in changed for each in found)
    mentioned = set().union(*(each.words for each in kept)) if added else set()
    for name in added:
        found = spec.declarations[name]
        kinds = {each.kind for other in spec.reachable([name]) - {name} for each in spec.declarations[other]}
        runs_at_start = "var" in kinds and any(each.kind in _GLOBALS for each in found)
        overrides = any("implementation" in each.qualifiers for each in found)
        own = {name, *(label for each in found for label in each.labels)}
        if mentioned.isdisjoint(own) and not runs_at_start and not overrides:
            yield name


def _why(reach: Reach, name: str, entries: Collection[str]) -> str:
    spec = next(spec for spec in reversed(reach.specs) if name in spec.declarations)
    if spec.declarations[name][0].kind in _GLOBALS:
        return "ops are compared from any state, so a global's type and initial value are not"
    users = [
        other
        for other, found in spec.declarations.items()
        if other != name and any(name in d.words for d in found)
    ]
    if not (users := [user for user in users if user not in entries] or users):
        return "nothing in the ASL uses it, so it may be used from outside, and it was not compared"
    more = f" and {len(users) - 3} more" if users[3:] else ""
    return f"it can be reached outside the ops that were compared; it is used by {', '.join(users[:3])}{more}"


def conclude(signoff: Signoff) -> None:
    """Carries verdicts from compared ops to their definitions, and from definitions to the other ops."""
    rows = {row.op: row for row in signoff.ops}

    def through(op: str) -> Verdict:
        row = rows.get(op)  # it may be another shard's
        return row.verdict if row and (row.is_same or row.verdict != Verdict.EQUIVALENT) else Verdict.UNKNOWN

    for definition in signoff.definitions:
        if definition.checked_through:
            definition.verdict = min(map(through, definition.checked_through), key=lambda each: each.rank)
    for row in signoff.ops:
        if row.verdict in (Verdict.EQUIVALENT, Verdict.UNCHECKED) and (
            row.not_compared or row.needs_decoders
        ):
            found = signoff.open_for(row)
            known = [each.name for each in found if each.name in row.not_compared]
            row.verdict = Verdict.UNCHECKED if found else Verdict.EQUIVALENT
            row.reason = None
            if known:
                row.reason = (
                    f"it reaches {known[0]}{' and more' if known[1:] else ''}, and was not compared there"
                )
            elif found:
                row.reason = f"it runs through the generated decoders, which may use what changed; {_BUILD}"
