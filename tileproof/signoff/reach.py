"""Which instructions two revisions have, and which changes each of them can reach.

Every set here may be too large and is never too small.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

from concrete.pto.vocabulary import OPS
from symbolic.asl import stdlib
from symbolic.asl.index import Declaration
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import KEYWORDS, code_only, significant
from symbolic.pto.spec.binding import entry_points
from symbolic.pto.spec.records import Area, TileRecord, instructions
from symbolic.pto.spec.revisions import without
from tileproof import systems
from tileproof.pto.generator_inputs import SCRIPTS
from tileproof.signoff.definitions import Changes, edit, first_change, record_name
from tileproof.signoff.record import Kind, OpVerdict, Place, Verdict
from tileproof.signoff.sources import Revision

_GUARD = "TileOperandsLegal_"
_DISPATCH = {
    Area.TILE: "ExecuteTileInstruction",  # generated, so it also tells whether the decoders are there
    Area.SCALAR: "ExecuteScalarInstruction",
    Area.BLOCK: "ExecuteCommandInstruction",
}
# A call, or a name spelt as the spec spells its types, constants and labels.
_GLOBAL_NAME = re.compile(r"(?<![\w.'])(?:[A-Z]\w*|[a-z_]\w*(?=\s*\())", re.ASCII)


class Reach:
    def __init__(self, old: Revision, new: Revision, changes: Changes) -> None:
        self._revisions, self.specs = (old, new), (old.spec, new.spec)
        self._changes, self._text = changes, changes.text
        self._under = cache(self._text.changed_under)  # hundreds of instructions share a few handlers
        self._tile_functions = [dict(_tile_functions(spec)) for spec in self.specs]
        self._handlers = {name for ops in self._tile_functions for own in ops.values() for name in own[:2]}
        self._areas = [
            dict.fromkeys(tile_ops, Area.TILE)
            | {name: each.area for name, each in instructions(spec).items()}
            for spec, tile_ops in zip(self.specs, self._tile_functions, strict=True)
        ]

    @cached_property
    def instructions(self) -> list[str]:
        """Those of either revision, the ones that can be compared first."""
        found = self._areas[0] | self._areas[1]
        return [*(op for op in OPS if op in found), *sorted(found.keys() - OPS.keys())]

    def resolve(self, name: str) -> str:
        """The instruction or the definition that a user means."""
        known = [*OPS, *self.instructions, *(name for spec in self.specs for name in spec.declarations)]
        return name if name in known else systems.resolve(name, dict.fromkeys(known), "op")

    def has(self, name: str) -> list[bool]:
        """In the old and in the new revision."""
        if name in OPS:
            return [entry_points(name)[0] in spec.declarations for spec in self.specs]
        if any(name in areas for areas in self._areas):
            return [name in areas for areas in self._areas]
        return [name in spec.declarations for spec in self.specs]

    @cached_property
    def decoders_missing(self) -> bool:
        """Whether a revision has generated code that was not read."""
        return any(
            not each.built
            and _DISPATCH[Area.TILE] not in each.spec.declarations
            and (any(path.startswith(SCRIPTS) for path in each.generator) or _uses_undeclared(each.spec))
            for each in self._revisions
        )

    def own_functions(self, name: str) -> tuple[str, ...]:
        """Where running an instruction, or a definition, starts."""
        area = self._area(name)
        if area == Area.TILE:
            return tuple(dict.fromkeys(f for ops in self._tile_functions for f in ops.get(name, ())))
        return (_DISPATCH[area] if area else name,)

    def row(self, name: str) -> OpVerdict:
        """What the text alone says. An op that can be compared is `unknown` until it has been."""
        was, stays = self.has(name)
        compared = self._text.changed_for(name) if name in OPS else set()
        beyond = self._beyond_comparison(name) if name in OPS else self._reached(name)
        verdict = Verdict.UNKNOWN if compared else Verdict.UNCHECKED if beyond else Verdict.EQUIVALENT
        row = OpVerdict(name, verdict if was and stays else Verdict.RETIRED if was else Verdict.ADDED)
        row.area, row.not_compared = self._area(name), sorted(beyond)
        row.definitions = [self._changes.definitions[each].place for each in sorted(compared | beyond)]
        row.needs_decoders = name not in OPS and self._needs_decoders(name)
        if row.needs_decoders:
            row.fingerprint = self._whole_change
        elif compared | beyond:
            row.fingerprint = self._changes.fingerprint(compared | beyond)
        return row

    def changed_overloads(self, ops: Iterable[str]) -> list[Place]:
        """Of these ops' own functions, the changed overloads that a comparison does not call."""
        found = []
        for name in sorted(self._text.changed.intersection(f for op in ops for f in entry_points(op))):
            old, new = (uncalled_overloads(spec, name) for spec in self.specs)
            if sorted(significant(each.text) for each in old) != sorted(
                significant(each.text) for each in new
            ):
                found.append(Place(name, edit(old, new), *first_change(old, new)))
        return found

    @cached_property
    def _whole_change(self) -> str:
        return self._changes.fingerprint(self._changes.definitions)

    def _area(self, name: str) -> Area | None:
        return self._areas[1].get(name) or self._areas[0].get(name)

    def _reached(self, name: str) -> set[str]:
        own = self._under(self.own_functions(name))
        return own | self._decoding(name) if self._area(name) else own

    def _beyond_comparison(self, op: str) -> set[str]:
        """A comparison runs the predicate and the handler, but not what leads to them or wraps them."""
        wrappers = set(self.own_functions(op)) - set(entry_points(op))
        found = {each.name for each in self.changed_overloads([op])} | self._decoding(op)
        for spec in self.specs:
            others = [each.words for name in entry_points(op) for each in uncalled_overloads(spec, name)]
            around = without(spec, entry_points(op)).reachable(wrappers.union(*others))
            # What they share with the op itself is, for the most part, the types of its parameters.
            found |= self._text.changed & (wrappers | (around - spec.reachable(entry_points(op))))
        return found

    def _decoding(self, name: str) -> set[str]:
        """The changes to how an instruction is told from others and dispatched."""
        dispatched = self._area(name) == Area.TILE and any(name in instructions(spec) for spec in self.specs)
        own = {record_name(name)} & self._changes.definitions.keys()
        return own | self._shared_inputs | (self._tile_dispatch if dispatched else set())

    @cached_property
    def _shared_inputs(self) -> set[str]:
        owned = set(map(record_name, self.instructions))
        return {name for name, each in self._changes.definitions.items() if each.kind != Kind.ASL} - owned

    @cached_property
    def _tile_dispatch(self) -> set[str]:
        return self._text.changed & set().union(*map(tile_dispatch, self.specs))

    def _needs_decoders(self, name: str) -> bool:
        area, changed = self._area(name), self._changes.definitions.keys()
        if area is None:
            return bool(changed) and any(_uses_undeclared(s, s.reachable([name])) for s in self.specs)
        if area == Area.TILE:
            return self.decoders_missing and bool(self._text.changed - self._handlers)
        undispatched = any(_DISPATCH[area] not in spec.declarations for spec in self.specs)
        # Another form's record may take encodings from this one.
        records = len(changed) > len(self._text.changed)
        return bool(changed) and (self.decoders_missing or undispatched or records)


