"""Random cases for any operation of a spec, with no table of what each one wants.

Hardly any random operands are legal, so a search climbs the operation's own guard: it changes what the guard
read last, and keeps a change with which the guard gets no less far. From legal operands it wanders to others
that are legal too. Then it gives random values to the globals that the operation turns out to read.
An encoded instruction has no guard: if chance does not complete it, the search climbs its body instead.
Every case is finally run like a user's, so the search can only miss cases, never mislabel one.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any, NoReturn

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from concrete.pto.vocabulary import Outcome
from symbolic import effort
from symbolic.asl import types
from symbolic.asl.errors import AslError
from symbolic.asl.guard_progress import Attempt, GuardProgress
from symbolic.asl.paths import Data
from symbolic.asl.reads import Read, Watched, path_of
from symbolic.asl.transitions import ConstantTransition, parameter_types, perform
from symbolic.asl.typed_values import random_value, to_datum
from symbolic.pto.spec.operations import NEEDS_DECODERS, PtoOperation
from symbolic.pto.spec.records import Area, Form
from symbolic.running.run import Run, SpecError
from symbolic.terms import bits, values
from symbolic.terms.dag import Unsupported, Value
from symbolic.terms.values import Array
from tileproof.cases.runner import SpecRunner
from tileproof.search.contents import CONTENTS
from tileproof.search.opened_bundles import OpenedBundles
from tileproof.search.tiles import EXTENTS, Built, TileMaker

# One choice that makes up a case: a tile operand and one of its traits, or one of these and a name or a path.
Key = tuple[str, str]
Choices = dict[Key, Any]
ARGUMENT, GLOBAL = "an argument", "a global"

# The trait that decides each field of a tile, where their names differ.
_TRAITS = {
    "storage_kind": "predicate",
    "capacity_bytes": "rows",
    "payload": "contents",
    "contents_defined": "contents",
}
# Only the spec's allocators set these, so that every tile is one that a program could have.
ALLOCATED = re.compile(
    rf"{profile.TILES}|{profile.SHARED_TILES}|{profile.ALLOCATION_MASKS}|.*\.tile_capacity|{profile.LAST_FAULT}"
)
_LARGE = (17, 32, 33, 64, 65, 129, 256, 257, 300, 1025)
_MOST_ELEMENTS, _MOST_LARGE_ELEMENTS = 40, 5000
_NEARLY_ALL = 0.9  # of the globals that are given random values
_BYTES_PER_VALUE, _SMALL, _ROOMY = 32, 768, 2048


class _Trapped(Exception):
    """Ends a run before the trap, which reads much state that has no say in it."""


def _trap(*_: object) -> NoReturn:
    raise _Trapped


class RandomCases:
    """The random cases of one spec. Keep it: it remembers the tiles that it has built."""

    def __init__(self, runner: SpecRunner) -> None:
        self.runner, self.tiles = runner, TileMaker(runner)
        self.types: Sequence[str] = ()
        """If there are any, a climb starts with one of these labels, and tries to keep it."""
        self.bundles = OpenedBundles(runner, self.tiles)

    @cached_property
    def progress(self) -> GuardProgress:
        operations = self.runner.operations
        guards = [each.guard_function for each, *_ in operations.callable.values() if each.area is Area.TILE]
        return GuardProgress(operations.spec, guards)

    def draw(
        self,
        operation: PtoOperation,
        seed: object = 0,
        outcome: Outcome | None = None,
        large: bool = False,
        on_attempt: Callable[[], None] = lambda: None,
    ) -> Iterator[tuple[Case, ConstantTransition]]:
        """Cases with their runs, for as long as more are found. With no `outcome`, most pass the guard.

        With `large`, some extents of the tiles are in the tens or hundreds. `on_attempt` is told of each
        run of the guard, and may raise to end the search. A `seed` that is a Random makes every decision.
        """
        if not operation.runnable:
            raise Unsupported(f"{operation.name}: {NEEDS_DECODERS}")
        rng = seed if isinstance(seed, Random) else Random(f"{operation.key} {seed}")
        search = _Climb(self, operation, rng, large)
        search.on_attempt = on_attempt
        return search.cases(outcome)


class _Climb:
    def __init__(self, source: RandomCases, operation: PtoOperation, rng: Random, large: bool) -> None:
        self.source, self.runner, self.operation = source, source.runner, operation
        self.rng, self.large = rng, large
        self.formals = parameter_types(self.runner.executor, operation)
        self.roles = self.runner.operations.tile_operands(operation)
        self.guarded = operation.guard != "TRUE" or operation.area is Area.TILE
        self.guard = self.runner.operations.callable[operation.name][0].guard_function
        self.bundle = source.bundles.of(operation.name)  # its handler may fail in any other
        self.most_elements, self.attempts = _MOST_ELEMENTS, 0
        self.climbs_body = False  # with no guard to climb, the checks in the body can take its place
        self.on_attempt: Callable[[], None] = lambda: None
        self.stalled = Counter[object]()  # for each place in the guard, the tries since one last got past it

    def cases(self, wanted: Outcome | None) -> Iterator[tuple[Case, ConstantTransition]]:
        rng, misses, failed_climbs, restart_at = self.rng, 0, 0, 0
        obstacle: Exception | None = None
        legal: Choices | None = None
        while misses < effort.MISSES and failed_climbs < effort.FAILED_CLIMBS:
            spoil = (
                self.guarded
                and wanted is not Outcome.ok
                and (wanted is Outcome.illegal or rng.random() < 0.25)
            )
            self.most_elements = _MOST_ELEMENTS
            if (
                not self.guarded
                and wanted is Outcome.ok
                and misses == effort.BLIND_MISSES
                and not self.climbs_body
            ):
                self.climbs_body, legal = True, None
            if legal is None or self.attempts >= restart_at:
                # Fresh starts give variety, and get about a third of the work.
                started, budget = self.attempts, effort.REPAIR if wanted is Outcome.illegal else effort.CLIMB
                choices, attempt = self.climb(self.fresh(), budget)
                restart_at = self.attempts + 2 * (self.attempts - started)
                legal = choices if attempt and attempt.verdict else legal
                if legal is None and not spoil:
                    failed_climbs += 1
                    continue
            if legal is not None:
                legal = self.wander(legal)
                choices = self.grown(legal) if self.large else legal
            misses += 1
            try:
                case, args = self.case(self.spoilt(choices, wanted is Outcome.illegal) if spoil else choices)
                shares = [0.1, 0.5, _NEARLY_ALL] if self.guarded or self.climbs_body else [0.3, 0.9, 1, 1]
                case = self.dressed(case, args, rng.choice(shares))
                transition = self.runner.run(case)
            except (InputError, Unsupported) as error:
                obstacle = error if isinstance(error, AslError | Unsupported) else obstacle
                continue
            if wanted in (None, transition.outcome):
                misses, obstacle = 0, None
                yield case, transition
        if obstacle:
            raise obstacle

    # Choices.

    def fresh(self) -> Choices:
        """All tiles start alike, which is what most guards ask for."""
        rng = self.rng
        choices: Choices = {
            (ARGUMENT, name): self.argument(name) for name in self.formals if name not in self.roles
        }
        if self.roles:
            labels = self.source.tiles.choices
            shared: dict[str, Any] = {name: each[0] for name, each in labels.items()}
            shared["data_type"] = rng.choice(self.source.types or labels["data_type"])
            shared |= {
                "valid_rows": rng.randint(1, 3),
                "valid_columns": rng.randint(1, 4),
                "rows": 1,
                "columns": 1,
            }
            for path in (each for each in self.bundle if each.endswith(".data_type")):
                choices[GLOBAL, path] = self.source.bundles.type_codes.get(
                    shared["data_type"], self.bundle[path]
                )
            numbers = rng.sample(range(self.runner.executor.initial(profile.TILES).length), len(self.roles))
            for role, number in zip(self.roles, numbers, strict=True):
                way = "unwritten" if role.startswith("destination") else "edges"
                own = {
                    "number": number,
                    "same as": role,
                    "predicate": False,
                    "contents": (way, 0),
                }
                choices |= {(role, trait): value for trait, value in (shared | own).items()}
        return choices

    def argument(self, name: str) -> Value:
        of, record = self.formals[name], self.operation.record
        if isinstance(record, Form) and isinstance(of, types.BitVector) and self.rng.random() < 0.95:
            field = next(each.name for each in self.operation.parameters if each.variable == name)
            for constraint in record.constraints:
                if constraint.field == field and constraint.values:
                    return bits.const(of.width or 0, self.rng.choice(constraint.values))
        return random_value(self.rng, of)

    def global_datum(self, path: str) -> Any:
        of = self.runner.globals.place(path).type
        # An encoded instruction has no guard to climb, and may need several flags that a reset clears.
        if not self.guarded and of == types.BOOLEAN and self.rng.random() < 0.8:
            return not self.runner.globals.read(self.runner.reset, path)
        return to_datum(random_value(self.rng, of), of)

    def changed(self, choices: Choices, key: Key, attempt: Attempt | None = None) -> Choices:
        """With another value for one choice, and often for all that were alike."""
        rng, (owner, trait) = self.rng, key
        if owner in (ARGUMENT, GLOBAL):
            return choices | {key: self.argument(trait) if owner == ARGUMENT else self.global_datum(trait)}
        sharers = [role for role in self.roles if choices[role, "same as"] == owner != role]
        if sharers and trait != "same as" and rng.random() < 0.5:  # two operands that were one tile part
            twin = rng.choice(sharers)
            copied = {
                (twin, each[1]): choices[each] for each in choices if each[0] == owner and each[1] != "number"
            }
            choices, key = choices | copied | {(twin, "same as"): twin}, (twin, trait)
        if trait in self.source.tiles.choices:  # a mask has no such trait
            choices = choices | {(key[0], "predicate"): False}
        # What the failing predicate names is likely to be what it wants.
        text = " ".join(each.text for each in attempt.last[-2:]) if attempt else ""
        others = [choices[role, trait] for role in self.roles if choices[role, trait] != choices[key]]
        value: Any
        if trait == "contents":
            return choices | {key: (rng.choice(list(CONTENTS)), rng.getrandbits(16))}
        if trait in ("predicate", "same as"):
            value = rng.choice(self.roles) if trait == "same as" else not choices[key]
            return choices | {key: value}
        if trait in EXTENTS:
            tiles = [built.record for role in self.roles if (built := self.tile(choices, role))]
            near = [
                tile[name] for tile in tiles for name in (EXTENTS[:2] if "valid" in trait else (trait,))
            ] or [1]
            named = [int(n) for n in re.findall(rf"{trait}\s*[!=<>]=?\s*([1-9]\d{{0,3}})\b", text)] or [1]
            pools = [
                near,
                near,
                named,
                [rng.choice(near) + rng.choice(near)],
                [1, 2, 3, 4],
                [1, 2, 5, 8, 9, 16, 17],
            ]
            value = rng.choice(rng.choice(pools))
        else:
            labels = self.source.tiles.choices[trait]
            named_labels = [label for label in labels if label in text]
            value = rng.choice(rng.choice([pool for pool in (others, named_labels, labels) if pool]))
        traits = EXTENTS[:2] if "valid" in trait and rng.random() < 0.3 else (trait,)
        alike = [
            each
            for each in choices
            if each[1] in traits and each[0] in self.roles and choices[each] == choices[key]
        ]
        return choices | dict.fromkeys(alike if rng.random() < 0.4 else [key], value)

    def any_key(self, choices: Choices) -> Key:
        return self.rng.choice([key for key in choices if key[1] != "number"])

    def suspect(self, choices: Choices, attempt: Attempt, stalled: int) -> Key:
        """Mostly a choice that the guard read just before it refused. Its arguments are read unseen."""
        rng, chance = self.rng, self.rng.random()
        arguments = [key for key in choices if key[0] == ARGUMENT]
        if chance < 0.15 and arguments:
            return rng.choice(arguments)
        if 0.15 <= chance < 0.2 and self.roles:
            return rng.choice(self.roles), "same as"
        roles = {choices[role, "number"]: role for role in self.roles}
        # The longer the search has been stuck, the further back the cause may lie.
        seen, eagerness = set(), rng.choice([0.6, max(0.1, 0.5 - stalled / 80)])
        for read in reversed(attempt.reads):
            if read[0] == profile.TILES and len(read) > 2:
                key = roles.get(read[1], ""), _TRAITS.get(str(read[2]), str(read[2]))
            else:
                key = GLOBAL, path_of(read)
            if key not in seen and (key in choices or (key[0] == GLOBAL and self.is_free(key[1]))):
                seen.add(key)
                if rng.random() < eagerness:
                    return key
        return self.any_key(choices)

    def is_free(self, path: str) -> bool:
        return not ALLOCATED.match(path) and self.runner.globals.has(path)

    # The guard.

    def tile(self, choices: Choices, role: str) -> Built | None:
        owner = choices[role, "same as"]
        plan = {
            key[1]: value
            for key, value in choices.items()
            if key[0] == owner and key[1] not in ("number", "same as")
        }
        if (
            plan["valid_rows"] * plan["valid_columns"] > self.most_elements
            and plan["contents"][0] != "unwritten"
        ):
            return None
        return self.source.tiles.build(plan)

    def size(self, choices: Choices) -> int:
        """Roughly what it costs to run and to show."""
        tiles = [built.tile for role in self.roles if (built := self.tile(choices, role))]
        shared = sum(choices[role, "same as"] != role for role in self.roles)  # seldom what a guard wants
        return shared + sum(
            max(_SMALL, tile.capacity + _BYTES_PER_VALUE * tile.valid[0] * tile.valid[1]) for tile in tiles
        )

    def args(self, choices: Choices) -> list[Value]:
        return [
            choices[choices[name, "same as"], "number"] if name in self.roles else choices[ARGUMENT, name]
            for name in self.formals
        ]

    def data(self, choices: Choices) -> Data:
        return self.bundle | {path: datum for (owner, path), datum in choices.items() if owner == GLOBAL}

    def attempt(self, choices: Choices) -> Attempt | None:
        """None if the spec cannot build the tiles. Each is built alone and remembered, for speed."""
        self.attempts += 1
        if not self.guarded and not self.climbs_body:
            return Attempt(True, (), [], [])
        self.on_attempt()
        state = reset = self.runner.reset
        for role in self.roles:
            if not (built := self.tile(choices, role)):
                return None
            number = choices[choices[role, "same as"], "number"]
            for name, value in built.state.items():
                if value is not reset[name] and type(value) is Array and number < value.length:
                    state = values.replace(state, (name, number), value.get(0))
        args, state = self.args(choices), self.runner.globals.with_data(state, self.data(choices))
        if self.guarded:
            return self.source.progress.attempt(self.guard, args, state)
        reads: list[Read] = []
        watched, completed = Watched(state.initial, state, reads), False
        with suppress(_Trapped, SpecError):
            ending = self.runner.executor.call(
                Run(), watched, self.operation.entry, args, hooks={profile.TRAP: _trap}
            )[0]
            completed = (ending[0] if self.operation.result else ending) == Outcome.ok
        return Attempt(completed, ((len(reads), 0),), reads, [])  # the more it read, the further it got

    def climb(self, choices: Choices, budget: int) -> tuple[Choices, Attempt | None]:
        """Ends when the guard passes, or after `budget` tries. A long climb counts from its last progress."""
        best, left, tried = self.attempt(choices), budget, set[str]()
        if not best or not choices:
            return choices, best
        record = choices, best
        while not best.verdict and (left := left - 1) >= 0:
            if left % effort.ASTRAY == 0 and best.position < record[1].position:
                choices, best = record
            stalled = self.stalled[best.position]
            candidate = self.changed(choices, self.suspect(choices, best, stalled), best)
            change = repr([item for item in candidate.items() if choices.get(item[0]) is not item[1]])
            # Some changes help only together, so where nothing has helped, one is taken that does harm.
            desperate = stalled > effort.STALLED and self.rng.random() < 0.3
            if (change in tried and not desperate) or not (attempt := self.attempt(candidate)):
                continue
            tried.add(change)
            if len(candidate) > len(choices):  # one more global leaves its reset value only for a real gain
                better = take = attempt.verdict or attempt.places > best.places
            else:
                better = attempt.verdict or attempt.position > best.position
                level = attempt.position == best.position and self.size(candidate) <= self.size(choices)
                take = better or level or (desperate and attempt.position[:-1] == best.position[:-1])
            self.stalled[best.position] = 0 if better else stalled + 1
            if take:
                tried = tried if attempt.position == best.position else set()
                choices, best = candidate, attempt
            if best.position > record[1].position and budget > effort.REPAIR:
                record, left = (choices, best), budget
        return choices, best

    def wander(self, choices: Choices) -> Choices:
        """Other legal choices: a few changes, then new arguments and contents where the guard allows."""
        keys = [key for key in choices if key[0] == ARGUMENT or key[1] == "contents"]
        limit = max(self.size(choices), _ROOMY * len(self.roles))
        for key in [*(self.any_key(choices) for _ in range(effort.WANDER if self.roles else 0)), *keys]:
            repair = effort.REPAIR if key not in keys and self.rng.random() < 0.1 else 0
            candidate, attempt = self.climb(self.changed(choices, key), repair)
            strays = self.source.types and key[1] == "data_type" and candidate[key] not in self.source.types
            if attempt and attempt.verdict and self.size(candidate) <= limit and not strays:
                choices = candidate
        return choices

    def grown(self, choices: Choices) -> Choices:
        """Extents that are alike grow together, which keeps most guards content."""
        self.most_elements, rng = _MOST_LARGE_ELEMENTS, self.rng
        extents, grown = [key for key in choices if key[0] in self.roles and key[1] in EXTENTS[:2]], 0
        for _ in range(12 if extents else 0):
            key, both = rng.choice(extents), rng.random() < 0.3
            alike = [
                each for each in extents if choices[each] == choices[key] and (both or each[1] == key[1])
            ]
            size = rng.choice(_LARGE)
            candidate, attempt = self.climb(
                choices | dict.fromkeys(alike, size), rng.choice([0, effort.REPAIR])
            )
            if attempt and attempt.verdict and max(map(candidate.__getitem__, extents)) >= size:
                choices, grown = candidate, grown + 1
                if grown == 2 or rng.random() < 0.5:
                    break
        return choices

    def spoilt(self, choices: Choices, refused: bool) -> Choices:
        """With one change that the guard has no say in, or with one that makes it refuse."""
        for _ in range(effort.REPAIR if choices else 0):
            key = self.any_key(choices)
            empty = key[0] in self.roles and key[1] in EXTENTS[:2] and self.rng.random() < 0.3
            candidate = choices | {key: 0} if empty else self.changed(choices, key)
            if (attempt := self.attempt(candidate)) and (attempt.verdict is False or not refused):
                return candidate
        return choices

    # Cases.

    def case(self, choices: Choices) -> tuple[Case, list[Value]]:
        args, data = self.args(choices), self.data(choices)
        numbers = dict(zip(self.formals, args, strict=True))
        tiles = {numbers[role]: built.tile for role in self.roles if (built := self.tile(choices, role))}
        return replace(self.runner.case_of(self.operation, args, data), tiles=tiles), args

    def dressed(self, case: Case, args: list[Value], share: float) -> Case:
        """With random values in the memory that the run reads, and in a share of the other globals."""
        state, runner = self.runner.load(case), self.runner
        seen: set[Read] = set()
        data, given = dict[str, Any](), case.globals
        kept = (profile.OF_A_BUNDLE,) * (
            bool(self.bundle) and share < _NEARLY_ALL
        )  # hardly any other is valid
        for _ in range(effort.READING_ROUNDS):
            reads: list[Read] = []
            with suppress(AslError):  # the run of the finished case will say so
                perform(
                    runner.executor, self.operation, args, Watched(state.initial, state, reads), case.choices
                )
            paths = [
                path_of(read)
                for read in dict.fromkeys(reads)
                if read not in seen and read[0] != profile.TILES
            ]
            seen.update(reads)
            chosen = [
                path for path in paths if path.startswith(f"{profile.MEMORY}[") or self.rng.random() < share
            ]
            new = {
                path: self.global_datum(path)
                for path in chosen
                if path not in given and self.is_free(path) and not path.startswith(kept)
            }
            if not new:
                break
            data |= new
            state = runner.globals.with_data(state, new)
        return replace(
            case,
            globals={p: d for p, d in (given | data).items() if d != runner.globals.read(runner.reset, p)},
        )
