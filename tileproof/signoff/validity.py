"""The static check of a change: of what was edited, and of all whose validity an edit can affect."""

from collections.abc import Collection

from symbolic.asl.checking.checker import Checker
from symbolic.asl.errors import AslError
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import WORD, code_only, significant
from tileproof.signoff.reach import Reach
from tileproof.specs.building import DECODERS
from tileproof.specs.revisions import Revision, blaming


def check(old: Revision, new: Revision, changed: Collection[str], reach: Reach) -> set[str]:
    """Raises InputError if the change leaves invalid ASL. Gives the names that only a build can check.

    It may mend invalid ASL, so the old text need only parse. Nor is it blamed for an untouched definition
    that was invalid before.
    """
    sides = (side.spec.declarations.get(name, ()) for side in (old, new) for name in changed)
    written, unchecked = {each.name for side in sides for each in side if each.file != DECODERS}, set[str]()
    with blaming(old.name):
        old.spec.check_syntax(written)
    before, after = (Checker(side.spec, lenient=reach.decoders_missing) for side in (old, new))
    with blaming(new.name):
        for name in [*sorted(written), *sorted(_dependents(old.spec, new.spec, changed) - written)]:
            try:
                undeclared = after.undeclared([name])
            except AslError:
                if name in changed or _undeclared(before, name) is not None:
                    raise
                continue
            for word in sorted(undeclared):
                users = old.spec.mentioning(word)
                if any(word in (_undeclared(before, each) or ()) for each in users):
                    continue
                if word in old.spec.declarations or word in old.spec.labels or not reach.may_generate(word):
                    first = new.spec.declarations[name][0]
                    line = first.line + code_only(first.text).partition(word)[0].count("\n")
                    raise AslError(f"`{word}` is not defined", first.file, line)
                unchecked.add(name)
    return unchecked


def _undeclared(checker: Checker, name: str) -> set[str] | None:
    """None if it is invalid."""
    try:
        return checker.undeclared([name])
    except AslError:
        return None


def _dependents(old: Spec, new: Spec, changed: Collection[str]) -> set[str]:
    """Those that mention a name whose outline may have changed, directly or through other outlines."""

    def outlines(spec: Spec, name: str) -> list[list[str]]:
        return sorted(significant(_outline(each)) for each in spec.declarations.get(name, ()))

    found, seen = set[str](), set[str]()
    pending = {name for name in changed if outlines(old, name) != outlines(new, name)}
    # The value of a constant is part of its outline, and a function may compute it.
    constants = [name for name, each in new.declarations.items() if each[0].kind == "constant"]
    pending |= {
        name
        for name in constants
        if "(" in new.declarations[name][0].text and new.reachable([name]) & {*changed}
    }
    everything = [each for alike in new.declarations.values() for each in alike]
    while pending:
        seen |= pending
        sides = (each for spec in (old, new) for name in pending for each in spec.declarations.get(name, ()))
        words = pending.union(*(each.labels for each in sides))
        users = [each for each in everything if not words.isdisjoint(each.words)]
        found.update(each.name for each in users)
        pending = {e.name for e in users if not words.isdisjoint(WORD.findall(code_only(_outline(e))))} - seen
    return found


def _outline(declaration: Declaration) -> str:
    """All that its users' validity depends on."""
    return declaration.header_text if declaration.kind in ROUTINES else declaration.text
