"""A function's counterexample as JSON."""

import re
from typing import Any

from symbolic.asl.paths import Variables
from symbolic.asl.typed_values import to_datum
from symbolic.equivalence.counterexamples import Counterexample
from symbolic.equivalence.replay import Ending
from symbolic.kernel.runs.alignment import Alignment

_MOST_SHOWN = 16  # of the places that end up different


def described(revisions: Alignment, found: Counterexample) -> dict[str, Any]:
    """The counterexample as JSON. Globals are given by path, and only where they differ from the start."""
    call = found.call
    signature = revisions.signature(call.function, call.widths)
    variables = Variables(
        others={name: revisions.global_layout(name).type for name in (*found.globals, *found.unequal)}
    )
    initial = {name: revisions.initial(name) for name in found.globals}
    finals = [{name: ending.globals[name] for name in found.unequal} for ending in found.endings]
    paths = list(variables.changes(finals[0], finals[1], runs=False))[:_MOST_SHOWN]

    def result(ending: Ending, final: dict[str, Any]) -> dict[str, Any]:
        if failure := ending.failure:
            return {"outcome": "spec_error", "reason": failure.reason, "where": failure.site._asdict()}
        of = ending.exception or (signature.result and signature.result.type)
        value = {"thrown" if ending.exception else "returned": to_datum(ending.value, of)} if of else {}
        state = {"globals": {path: variables.read(final, path) for path in paths}} if paths else {}
        outcome = f"throws {ending.exception}" if ending.exception else "ok"
        return {
            "outcome": outcome,
            **value,
            **state,
            **({"printed": ending.printed} if ending.printed else {}),
        }

    routine = call.function.old
    arguments = zip(routine.names, found.arguments, signature.arguments, strict=True)
    return {
        "function": call.name,
        "args": dict(zip(routine.widths, call.widths, strict=True))
        | {name: to_datum(value, layout.type) for name, value, layout in arguments},
        "globals": variables.changes(initial, found.globals),
        "old": result(found.endings[0], finals[0]),
        "new": result(found.endings[1], finals[1]),
    }


def numbers(data: Any) -> list[int]:
    """Every number in such JSON, for a search to try as an operand."""
    if isinstance(data, dict | list):
        return [n for each in (data.values() if isinstance(data, dict) else data) for n in numbers(each)]
    if isinstance(data, str) and re.fullmatch("0x[0-9a-f]+", data):
        return [int(data, 16)]
    return [data] if type(data) is int else []
