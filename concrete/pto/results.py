"""Results in the shape of a case's `expect`, from any model, and their comparison with it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from concrete.errors import InputError
from concrete.pto.ambient import ambient_of
from concrete.pto.case import Case
from concrete.pto.checks import SpecError
from concrete.pto.machine import Access, SetupError, State, load
from concrete.pto.ops import StepResult, step
from concrete.pto.races import choices_for_expect
from concrete.pto.tile import Tile
from concrete.pto.vocabulary import Fault, Outcome

Result = dict[str, Any]
Element = Callable[[int, int], tuple[int, bool]]
Rows = list[list[str | None]]

COMPACT_ABOVE = 1024  # valid elements


def start(case: Case) -> State:
    """`load` for a user's case: a tile that the spec cannot build is bad input."""
    try:
        return load(case)
    except SetupError as error:
        message = f"case {case.id!r}: tiles.{error.number}: the spec cannot build this tile: {error}"
        raise InputError(message) from None


def run(case: Case) -> Result:
    """Run a case on the concrete model."""
    return result(case, step(start(case), case.op, case.operands(), case.choices, case.bypass_legality))


def viewer(tile: Tile) -> Element:
    """`tile.element`, except that an element which the spec cannot index counts as undefined."""

    def element(row: int, column: int) -> tuple[int, bool]:
        try:
            return tile.element(row, column)
        except SpecError:
            return 0, False

    return element


def result(case: Case, step: StepResult) -> Result:
    number = case.args.get("destination")
    tile = step.state.tile(number) if isinstance(number, int) else None
    return describe(
        case,
        step.outcome,
        function=step.function,
        fault=step.state.fault,
        address=step.state.fault_address,
        element=viewer(tile) if tile else None,
        shape=tile.shape if tile else None,
        memory_after=step.state.memory,
        accesses=step.state.accesses,
    )


def describe(
    case: Case,
    outcome: Outcome,
    *,
    function: str | None = None,
    fault: Fault = Fault.NoFault,
    address: int = 0,
    element: Element | None = None,
    shape: tuple[int, int, int, int] | None = None,
    memory_after: Sequence[int] = (),
    accesses: Iterable[Access] = (),
) -> Result:
    """What a model did on `case`.

    `element` and `shape` (rows, columns, valid rows, valid columns) show the destination, if the op has one.
    `memory_after` starts at address 0. `accesses` become events only if the case captures them.
    """
    described: Result = {"outcome": outcome.name}
    if outcome == Outcome.illegal:
        return described
    if outcome == Outcome.spec_error:
        return described | {"function": function}
    if outcome == Outcome.fault:
        described |= {"fault": fault.name, "address": hex(address)}
    if element is not None and shape is not None:
        described |= tile_result(element, *shape)
    before = ambient_of(case.globals)
    described["changed"] = {
        hex(at): hex(byte) for at, byte in enumerate(memory_after) if byte != before.memory.get(at, 0)
    }
    described["events"] = event_list(accesses) if before.capture else []
    return described


def tile_result(element: Element, rows: int, columns: int, valid_rows: int, valid_columns: int) -> Result:
    def text(row: int, column: int) -> str | None:
        value, defined = element(row, column)
        return hex(value) if defined else None

    values = [[text(row, column) for column in range(valid_columns)] for row in range(valid_rows)]
    padding = (
        text(row, column)
        for row in range(rows)
        for column in range(valid_columns if row < valid_rows else 0, columns)
    )
    return {"values": _compact(values), "padding": padding_list(padding)}


def padding_list(values: Iterable[str | None]) -> list[str | None]:
    return sorted(set(values), key=lambda value: (value is None, value or ""))


def event_list(accesses: Iterable[Access]) -> list[list[Any]]:
    """Loads keep their order. Stores are sorted, because a scatter may commit them in any order."""
    ordered = sorted(accesses, key=lambda a: (1, a.address, a.value) if a.store else (0, 0, 0))
    return [["store" if a.store else "load", a.agent, hex(a.address), a.size, hex(a.value)] for a in ordered]


def _compact(values: Rows) -> Rows | dict[str, Any]:
    """For a large region that mostly holds one value, that value and the exceptions."""
    counts = Counter(value for row in values for value in row)
    if counts.total() <= COMPACT_ABOVE:
        return values
    [(fill, count)] = counts.most_common(1)
    if 4 * count < 3 * counts.total():
        return values
    elements = [[r, c, value] for r, row in enumerate(values) for c, value in enumerate(row) if value != fill]
    return {"valid": [len(values), len(values[0])], "fill": fill, "elements": elements}


def expand(values: Rows | dict[str, Any]) -> Rows:
    """A result's `values` by rows, whichever form they have."""
    if not isinstance(values, dict):
        return values
    rows, columns = values["valid"]
    expanded = [[values["fill"]] * columns for _ in range(rows)]
    for row, column, value in values["elements"]:
        expanded[row][column] = value
    return expanded


def mismatch(case: Case, result: Result, rerun: Callable[[Case], Result]) -> str | None:
    """How `result` departs from the keys of `case.expect`, or None if it does not.

    A racy case gets a second run, through `rerun`, in the commit order that its `expect` calls for.
    """
    expect = case.expect or {}
    difference = _difference(expect, result)
    if difference is None or not case.racy:
        return difference
    difference = _difference(expect, rerun(replace(case, choices=choices_for_expect(case))))
    return difference and f"{difference}, even in the commit order that fits best"


def _difference(expect: Result, result: Result) -> str | None:
    for key in sorted(expect, key=lambda key: key != "outcome"):
        if key not in result:
            return f"{key}: expected, but this {result['outcome']} result has none"
        wanted, got = expect[key], result[key]
        if key == "values":
            wanted, got = expand(wanted), expand(got)
        if _plain(wanted) != _plain(got):
            return _locate(key, wanted, got)
    return None


def _plain(value: Any) -> Any:
    """Without the differences of spelling that a file may have where only the spec knows the type."""
    if isinstance(value, dict):
        return {key: _plain(expand(part) if key == "values" else part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, str):
        return int(value, 16) if re.fullmatch(r"-?0[xX][0-9a-fA-F]+", value) else value.casefold()
    return value


def _locate(path: str, wanted: Any, got: Any) -> str:
    """Narrow a difference down to its first entry."""
    if isinstance(wanted, dict) and isinstance(got, dict):
        differing = [
            key for key in wanted | got if _plain({key: wanted.get(key)}) != _plain({key: got.get(key)})
        ]
        at = min(differing, key=_plain) if path == "changed" else differing[0]
        return _locate(f"{path}.{at}", wanted.get(at, "no change"), got.get(at, "no change"))
    if isinstance(wanted, list) and isinstance(got, list) and (path == "events" or "values" in path):
        if len(wanted) != len(got):
            return f"{path}: expected {len(wanted)} entries, got {len(got)}"
        index = next(i for i in range(len(wanted)) if wanted[i] != got[i])
        return _locate(f"{path}[{index}]", wanted[index], got[index])
    wanted = hex(wanted) if type(wanted) is int and str(got).startswith("0x") else wanted
    return f"{path}: expected {_show(wanted)}, got {_show(got)}"


def _show(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