def _tile_functions(spec: Spec) -> Iterator[tuple[str, Sequence[str]]]:
    """Each tile op's handler and predicate, and then the other names that its record gives."""
    recorded = set()
    for name, instruction in instructions(spec).items():
        if isinstance(record := instruction.records[0], TileRecord):
            handler = record.semantic_handler
            stated = [
                each.get("legality_handler") for each in instruction.behaviour.get("catalog_records", ())
            ]
            given = [*stated, *(each.constant or each.runtime for each in record.arguments)]
            recorded.add(handler)
            yield name, [handler, _GUARD + handler, *(each for each in given if isinstance(each, str))]
    paired = (name.removeprefix(_GUARD) for name in spec.declarations if name.startswith(_GUARD))
    for name in dict.fromkeys([*OPS, *paired]):
        own = entry_points(name) if name in OPS else (name, _GUARD + name)
        if own[0] in spec.declarations and name not in recorded and name not in instructions(spec):
            yield name, own


def tile_dispatch(spec: Spec) -> set[str]:
    """What the generated dispatcher runs for any tile op, besides that op's own predicate and handler."""
    own = {name for _, functions in _tile_functions(spec) for name in functions[:2]}
    return without(spec, own).reachable([_DISPATCH[Area.TILE]])


def uncalled_overloads(spec: Spec, name: str) -> list[Declaration]:
    """A comparison calls the overload with the most arguments. If there is a tie, it may be any."""
    declarations = spec.declarations.get(name, [])
    counts = [each.argument_types().count(":") if each.kind == "func" else 0 for each in declarations]
    if counts.count(max(counts, default=0)) > 1:
        return declarations
    return [each for each, count in zip(declarations, counts, strict=True) if count < max(counts)]


def _uses_undeclared(spec: Spec, names: Collection[str] | None = None) -> bool:
    return any(
        not (word in spec.declarations or word in spec.labels or word in KEYWORDS or stdlib.defines(word))
        for name in (spec.declarations if names is None else names)
        for each in spec.declarations[name]
        for word in _GLOBAL_NAME.findall(code_only(each.text))
    )
