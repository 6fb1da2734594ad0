"""Programs that complete an instruction, with data in memory and results where a test bench can see them."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, cycle, islice
from random import Random

from concrete.errors import InputError, resolve
from concrete.pto import profile
from symbolic import effort
from symbolic.asl.machine import Globals
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import number_of
from symbolic.pto.spec.records import Area
from tileproof.cases.runner import SpecRunner
from tileproof.generating.hardware import Wishes, noting_placeholders
from tileproof.programs import cases, state, words
from tileproof.programs.bundles import BundleSearch
from tileproof.programs.cases import Image, ProgramCase
from tileproof.programs.completion import completes, opened_by
from tileproof.programs.exploring import reads
from tileproof.programs.finding import ProgramSearch
from tileproof.programs.listing import form_of
from tileproof.programs.running import Program, Stepper
from tileproof.search.hints import Hints
from tileproof.search.tiles import TileMaker

_SHAPES = ((2, 2), (4, 2), (2, 1), (1, 1))
_BYTE = re.compile(rf"{profile.MEMORY}\[(\d+)\]")
_AREA, _STRIDE = 0x100, 0x40  # bytes: of memory for each tile, and between its rows


class ProgramGenerator:
    def __init__(self, spec: Spec | None, wishes: Wishes = Wishes()) -> None:  # noqa: B008
        if not spec:
            raise InputError("a program runs on a spec; give one")
        self.stepper, self._wishes = Stepper(SpecRunner(spec)), wishes
        self._search, self._operations = ProgramSearch(self.stepper), self.stepper.runner.operations
        self._bundles = BundleSearch(self.stepper)

    def generate(self, op: str, count: int, seed: int = 0) -> Iterator[ProgramCase]:
        """Up to `count` different cases. Those that lack a placeholder's result come last."""
        op, seen, lacking = resolve(op, self._operations.by_name, "op"), set[object](), list[ProgramCase]()

        def whole() -> Iterator[ProgramCase]:
            for case in self._cases(op, count, Random(f"{op} {seed}")):
                if (key := (case.program, *case.memory.items())) not in seen:
                    seen.add(key)
                    yield from [case] if case.is_whole else []
                    lacking.extend([] if case.is_whole else [case])
                if len(lacking) >= count + len(profile.TYPE_CODES):
                    return

        name = re.sub(r"[^a-z0-9_]+", "-", op.lower())
        for number, case in enumerate(islice(chain(whole(), lacking), count)):
            yield case._replace(id=f"{name}-program-{number:03}")

    @cached_property
    def _codes(self) -> dict[str, int]:
        """Of each data type, as a command takes it."""
        runner = self.stepper.runner
        tables = Hints(runner, TileMaker(runner)).type_codes
        return {label: number_of(code) for table in tables[:1] for label, code in table.items()}

    def _cases(self, op: str, count: int, rng: Random) -> Iterator[ProgramCase]:
        if self._operations.by_name[op][0].area is not Area.TILE:
            self._wishes.refuse_types(op)
        labels = [each for each in self._wishes.labels if each in self._codes]
        codes = [self._codes[each] for each in labels] if self._wishes.dtypes else profile.INTEGERS_FIRST
        shapes, shortest = chain(_SHAPES[:1], iter(lambda: rng.choice(_SHAPES), None)), None
        for code in islice(cycle(codes), count * effort.TRIES_FOR_A_CASE):
            found = self._search.unshrunk(op, code, next(shapes))
            if not (found or (shortest := shortest or self._search.completing(op))):
                return
            if case := self._dressed(op, self._redrawn(op, found or shortest or (), rng), rng):
                yield case
        # An instruction with no fields can differ only in what comes before it.
        for before, _ in self._search.reached() if not self._wishes.dtypes else ():
            program = before + (shortest := shortest or self._search.completing(op) or ())
            if completes(self.stepper, op, program) and (case := self._dressed(op, program, rng)):
                yield case

    def _serves(self, op: str, program: Program, other: Program, stepper: Stepper | None = None) -> bool:
        stepper = stepper or self.stepper
        return stepper.is_clean(other) >= self.stepper.is_clean(program) and completes(stepper, op, other)

    def _first(self, op: str, program: Program, candidates: Iterable[Program]) -> Program:
        """The first candidate that serves as well as the program, or else the program."""
        return next((each for each in candidates if self._serves(op, program, each)), program)

    def _redrawn(self, op: str, program: Program, rng: Random) -> Program:
        """With other fields in its last word, and values in the registers that they name."""
        if not (form := form_of(self._operations, program[-1])):
            return program
        drawn = islice(words.variants(form, rng), 2, effort.WORDS_OF_A_FORM)
        program = self._first(
            op, program, ((*program[:-1], words.with_registers(form, e, rng)) for e in drawn)
        )
        fields = form.decode(program[-1].word)
        sources = {n for name, n in fields.items() if re.fullmatch(profile.SOURCE_FIELD, name)}
        for register in sorted(sources - {0}):
            # Any value may do. If not, an aligned address may.
            values = rng.getrandbits(rng.choice([32, 64])), 8 * rng.getrandbits(5)
            program = self._first(
                op, program, (words.setting(self._operations, register, e) + program for e in values)
            )
        return program

    def _dressed(self, op: str, program: Program, rng: Random) -> ProgramCase | None:
        """With a place in memory for each tile that is loaded, data there, and a store of each result."""
        loads = [n for n, word in enumerate(program) if profile.LOADER in opened_by(self.stepper, word)]
        for number, at in reversed(list(enumerate(loads))):
            placed = self._addressed(program[at:], _AREA * (number + 1))
            program = self._first(op, program, [program[:at] + placed])
        case = ProgramCase(op, op, program, self._image(op, program, rng))
        stepper = self.stepper.starting(cases.start(self.stepper, case))
        before, after, found = stepper.run(program[:-1]), stepper.run(program), set[str]()
        assert before is not None and after is not None
        stepper.step(before, program[-1], noting_placeholders(found))
        is_whole, variables = not found or self._wishes.takes_placeholders, stepper.runner.globals
        tiles = (
            list(before[profile.TILES].differences(after[profile.TILES]))
            if variables.type_of(profile.TILES)
            else []
        )
        if self._wishes.dtypes and not self._has_the_types(after):
            return None
        for number, tile in enumerate(tiles if is_whole else ()):
            program += self._store(stepper, program, tile, _AREA * (len(loads) + 1 + number))
        ended = cases.recorded(
            stepper, case._replace(program=program, placeholder=sorted(found), is_whole=is_whole)
        )
        if ended and not is_whole:
            old, new = (state.registers(stepper, each) for each in (before, after))
            results = [name for name in new if name != "pc" and old[name] != new[name]]
            return ended._replace(registers_after=state.registers(stepper, after, results))
        return ended

    def _has_the_types(self, end: Globals) -> bool:
        changed = self.stepper.runner.reset[profile.TILES].differences(end[profile.TILES])
        paths = (f"{profile.TILES}[{number}].data_type" for number in changed)
        return any(self.stepper.runner.globals.read(end, path) in self._wishes.labels for path in paths)

    def _addressed(self, bundle: Program, address: int) -> Program:
        """A load's or a store's bundle, given a base address and a stride."""
        (mnemonic, *fields), registers = profile.BIND_REGISTERS, profile.SCRATCH_REGISTERS
        settings = (
            words.setting(self._operations, *each) for each in zip(registers, (address, _STRIDE), strict=True)
        )
        binding = words.assembled(self._operations, mnemonic, dict(zip(fields, registers, strict=True)))
        return (*chain(*settings), bundle[0], *binding, *bundle[1:]) if binding else bundle

    def _store(self, stepper: Stepper, program: Program, tile: int, address: int) -> Program:
        """Empty for a tile that no store takes, such as a predicate."""
        end, paths = stepper.run(program), [f"{profile.TILES}[{tile}].{name}" for name in profile.STORED]
        if end is None or not all(map(stepper.runner.globals.has, paths)):
            return ()
        label, *extents = (stepper.runner.globals.read(end, path) for path in paths)
        bundles = (
            self._bundles.stores(tile, self._codes[label], tuple(extents)) if label in self._codes else ()
        )
        for bundle in (self._addressed(each, address) for each in bundles):
            if stepper.is_clean(program + bundle) and completes(stepper, profile.STORER, program + bundle):
                return bundle
        return ()

    def _image(self, op: str, program: Program, rng: Random) -> Image:
        """Data wherever a word reads memory. An index or a divisor may not be just any bits."""
        image: dict[int, int] = {}

        def loaded(given: Image) -> Stepper:
            return self.stepper.starting(cases.start(self.stepper, ProgramCase(op, op, program, given)))

        stepper = loaded(image)
        for at, word in enumerate(program):
            before = stepper.run(program[:at])
            assert before is not None
            found = map(_BYTE.fullmatch, reads(stepper, before, word))
            places = sorted({int(each[1]) for each in found if each} - image.keys())
            ways = (
                {place: rng.randrange(1, 256) for place in places},
                {place: rng.randrange(1, 64) for place in places},
                {place: 8 * rng.randrange(1, 8) * (place % 4 == 0) for place in places},
                {place: int(place % 4 == 0) for place in places},
            )
            for way in ways if places else ():
                if self._serves(op, program, program, other := loaded(image | way)):
                    image, stepper = image | way, other
                    break
        return image
