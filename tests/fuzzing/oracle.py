"""Brute force: runs both revisions from all small states and arguments, with a driver that is written in ASL.

One process runs every point of a revision. A failure ends it, and the next starts after that point.
An `assert` or an `unreachable` is made to print a mark and throw, which needs no new process.
"""

import json
import math
import re
import subprocess
from fractions import Fraction
from typing import NamedTuple

from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.running.run import Run, SpecError
from tests.fuzzing.revision import Revision

START, DISPATCHER, FAILS = "the first values", "ExecuteScalarInstruction", "<fails>"
_ENOUGH_POINTS, _TAPES = 64, 8
_FAIL = f'println "{FAILS}"; throw Failure {{-}};'
_CHOICE = re.compile(r"\(ARBITRARY: ([^)]*)\)")


class Invalid(Exception):
    """ASLRef refuses the text."""


class Aslref:
    def __init__(self, binary, folder):
        self._command, self._file = [binary, "--type-check-no-warn"], folder / "driver.asl"
        self.processes = 0

    def _start(self, text, *options):
        self._file.write_text(text, encoding="utf-8")
        self.processes += 1
        return subprocess.run([*self._command, *options, self._file], capture_output=True, text=True)

    def accepts(self, text):
        return not self._start(text, "--no-exec").returncode

    def driver(self, text):
        def run(first):
            done = self._start(f"func main() => integer begin Drive({first}); return 0; end;\n{text}")
            if done.returncode and not re.search("Dynamic error|[Uu]ncaught exception", done.stderr):
                raise Invalid(done.stderr)
            return done.stdout, bool(done.returncode)

        return run


class OurExecutor:
    """On constants. It shares some of the faults that are sought, and cannot tell what is valid."""

    accepts = None

    def driver(self, text):
        executor = Executor(Spec.from_sources({"driver.asl": text}))

        def run(first):
            printed = []
            try:
                executor.call(Run(), {}, "Drive", [first], output=printed.append)
            except SpecError:
                return "".join(printed), True
            return "".join(printed), False

        return run


class Probe(NamedTuple):
    """An entry point with the inputs to try. Each side has its own statements, of the point's number `k`."""

    row: str
    sizes: list[int]  # of the digits of `k`. The first counts the choices, and outcomes are sets over it
    code: list[str]
    unlike: str = ""  # why the revisions differ before anything has run

    @property
    def points(self):
        return range(math.prod(self.sizes))


def _picked(values, index):
    return "".join(f"if {index} == {n} then {v} else " for n, v in enumerate(values[:-1])) + values[-1]


def _lone(leaves, shared):
    return {path: values for path, (_, values) in leaves.items() if path not in shared}


def _shown(name, leaves):
    return "".join(f', " ", {name}{path}' for path in leaves)


