"""What must be the same in two revisions for an instruction to be: some calls of its area's dispatcher.

The spec's own decoder splits all calls of a dispatcher into cases, so no encoding is left out. The records
only say which instruction a case belongs to.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from random import Random

from concrete.pto import profile
from symbolic.asl import types
from symbolic.asl.routines import Routine
from symbolic.asl.tokens import significant
from symbolic.equivalence.comparison import Comparison
from symbolic.kernel.runs.alignment import FunctionPair, Side
from symbolic.kernel.runs.cases import NO_INSTRUCTION, CaseSplit, results_of
from symbolic.pto.spec.operations import DISPATCHERS, Operations, PtoOperation
from symbolic.pto.spec.records import Area, Form, TileRecord
from symbolic.running.run import SpecError
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Bits, Unsupported, Value

_MOST_SAMPLES = 64


class Dispatcher:
    """That of one area. It needs the generated decoders in both revisions."""

    def __init__(
        self, area: Area, operations: Sequence[Operations], comparison: Comparison, solver: Solver
    ) -> None:
        self.name, self._comparison, self._solver = DISPATCHERS[area], comparison, solver
        self._revisions = comparison.revisions
        self._operations = [
            [each for each in side if each.area is area and each.record] for side in operations
        ]
        self._owners = cache(self._owners_of_results)

    def renumbered(self) -> set[str]:
        """The functions that take the decoder's result, if some instruction has got another one.

        They are told by its type, or a constant in that. A wrong guess can only cost time or a proof.
        """
        revisions, selector = self._revisions, self.selector.old
        if selector.name not in revisions.changed:
            return set()
        old, new = (_by_owner(self._owners(side)) for side in Side)
        if all(old[name] == new[name] for name in old.keys() & new.keys() - {NO_INSTRUCTION}):
            return set()
        graph = revisions.graph
        named = graph.mentions[selector.name].intersection(significant(selector.declaration.header_text))
        return {
            name
            for bound in graph.below(named - {selector.name})
            for name in graph.mentioned_by[bound] & revisions.affected - {selector.name}
            if revisions.is_routine(name)
            for each in revisions.specs[Side.OLD].declarations.get(name, ())
            if bound in each.argument_types()
        }

    @cached_property
    def split(self) -> CaseSplit:
        """Raises Unsupported if the dispatcher cannot be split."""
        old, same = self._owners(Side.OLD), self._comparison.of_name(self.selector.old.name).same
        records = [[(each.name, each.record) for each in side] for side in self._operations]
        new = old if same and records[0] == records[1] else self._owners(Side.NEW)
        before, after = _by_owner(old), _by_owner(new)
        pairs = {pair for name in before for pair in zip(before[name], after.get(name, ()), strict=False)}
        return CaseSplit(
            self._comparison.state,
            self.name,
            self.selector,
            lambda pair: old.get(pair[0], set()) | new.get(pair[1], set()),
            self._solver,
            None if same else sorted(pairs),
        )

    @cached_property
    def selector(self) -> FunctionPair:
        """The decoder that the dispatcher calls first, perhaps through wrappers of its own."""
        graph = self._revisions.graph
        wrappers = [name for name in graph.below([self.name]) if name.startswith(self.name)]
        found = {
            name for each in wrappers for name in graph.mentions[each] if re.fullmatch(profile.DECODER, name)
        }
        if len(found) != 1:
            raise Unsupported(f"{self.name} does not have exactly one decoder")
        return self._revisions.only_function(found.pop())

    def _owners_of_results(self, side: Side) -> dict[int, set[str]]:
        """Each result that the decoder's type allows, and the instructions whose records it stands for.

        One form may be carved out of another's encodings. The result then belongs to the narrower one.
        """
        selector = self.selector[side]
        owners: dict[int, set[str]] = {n: set() for n in results_of(selector)}
        fixed: dict[int, int] = {}
        undecoded = max(owners)
        for operation in sorted(self._operations[side], key=lambda each: -each.pattern[0].bit_count()):
            narrowness = operation.pattern[0].bit_count()
            for arguments in self._samples(operation, selector, side):
                call = partial(selector.enter, variables=selector.bind((), arguments), caller=selector.site)
                try:
                    found = self._revisions.programs[side].evaluate(call)
                except SpecError:  # the words on which it fails belong to every case
                    continue
                if found != undecoded and fixed.setdefault(found, narrowness) == narrowness:
                    owners[found].add(operation.name)
                    break
        return owners

    def samples_of(self, name: str) -> Iterator[list[Value]]:
        """Arguments that fit one of an instruction's records in the old revision."""
        for operation in (each for each in self._operations[Side.OLD] if each.name == name):
            yield from self._samples(operation, self.selector.old, Side.OLD)

    def _samples(self, operation: PtoOperation, selector: Routine, side: Side) -> Iterator[list[Value]]:
        record, formals = operation.record, selector.signature.parameter_types
        widths = [of.width or 0 for of in formals if isinstance(of, types.BitVector)]
        if isinstance(record, TileRecord):
            if (family := f"{profile.FAMILY_}{record.family}") in self._revisions.specs[side].labels:
                yield [self._revisions.programs[side].label(family)[0], Bits(widths[0], record.code)]
        elif isinstance(record, Form):
            rng, (mask, match) = Random(0), operation.pattern
            for _ in range(_MOST_SAMPLES):
                yield [
                    Bits(widths[0], rng.getrandbits(record.length_bits) & ~mask | match),
                    record.length_bits,
                ]


def _by_owner(owners: dict[int, set[str]]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for result, names in owners.items():
        for name in names or [NO_INSTRUCTION]:
            found[name].append(result)
    return found
