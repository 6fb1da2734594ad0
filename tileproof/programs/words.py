"""Instruction words made from the records: with given fields, with plain ones, or with drawn ones."""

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
    mnemonic, *fields = profile.SET_REGISTER
    return assembled(operations, mnemonic, dict(zip(fields, (register, value), strict=True)))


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