class Behaviours:
    def __init__(self, pair, interpreter):
        self._pair, self._interpreter = pair, interpreter
        self._sides = old, new = Revision(pair.old), Revision(pair.new)
        self._globals = [{name: side.leaves(of) for name, of in side.globals.items()} for side in self._sides]
        self._routines = [{(r.call, r.number): r for r in side.routines()} for side in self._sides]
        called = old.called() | new.called()
        self._entries = [key for key, r in self._routines[0].items() if (r.name, r.number) not in called]
        # A global with a new name may be taken for another one.
        self.has_lone_state = bool(pair.renames) or any(
            self._shared(name).keys() != leaves.keys()
            for side in self._globals
            for name, leaves in side.items()
        )

    def _shared(self, name):
        """The scalars of a global that both revisions have, each with the values that both allow."""
        old, new = (side.get(name, {}) for side in self._globals)
        return {
            path: [value for value in values if value in new[path][1]]
            for path, (of, values) in old.items()
            if path in new and new[path][0] == of
        }

    def _reached(self, name):
        old, new = (side.below(name) for side in self._sides)
        return old | new, old != new

    def probes(self):
        """One for the first values, and one for each entry point that can reach an edit."""
        first = "".join(_shown(name, self._shared(name)) for name in sorted(self._globals[0]))
        yield Probe(START, [1], [f'println ""{first};'] * 2)
        for key in self._entries:
            name = self._routines[0][key].name
            if key not in self._routines[1]:
                yield Probe(name, [], [], "the new revision lacks it")
            elif name == DISPATCHER:
                for row, words in self._words().items():
                    given = [[f"'{word:048b}'" for word in words], ["16"]]
                    yield self._probe(row, key, [{"": values} for values in given])
            elif self._reached(name)[1] or self._pair.renames:
                yield self._probe(name.removesuffix("_op"), key)

    def of_last_function(self):
        """A probe for each of its widths."""
        name = Revision(self._pair.source(0)).of_kind("func")[-1].name
        given = [{"": [f"'{word:048b}'" for word in range(16)]}, {"": ["16"]}] if name == DISPATCHER else None
        return [self._probe(name, key, given) for key, each in self._routines[0].items() if each.name == name]

    def _words(self):
        """By instruction. A word is that of the narrowest record which it fits."""
        records = re.findall(r'"mnemonic":"(\w+)".*"mask":"(\w+)","match":"(\w+)"', self._pair.old)
        records.sort(key=lambda record: -int(record[1], 16).bit_count())
        words = {}
        for word in range(16):
            owners = (name for name, mask, match in records if word & int(mask, 16) == int(match, 16))
            words.setdefault(next(owners, "no instruction"), []).append(word)
        return words

    def replay(self, row, witness):
        """The probe of the one input that a witness names."""
        for key in self._entries:
            routine = self._routines[0][key]
            names = [name for name, _ in routine.parameters]
            named = (witness.get("function"), f"{row}_op", DISPATCHER if "op" in witness else None)
            if routine.name not in named or key not in self._routines[1] or not witness:
                continue
            given = dict(_flattened(witness["args"]))
            state = {
                "." + path.replace("[", "[[").replace("]", "]]"): v
                for path, v in witness.get("globals", {}).items()
            }
            try:
                arguments = [
                    {
                        p: [_literal(given[f".{name}{p}"], of)]
                        for p, (of, _) in self._sides[0].leaves(t).items()
                    }
                    for name, t in zip(names, dict(routine.parameters).values(), strict=True)
                ]
                state = {
                    name + path: _literal(state[f".{name}{path}"], of)
                    for name, leaves in self._globals[0].items()
                    for path, (of, _) in leaves.items()
                    if f".{name}{path}" in state
                }
            except (KeyError, TypeError, ValueError):
                continue  # it is for another overload, or another width
            yield self._probe(row, key, arguments, state)

    def _probe(self, row, key, arguments=None, state=None):
        routines = [side[key] for side in self._routines]
        leaves = [
            [s.leaves(of) for _, of in r.parameters] for s, r in zip(self._sides, routines, strict=True)
        ]
        if len(leaves[0]) != len(leaves[1]) or any(
            a[path] != b[path] for a, b in zip(*leaves, strict=True) for path in a.keys() & b.keys()
        ):
            return Probe(row, [], [], "it takes other arguments")
        reached = self._reached(routines[0].name)[0]
        variables = sorted({name for side in self._sides for name in side.variables if name in reached})
        chooses = any(_CHOICE.search(each.text) for side in self._sides for each in side.declarations)
        if arguments is None:
            arguments = [{path: values for path, (_, values) in each.items()} for each in leaves[0]]
        sizes = [_TAPES if chooses else 1, *(len(values) for each in arguments for values in each.values())]
        digits = len(sizes)
        if state is None:
            most = max(
                (n for n in (3, 4) if math.prod(sizes) * n ** len(variables) <= _ENOUGH_POINTS), default=2
            )
            sizes += [most] * len(variables)
        digit = [f"(k DIVRM {math.prod(sizes[:n])}) MOD {size}" for n, size in enumerate(sizes)]

        def code(side):
            revision, routine, numbers = self._sides[side], routines[side], iter(digit[1:])
            lines, after = [f"_tape = {digit[0]};"], ""
            for n, ((_, of), given) in enumerate(zip(routine.parameters, arguments, strict=True)):
                lines.append(f"var x{n}: {of};")
                for path, values in given.items():
                    line = f"d = {next(numbers)}; x{n}{path} = {_picked(values, 'd')};"
                    lines += [line] * (path in leaves[side][n])
            for number, name in enumerate(variables, digits):
                own, shared = self._globals[side].get(name, {}), self._shared(name)
                lines += [f"d = {digit[number]};"] if state is None else []
                for n, (path, values) in enumerate((shared | _lone(own, shared)).items()):
                    if state is None:
                        values = [values[(d * (n + 1) + n) % len(values)] for d in range(sizes[number])]
                        lines.append(f"{name}{path} = {_picked(values, 'd')};")
                    elif name + path in state:
                        lines.append(f"{name}{path} = {state[name + path]};")
                if own and name not in self._globals[1 - side]:
                    lines += [f"let was{number}_{n} = {name}{path};" for n, path in enumerate(own)]
                    moved = " || ".join(f"was{number}_{n} != {name}{path}" for n, path in enumerate(own))
                    after += f'if {moved} then println "moves_{name}"; end;'
                elif shared:
                    after += f'println ""{_shown(name, shared)};'
            names = [f"x{n}" for n in range(len(arguments))]
            setter = routine.call.endswith("value")
            call = routine.call.replace("value", names.pop() if setter else "").format(", ".join(names))
            if routine.result:
                both = [s.leaves(r.result or "boolean") for s, r in zip(self._sides, routines, strict=True)]
                paths = [path for path in both[side] if path in both[1 - side]] or both[side]
                call = f'let r = {call}; println " returns"{_shown("r", paths)}'
            catchers = "".join(
                f'when e: {name} => println " throws_{name}"{_shown("e", revision.leaves(name))}; '
                for name, of in revision.types.items()
                if of.startswith("exception")
            )
            return " ".join([*lines, f"try {call}; catch {catchers}when Failure => pass; end;", after])

        return Probe(row, sizes, [code(0), code(1)])

    def _program(self, side, probes):
        revision, text = self._sides[side], re.sub("[⟨⟩]", "", self._pair[side])
        for each in revision.declarations:
            if each.kind in ("func", "accessor") and each.qualifier not in ("pure", "readonly"):
                body = re.sub(r"assert ([^;]*);", rf"if !(\1) then {_FAIL} end;", each.text)
                body = body.replace("unreachable;", _FAIL)
                # A loop that never ends counts as failing.
                body = re.sub(r"(while (?:(?! do |looplimit).)*) do ", r"\1 looplimit 64 do ", body)
                text = text.replace(f"{each.name}{each.text}", f"{each.name}{body}")
                text += f"func {each.name}_default{body}\n" * (each.qualifier == "impdef")
        choices = sorted(set(_CHOICE.findall(text)))
        text = _CHOICE.sub(lambda found: f"Chosen{choices.index(found[1])}()", text)
        for n, of in enumerate(choices):
            values = revision.leaves(of)[""][1][::-1]
            text += f"""func Chosen{n}() => {of} begin let d = _tape MOD {len(values)};
                _tape = _tape DIVRM {len(values)}; return {_picked(values, "d")}; end;\n"""
        loops, first = "", 0
        for probe in probes:
            last = first + probe.points[-1]
            loops += f"""for point = (if first > {first} then first else {first}) to {last} do
                print "@"; let k = point - {first}; var d: integer; {probe.code[side]} end;\n"""
            first = last + 1
        text += "type Failure of exception {-}; var _tape: integer;\n"
        # ASLRef initialises globals in an order that starts from the last declaration, so this is first.
        return self._pair.source(side, f"func Drive(first: integer) begin\n{loops}end;\n{text}"), first

    def _outcomes(self, side, probes):
        """What each point prints, in turn. The initialisers' text belongs to the first values."""
        text, points = self._program(side, probes)
        run, done = self._interpreter.driver(text), 0
        while done < points:
            printed, failed = run(done)
            before, *found = printed.split("@")
            if not found:  # an initialiser failed, so no state is reached
                yield from [FAILS if probe.row == START else None for probe in probes for _ in probe.points]
                return
            found[-1] += FAILS * failed
            found[0] = before * (not done and probes[0].row == START) + found[0]
            yield from (FAILS if FAILS in each else each for each in found)
            done += len(found)

    def failures(self, probe):
        """The points at which the old revision fails or throws."""
        outcomes = enumerate(self._outcomes(0, [probe]))
        return [point for point, text in outcomes if text and (text == FAILS or " throws_" in text)]

    def differences(self, probes):
        """For each row that has one, an input on which the revisions part."""
        found = {probe.row: probe.unlike for probe in probes if probe.unlike}
        probes = [probe for probe in probes if probe.row not in found]
        sides = [self._outcomes(side, probes) for side in (0, 1)]
        for probe in probes:
            for point in probe.points[:: probe.sizes[0]]:
                old, new = (sorted({next(side) for _ in range(probe.sizes[0])}) for side in sides)
                if old != new and None not in old + new:
                    found.setdefault(
                        probe.row, f"at point {point}, {json.dumps(old)} became {json.dumps(new)}"
                    )
                    if found.keys() >= {each.row for each in probes}:
                        return found
        return found


def _flattened(datum, path=""):
    if isinstance(datum, dict):
        for key, part in datum.items():
            yield from _flattened(part, f"{path}.{key}")
    else:
        yield path, datum


def _literal(datum, of):
    if of.startswith("bits"):
        if int(datum, 16) >> (width := int(of[5:-1])):
            raise ValueError
        return f"'{int(datum, 16):0{width}b}'"
    if of == "real":
        return "({}.0 / {}.0)".format(*Fraction(datum).as_integer_ratio())
    if (of == "boolean") != isinstance(datum, bool):
        raise TypeError
    return json.dumps(datum) if of == "string" else str(datum).upper() if of == "boolean" else str(datum)
