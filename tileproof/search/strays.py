"""Cases on tiles that no known allocator builds, and that some function of the spec leaves all the same."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from symbolic.asl import types
from symbolic.asl.effects import assigned
from symbolic.asl.routines import Signature
from symbolic.asl.typed_values import random_value
from symbolic.effort import A_CASE
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.records import Area
from symbolic.running.run import SpecError
from symbolic.terms.dag import Unsupported, Value
from tileproof.search.tracing import Meter, TooLong, Trace, TracedRunner


class Strays:
    def __init__(self, side: TracedRunner) -> None:
        self._side, self._binding = side, OperationBinding(side.operations, side.executor)
        kept, spec = self._binding.kept, side.operations.spec
        names = {*kept.doubted, *kept.careless} & spec.declarations.keys()
        for field in self._binding.always_given:  # a proof leaves it free, but a case has to set it
            users = (name for name in spec.mentioning(field) if name not in profile.SETUP)
            names |= {name for name in users for each in spec.declarations[name] if field in assigned(each)}
        ops = (each for [each, *_] in side.operations.callable.values() if names and each.area is Area.TILE)
        entries = [each.entry for each in ops if not names.isdisjoint(spec.reachable([each.entry]))]
        # An op is run as a whole, so that its guard has its say.
        functions = [*entries, *sorted(names - spec.reachable(entries))]
        self.writers = [each for name in functions for each in side.executor.signatures(name)]

    def of(self, case: Case, rng: Random, meter: Meter) -> Iterator[Case]:
        """The case after one of the writers has run on one of its tiles, or on each."""
        side, writer = self._side, rng.choice(self.writers)
        with suppress(InputError, Unsupported, SpecError, TooLong):
            state = before = side.load(case)
            numbers = rng.choice([list(case.tiles), *([each] for each in case.tiles)])
            for number in numbers:
                meter.spent += A_CASE
                args = self._arguments(writer, state[profile.TILES].get(number), [number, *case.tiles], rng)
                state = side.executor.call(Trace(meter.most_for_a_run), state, writer.name, args)[1]
            for _ in range(2):
                if changes := side.globals.changes(before, state):
                    yield replace(case, globals=case.globals | changes)
                # An allocator leaves the elements undefined.
                state = side.after(state, (s for n in numbers for s in side.write_steps(n, case.tiles[n])))

    def _arguments(self, writer: Signature, tile: Value, numbers: list[int], rng: Random) -> list[Value]:
        """One tile number is the first of `numbers`. A parameter that is named like a field has its value."""
        of_a_number = self._binding.names.parameters(profile.ALLOCATOR)["index"]
        typed = dict(zip(writer.parameter_names, writer.parameter_types, strict=True))
        tiles = [name for name, of in typed.items() if of == of_a_number]
        fields = self._binding.tile_type.fields
        given = {n: tile[n] for n, of in typed.items() if n in fields and types.alike(of, fields[n])}
        given |= {name: rng.choice(numbers) for name in tiles}
        given |= {rng.choice(tiles): numbers[0]} if tiles else {}
        return [
            given[n] if n in given and rng.random() < 0.9 else random_value(rng, of)
            for n, of in typed.items()
        ]
