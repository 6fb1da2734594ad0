"""What the text of two revisions of a spec says of their differences. Nothing here parses or solves."""

from collections.abc import Collection, Iterable
from functools import cached_property

from concrete.pto.profile import READERS, RECORDERS, RESET, SETUP
from concrete.pto.vocabulary import OPS, Operand
from symbolic.asl.index import ROUTINES
from symbolic.asl.spec import Spec
from symbolic.pto.spec.functions import entry_points


class TextChanges:
    def __init__(self, old: Spec, new: Spec) -> None:
        self.old, self.new = old, new

    @cached_property
    def changed(self) -> set[str]:
        """The names whose tokens differ, or that only one revision declares."""

        def texts(spec: Spec, name: str) -> list[str]:
            return [declaration.text for declaration in spec.declarations.get(name, ())]

        old, new = self.old, self.new
        edited = (
            name for name in {*old.declarations, *new.declarations} if texts(old, name) != texts(new, name)
        )
        return {name for name in edited if old.fingerprint(name) != new.fingerprint(name)}

    def changed_under(self, names: Collection[str]) -> set[str]:
        return self.changed & (self.old.reachable(names) | self.new.reachable(names))

    def entry_points(self, op: str) -> tuple[str, ...]:
        return entry_points(op)

    def changed_for(self, op: str, legality_only: bool = False, setup: Iterable[str] = SETUP) -> set[str]:
        """An op also depends on what gives its tiles their meaning.

        It does not depend on the reset, which only picks one of the states that the op may start from.
        """
        has_tiles = op not in OPS or Operand.TILE in OPS[op].values()
        setup = [name for name in setup if has_tiles and name != RESET]
        own = self.entry_points(op)[legality_only:]
        return self.changed_under([*own, *setup, *self._active_initialisers])

    @cached_property
    def _active_initialisers(self) -> list[str]:
        """The globals whose initial value comes from code that may write another global."""

        def active(spec: Spec, name: str) -> bool:
            kinds = {
                each.kind for other in spec.reachable([name]) - {name} for each in spec.declarations[other]
            }
            return "var" in kinds and not kinds.isdisjoint(ROUTINES)

        return [
            name
            for spec in (self.old, self.new)
            for name, declarations in spec.declarations.items()
            if any(each.kind in ("var", "let") and "=" in each.text for each in declarations)
            and active(spec, name)
        ]

    @cached_property
    def readers_changed(self) -> bool:
        return bool(self.changed_under(READERS))

    @cached_property
    def recorders_changed(self) -> bool:
        return bool(self.changed_under(RECORDERS.values()))


def without(spec: Spec, functions: Iterable[str]) -> Spec:
    """The spec as an index for `reachable`, which then does not look into these functions."""
    cut, left_out = Spec(), set(functions)
    cut.labels = spec.labels
    cut.declarations = {name: found for name, found in spec.declarations.items() if name not in left_out}
    return cut
