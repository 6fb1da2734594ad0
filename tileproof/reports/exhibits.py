"""A case laid out for reading: facts, tiles and two values side by side, in no particular markup."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case
from concrete.pto.results import expand, start
from concrete.pto.vocabulary import OPS, Operand
from tileproof.grids import Grid, Position, case_grids, grid
from tileproof.reports import wording
from tileproof.results import Result

_MOST_CHARACTERS = 300  # of one fact; the case file has the rest
_SHOWN_ELSEWHERE = ("format", "id", "op", "property", "args", "tiles", "inputs", "expect")


@dataclass
class Exhibit:
    title: str
    facts: list[tuple[str, str]] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    sides: dict[str, str] = field(default_factory=dict)  # such as expected and actual


def of_result(result: Result) -> Exhibit:
    shown = Exhibit(f"{wording.title(result)}: {wording.label(result)}")
    detail, marks = result.detail, {}
    heads = {"claim" if result.counterexample else "reason": result.reason, "in": wording.place(result.where)}
    shown.facts = [(name, text) for name, text in heads.items() if text]
    match detail.get("element"):
        case [str(role), int(row), int(column)]:
            marks[role] = (row, column)
            shown.facts.append(("element", f"{role}, row {row}, column {column}"))
    if "address" in detail:
        shown.facts.append(("address", str(detail["address"])))
    if result.counterexample:
        add_case(shown, result.counterexample, marks)
    shown.sides = {side: _brief(detail[side]) for side in ("expected", "actual") if side in detail}
    return shown


def add_case(shown: Exhibit, data: Mapping[str, Any], marks: Mapping[str, Position]) -> None:
    """Add a case's operands and state, and the result in its `expect`."""
    shown.facts += [(key, _brief(value)) for key, value in data.items() if key not in _SHOWN_ELSEWHERE]
    if data.get("inputs"):
        shown.facts.append(("inputs", _brief(data["inputs"])))
    if "args" not in data:
        return
    try:
        case = parse_case(dict(data), "the case")
        scalars = {k: v for k, v in data["args"].items() if OPS[case.op].get(k) != Operand.TILE}
        rest = {k: v for k, v in (case.expect or {}).items() if v and k not in ("values", "padding")}
        shown.facts += [(name, _brief(v)) for name, v in (("operands", scalars), ("result", rest)) if v]
        shown.grids += case_grids(case, marks)
        shown.grids += result_grids(
            "destination afterwards", case, case.expect or {}, marks.get("destination")
        )
    except InputError as error:  # another revision of the spec may allow tiles that ours does not
        shown.facts.append(("tiles", f"not drawn: {error}"))


def result_grids(title: str, case: Case, result: Mapping[str, Any], mark: Position | None) -> list[Grid]:
    """The destination in a result that is shaped like `expect`, if it has one."""
    values, number = expand(result.get("values") or []), case.args.get("destination")
    if not values or not isinstance(number, int):
        return []
    valid = len(values), len(values[0])
    # A result lists the padding's values but not their places, so it can be drawn only if all alike.
    padding = result.get("padding") or []
    physical = start(case).tile(number).shape[:2] if len(padding) == 1 else valid

    def element(row: int, column: int) -> tuple[int, bool]:
        value = values[row][column] if row < valid[0] and column < valid[1] else padding[0]
        return (0, False) if value is None else (int(value, 16), True)

    return [grid(title, (*physical, *valid), element, mark)]


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        text = ", ".join(f"{key} = {_scalar(item)}" for key, item in value.items())
    else:
        text = _scalar(value)
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "..."


def _scalar(value: Any) -> str:
    if type(value) is int and value > 0xFFFF:
        return hex(value)
    return value if isinstance(value, str) else json.dumps(value).replace('"', "")
