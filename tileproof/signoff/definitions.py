"""Changed definitions, as a report names them."""

from collections.abc import Collection, Iterable

from symbolic.asl.index import Declaration
from symbolic.asl.tokens import code_only, significant
from symbolic.pto.spec.revisions import ALLOCATORS, READERS, RESET, WRITERS, Revisions
from tileproof.cache import digest
from tileproof.signoff.record import Definition

_SETUP = {
    ALLOCATORS: "Allocation changed ({}). Ops are compared on the tiles that both revisions allocate alike.",
    READERS: "How tiles are read changed ({}). Ops are compared by what each revision's own readers return.",
    WRITERS: "How tiles are written changed ({}). Ops are compared on any contents.",
    (RESET,): "The reset changed ({}). Ops are compared from any state, not only from the reset one.",
}


def located(revisions: Revisions, names: Iterable[str]) -> list[Definition]:
    found = []
    for name in sorted(names):
        old, new = (spec.declarations.get(name, []) for spec in (revisions.old, revisions.new))
        change = "changed" if old and new else "added" if new else "removed"
        found.append(Definition(name, change, *_first_change(old, new)))
    return found


def _first_change(old: list[Declaration], new: list[Declaration]) -> tuple[str, int]:
    def lines(declaration: Declaration) -> list[str]:
        return ["".join(line.split()) for line in code_only(declaration.text).split("\n")]

    before = [list(filter(None, lines(each))) for each in old]
    for declaration in new:
        numbered = [(n, line) for n, line in enumerate(lines(declaration)) if line]
        if [line for _, line in numbered] not in before:
            # Of several overloads, the one that it agrees with for longest is the one that it was.
            offsets = (
                next((n for (n, a), b in zip(numbered, was, strict=False) if a != b), 0) for was in before
            )
            return declaration.file, declaration.line + max(offsets, default=0)
    return (new or old)[0].file, (new or old)[0].line


def lesser_overloads(revisions: Revisions, names: Iterable[str]) -> list[Definition]:
    """Changed overloads of an op's own functions that take fewer arguments than the one that is checked."""

    def lesser(declarations: list[Declaration]) -> list[Declaration]:
        most = max((each.argument_types().count(":") for each in declarations), default=0)
        return [each for each in declarations if each.argument_types().count(":") < most]

    found = []
    for name in sorted(revisions.changed.intersection(names)):
        old, new = (lesser(spec.declarations.get(name, [])) for spec in (revisions.old, revisions.new))
        if sorted(significant(each.text) for each in old) != sorted(significant(each.text) for each in new):
            change = "changed" if old and new else "added" if new else "removed"
            found.append(Definition(f"an overload of {name}", change, *_first_change(old, new)))
    return found


def fingerprint(revisions: Revisions, names: Collection[str]) -> str:
    """Identifies an edit: the tokens of these definitions before and after it."""
    return digest(
        {name: [revisions.old.fingerprint(name), revisions.new.fingerprint(name)] for name in names}
    )[:16]


def setup_notes(revisions: Revisions) -> list[str]:
    changed = {note: sorted(revisions.changed_under(functions)) for functions, note in _SETUP.items()}
    return [note.format(", ".join(names)) for note, names in changed.items() if names]
