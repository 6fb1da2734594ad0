"""Two revisions to compare, and a guess at what has only been renamed. The kernel checks the guess."""

from collections.abc import Collection

from symbolic.asl.spec import Spec
from symbolic.asl.tokens import KEYWORDS, significant
from symbolic.kernel.runs.alignment import Alignment
from symbolic.kernel.runs.renames import is_built_in, words


class Revisions(Alignment):
    def __init__(self, old: Spec, new: Spec, at_rest: bool = False) -> None:
        super().__init__(old, new, _renames(old, new), at_rest)


def _renames(old: Spec, new: Spec) -> dict[str, str]:
    """Guesses renamings, from new names to old ones. A wrong guess only costs a proof.

    A definition that nothing mentions is part of the spec's interface, so renaming it is a change.
    """
    removed, added = _only_in(old, new), _only_in(new, old)
    blank = {*removed, *added}
    waiting: dict[tuple[str, ...], list[str]] = {}
    for name in removed:
        waiting.setdefault(_text(old, name, blank), []).append(name)
    found = {name: alike.pop(0) for name in added if (alike := waiting.get(_text(new, name, blank)))}
    return found | _fields(old, new, found)


def _fields(old: Spec, new: Spec, known: dict[str, str]) -> dict[str, str]:
    """Guesses renamed fields: those in the same place of a type that is otherwise unchanged."""
    pairs: list[tuple[str, str]] = []
    for name, (type_, *others) in new.declarations.items():
        earlier = old.declarations.get(name, [type_])[0]
        if type_.kind == "type" and not others and not type_.labels and type_.text != earlier.text:
            ours, theirs = ([known.get(t, t) for t in significant(each.text)] for each in (type_, earlier))
            if len(ours) == len(theirs):
                pairs += ((a, b) for a, b in zip(ours, theirs, strict=True) if a != b)
    if not pairs:
        return {}
    before, after = words(old), words(new)
    taken = {*old.declarations, *new.declarations, *old.labels, *new.labels, *KEYWORDS}
    fresh, gone = after - before - taken, before - after - taken
    one_each = {b: a for a, b in pairs if a in fresh and b in gone and not any(map(is_built_in, (a, b)))}
    return {a: b for b, a in one_each.items()}


def _only_in(spec: Spec, other: Spec) -> list[str]:
    """The names that only `spec` declares and uses, and that are no word of `other`."""
    names = [name for name in spec.declarations if name not in other.declarations and not is_built_in(name)]
    if not names:
        return []
    mentioned = {word for each in spec.all_declarations() for word in each.words - {each.name}}
    taken = words(other)
    return [name for name in names if name in mentioned and name not in taken]


def _text(spec: Spec, name: str, blank: Collection[str]) -> tuple[str, ...]:
    tokens = (token for each in spec.declarations[name] for token in significant(each.text))
    return tuple("" if token in blank else token for token in tokens)
