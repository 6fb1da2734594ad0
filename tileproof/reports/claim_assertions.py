"""A refuted claim as ASL assertions on the state after the op.

A claim's two values may be of anything. They are taken for a part of the state only if the case's recorded
result shows `actual` in that part, so that the assertion is sure to fail, and for the claim's own reason.
"""

import re
from collections.abc import Mapping
from typing import Any

from concrete.pto import profile
from concrete.pto.ambient import ambient_of
from concrete.pto.case import Case
from concrete.pto.datatypes import BITS
from concrete.pto.results import expand
from concrete.pto.vocabulary import Fault
from tileproof.cases.points import Inexpressible, word
from tileproof.proving.results import Result

Fields = Mapping[str, Any]


def assertions(result: Result, case: Case) -> list[str]:
    did, detail = case.expect or {}, result.detail
    if result.property == "first-fault":
        checks = _fault(detail, did)
    elif result.property == "fault-atomicity":
        undone = _undone(case) if did["outcome"] == "fault" else []
        guard = f"if {profile.LAST_FAULT} != {profile.NO_FAULT} then"
        checks = undone and [guard, *(f"    {line}" for line in undone), "end;"]
    elif "address" in detail:
        checks = _stored(detail, case)
    else:
        checks = _element(detail, case) if "element" in detail else []
    if not checks:
        raise Inexpressible("the claim is not about an element, a byte or a fault that the case records")
    return checks


def of_a_destination(result: Result, case: Case) -> list[str]:
    """Of an op with no model. The caller runs the point, to see that it fails."""
    role, row, column = result.detail.get("element", ("", 0, 0))
    number, expected = case.args.get(role), result.detail.get("expected")
    if not role.startswith("destination") or not isinstance(number, int) or expected is None:
        raise Inexpressible("the claim is not about an element that the case records")
    tile, at = case.tiles[number], f"({number}, {row}, {column})"
    if (wanted := _word(expected)) is None:
        return [f"assert {profile.TESTER[tile.predicate]}{at};"]
    if tile.predicate:
        return [f"assert {'' if wanted else '!'}{profile.READER[True]}{at};"]
    bits = BITS[tile.dtype]
    return [
        f"let element = {profile.READER[False]}{at};",
        f"assert element[{bits - 1}:0] == {word(wanted, bits)};",
    ]


def _word(value: Any) -> int | None:
    """Bit patterns are hex text. An integer is a count or an enumeration, and no part of the state."""
    return int(value, 16) if isinstance(value, str) and re.fullmatch("0x[0-9a-f]+", value) else None


def _fault(detail: Fields, did: Fields) -> list[str]:
    last, address = profile.LAST_FAULT, _word(detail.get("expected"))
    if address is not None and address != _word(did.get("address")):
        at = profile.FAULT_ADDRESS
        return [f"assert {last} != {profile.NO_FAULT} && {at} == {word(address)};"]
    unwanted = did["outcome"] == "fault" and detail.get("expected") == Fault.NoFault
    return [f"assert {last} == {profile.NO_FAULT};"] if unwanted else []


def _byte_is(address: int, value: int) -> str:
    return f"assert {profile.MEMORY}[[{address}]] == {word(value, 8)};"


def _stored(detail: Fields, case: Case) -> list[str]:
    """The first wrong byte of a little-endian value."""
    address, expected, actual = (_word(detail.get(key)) for key in ("address", "expected", "actual"))
    changed = (case.expect or {}).get("changed")
    if address is None or expected is None or actual is None or changed is None:
        return []
    for offset in range(8):
        at, wanted, got = address + offset, expected >> 8 * offset & 0xFF, actual >> 8 * offset & 0xFF
        if got != int(changed.get(hex(at), hex(ambient_of(case.globals).memory.get(at, 0))), 16):
            break
        if got != wanted:
            return [_byte_is(at, wanted)]
    return []


def _element(detail: Fields, case: Case) -> list[str]:
    did, (role, row, column) = case.expect or {}, detail["element"]
    number = case.args.get("destination")
    tile = case.tiles.get(number) if isinstance(number, int) else None
    if role != "destination" or tile is None or tile.predicate or "values" not in did:
        return []
    values = expand(did["values"])
    inside = row < len(values) and column < len(values[row])
    seen = [_word(value) for value in ([values[row][column]] if inside else did.get("padding", []))]
    at = f"({number}, {row}, {column})"
    # A claim with no values says that its element is defined.
    wanted, got = detail.get("expected", True), detail.get("actual", False)
    if type(wanted) is bool:
        shown = [(value is not None) == got for value in seen]
        fits = got is (not wanted) and bool(seen) and (any(shown) if "actual" in detail else all(shown))
        return [f"assert {'' if wanted else '!'}{profile.TESTER[False]}{at};"] if fits else []
    expected, actual, bits = _word(wanted), _word(got), BITS[tile.dtype]
    if expected is None or actual is None or expected == actual:
        return []
    if {"byte", "half"} <= set(case.inputs):  # the cell ops' claims are about half a byte of a row
        low, width = (8 * case.inputs["byte"] + 4 * case.inputs["half"]) % bits, 4
    else:  # the bits above an element's width count only if the claim is about them
        low, width = 0, 64 if max(expected, actual) >> bits else bits
    if not any(value is not None and (value >> low) % (1 << width) == actual for value in seen):
        return []
    read = f"let element = {profile.READER[False]}{at};"
    return [read, f"assert element[{low + width - 1}:{low}] == {word(expected, width)};"]


def _undone(case: Case) -> list[str]:
    """That the first effect which the recorded result shows has not happened."""
    did, number = case.expect or {}, case.args.get("destination")
    if changed := did.get("changed"):
        address = min(int(text, 16) for text in changed)
        return [_byte_is(address, ambient_of(case.globals).memory.get(address, 0))]
    if did.get("events"):
        return [f"assert {profile.EVENT_COUNT} == 0;"]
    if not isinstance(number, int) or not (tile := case.tiles.get(number)):
        return []
    size = 1 << BITS[tile.dtype]
    before = {(row, column): value for row, column, value in tile.writes()}
    for row, values in enumerate(expand(did.get("values", []))):
        for column, value in enumerate(map(_word, values)):
            old, new = (
                None if one is None else hex(one % size) for one in (before.get((row, column)), value)
            )
            if old != new:
                wanted, got = (old, new) if old and new else (bool(old), bool(new))
                detail = {"element": ["destination", row, column], "expected": wanted, "actual": got}
                return _element(detail, case)
    return []
