"""ASL that says what the records say of an instruction word, with no help from the spec's decoders."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from concrete.pto import profile
from symbolic.asl.spec import Spec
from symbolic.kernel.machine.words import Pattern
from symbolic.pto.spec.records import Area, Field, Form, instructions, reservations

FORM_OF, ACCEPTING = "RecordedForm", "FormsAccepting"
FORMALS = "word: bits(64), length: integer {16, 32, 48, 64}"


class Encoding(NamedTuple):
    mnemonic: str
    area: Area
    form: Form
    pattern: Pattern

    def field(self, name: str) -> Field | None:
        return next((each for each in self.form.fields if each.name == name), None)


def identifier(mnemonic: str) -> str:
    return re.sub(r"\W", "_", mnemonic)


def value_of(field: Field, word: str = "word") -> str:
    """The field of that variable, as a vector of its width."""
    parts, next_bit = [], field.width
    for piece in sorted(field.pieces, key=lambda each: -each.value_lsb):
        gap = next_bit - piece.value_lsb - piece.width
        parts += [f"Zeros{{{gap}}}"] * bool(gap)
        parts.append(f"{word}[{piece.instruction_lsb} +: {piece.width}]")
        next_bit = piece.value_lsb
    return f"({' :: '.join([*parts, *[f'Zeros{{{next_bit}}}'] * bool(next_bit)])})"


def fits(pattern: Pattern) -> str:
    length, mask, match = pattern
    return f"(length == {length} && (word AND {mask:#x}[63:0]) == {match & mask:#x}[63:0])"


def accepts(form: Form, pattern: Pattern) -> str:
    """Whether the word has the form's fixed bits, and keeps its constraints."""
    tests, fields = [fits(pattern)], {each.name: each for each in form.fields}
    for each in (each for each in form.constraints if each.field in fields):
        value = f"UInt({value_of(fields[each.field])})"
        tests += [f"{value} IN {{{', '.join(map(str, each.values))}}}"] * bool(each.values)
        tests += [f"{value} != {each.value}"] * (each.value is not None)
    return f"({' && '.join(f'({each})' for each in tests)})"


def _predicate(name: str, tests: Sequence[str]) -> str:
    body = "".join(f"    if {each} then return TRUE; end;\n" for each in tests)
    return f"pure func {name}({FORMALS}) => boolean\nbegin\n{body}    return FALSE;\nend;"


class Encodings:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.of: dict[str, list[Encoding]] = {
            name: [
                Encoding(name, each.area, form, Pattern(form.length_bits, *pattern))
                for form in each.records
                if isinstance(form, Form)
                for pattern in form.patterns
            ]
            for name, each in instructions(spec).items()
            if each.area is not Area.TILE
        }

    @cached_property
    def distinct(self) -> list[Encoding]:
        """Without those of aliases. The narrowest come first, as a decoder must try them."""
        own = (
            e for name, found in self.of.items() if not instructions(self._spec)[name].alias_of for e in found
        )
        return sorted(own, key=lambda each: -each.pattern.mask.bit_count())

    def helpers(self, optional: Collection[str]) -> Iterator[str]:
        """`optional` are names of `Is_` functions, which are false if the spec lacks the instruction."""
        named = {
            f"Is_{identifier(name)}": [fits(each.pattern) for each in own] for name, own in self.of.items()
        }
        yield from (_predicate(name, named.get(name, [])) for name in dict.fromkeys([*named, *optional]))
        yield _predicate("IsCommand", [fits(e.pattern) for e in self.distinct if e.area is Area.BLOCK])
        reserved = [
            *reservations(self._spec),
            *(each.form for each in self.distinct if each.form.is_reserved),
        ]
        yield _predicate(
            "IsReserved", [accepts(f, Pattern(f.length_bits, *p)) for f in reserved for p in f.patterns]
        )
        for name, contract in profile.REQUIREMENTS.items():
            stated = {op: f"{profile.CONTRACT}{contract}_{identifier(op)}" for op in self.of}
            tests = [
                f"Is_{identifier(op)}(word, length) && {f}()"
                for op, f in stated.items()
                if f in self._spec.declarations
            ]
            yield _predicate(name, tests).replace("pure", "readonly", 1)
        yield f"pure func {ACCEPTING}({FORMALS}) => integer\nbegin\n    var count: integer = 0;"
        by_form: dict[str, list[str]] = {}
        for each in self.distinct:
            by_form.setdefault(each.form.form_id, []).append(accepts(each.form, each.pattern))
        yield from (f"    if {' || '.join(tests)} then count = count + 1; end;" for tests in by_form.values())
        yield "    return count;\nend;"
        yield from self._register_fields()

    def _register_fields(self) -> Iterator[str]:
        """The lowest bit of a word's Nth source or destination register, or -1 if it has no such field."""
        yield f"pure func {FORM_OF}({FORMALS}) => integer\nbegin"
        yield from (f"    if {fits(e.pattern)} then return {n}; end;" for n, e in enumerate(self.distinct))
        yield "    return -1;\nend;"
        for role, names in (("Source", profile.SOURCE_FIELD), ("Destination", profile.DESTINATION_FIELD)):
            yield f"pure func {role}Field(form: integer, number: integer) => integer\nbegin"
            for n, each in enumerate(self.distinct):
                own = (f for f in each.form.fields if re.fullmatch(names, f.name) and len(f.pieces) == 1)
                for number, field in enumerate(own):
                    lowest = field.pieces[0].instruction_lsb
                    yield f"    if form == {n} && number == {number} then return {lowest}; end;"
            yield "    return -1;\nend;"
