"""Instruction words made from the records: with given fields, with plain ones, or with drawn ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from random import Random

from concrete.pto import profile
from symbolic.pto.spec.operations import Operations, PtoOperation
from symbolic.pto.spec.records import Field, Form, Piece
from tileproof.programs.listing import form_of
from tileproof.programs.running import Program, Word


def encoded(form: PtoOperation, given: Mapping[str, int]) -> Word:
    """A field that is not given has its least value."""
    assert isinstance(form.record, Form)
    fields = {each.name: given.get(each.name, _allowed(form, each, 0)) for each in form.fields}
    return Word(form.encode(fields), form.record.length_bits)


def assembled(operations: Operations, mnemonic: str, given: Mapping[str, int]) -> Program:
    """The word of the form with fewest fields that has all of these. Empty if a hint names no such form."""
    forms = [each for each in operations.by_name.get(mnemonic, ()) if isinstance(each.record, Form)]
    with suppress(ValueError):
        fitting = (each for each in forms if given.keys() <= {field.name for field in each.fields})
        return (encoded(min(fitting, key=lambda each: len(each.fields)), given),)
    return ()


def setting(operations: Operations, register: int, value: int) -> Program:
    """A value of more than 32 bits has its upper half shifted into place, and the rest added in two parts."""

    def word(hint: tuple[str, ...], *values: int) -> Program:
        return assembled(operations, hint[0], dict(zip(hint[1:], (register, *values), strict=True)))

    if not value >> 32:
        return word(profile.SET_REGISTER, value)
    halves = (value >> shift & 0xFFFF for shift in (16, 0))
    rest = (word(profile.SHIFT_LEFT, register, 16) + word(profile.ADD_IMMEDIATE, register, e) for e in halves)
    return sum(rest, word(profile.SET_REGISTER, value >> 32))


def with_registers(form: PtoOperation, word: Word, rng: Random) -> Word:
    """Each source and destination is a register of its own, where its field allows one."""
    is_one = re.compile(f"{profile.SOURCE_FIELD}|{profile.DESTINATION_FIELD}").fullmatch
    fields = [each for each in form.fields if is_one(each.name)]
    numbers = rng.sample(range(1, min(profile.SCRATCH_REGISTERS)), len(fields))
    given = {each.name: _allowed(form, each, n) for each, n in zip(fields, numbers, strict=True)}
    return encoded(form, form.decode(word.word) | given)


def variants(form: PtoOperation, rng: Random) -> Iterator[Word]:
    """Without end. The first has each field just above zero, as zero often means "do nothing"."""
    plain = {each.name: _allowed(form, each, profile.USUAL_FIELDS.get(each.name, 1)) for each in form.fields}
    yield encoded(form, plain)
    yield encoded(form, {})
    while True:
        yield encoded(form, {each.name: _drawn(form, each, rng) for each in form.fields})


def with_field(
    operations: Operations, program: Program, at: int, values: Sequence[int] = (0, -1)
) -> Iterator[Program]:
    """With one field of that word at one of these values: by default its least, or its greatest."""
    form = form_of(operations, program[at])
    for field, units in product(form.fields, values) if form else ():
        assert form
        word = encoded(form, form.decode(program[at].word) | {field.name: _allowed(form, field, units)})
        yield (*program[:at], word, *program[at:][1:])


def _drawn(form: PtoOperation, field: Field, rng: Random) -> int:
    """Mostly small, as are the addresses, sizes and codes that exist. The greatest are often special."""
    small = rng.getrandbits(rng.choice([1, 2, 2, 2, 5, 5, field.width]))
    return _allowed(form, field, small if rng.randrange(10) else ~rng.getrandbits(1))


def _allowed(form: PtoOperation, field: Field, units: int) -> int:
    """A value near so many of the field's units. A size in words, say, has no encoding for its low bits."""
    value = (units << min(each.value_lsb for each in field.pieces or [Piece(0, 0, 1)])) % (1 << field.width)
    constraints = [each for each in getattr(form.record, "constraints", ()) if each.field == field.name]
    listed = [n for each in constraints for n in each.values] or [value, value ^ 1, value ^ 2]
    allowed = [n for n in listed if all(each.allows(n) for each in constraints)]
    return min(allowed, key=lambda n: abs(n - value), default=value)
