"""The instruction that another is most like, and how the two differ."""

import json
from collections.abc import Iterable
from typing import Any

from concrete.pto import profile
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import WORD
from symbolic.pto.machine.encodings import identifier
from symbolic.pto.spec.records import instructions

_OWN = ("mnemonic", "name", "form_id", "catalog_indices")  # no two instructions share these


def nearest(spec: Spec, op: str, among: Iterable[str]) -> str | None:
    """Of those in its area: one with its handler if any has, then with its arguments, then with its words."""
    recorded, ours = instructions(spec), _traits(spec, op)

    def words(name: str) -> set[str]:
        return set(WORD.findall(spec.sources[recorded[name].file].replace(name, "")))

    own = words(op)

    def likeness(name: str) -> tuple[bool, bool, float]:
        theirs, shared = _traits(spec, name), len(own & words(name)) / len(own | words(name))
        handler, arguments = (ours.get(key) == theirs.get(key) for key in (profile.HANDLER_KEY, "arguments"))
        return handler, arguments, shared

    others = (name for name in among if name != op and recorded[name].area is recorded[op].area)
    return max(sorted(others), key=likeness, default=None)


def shares_a_handler(spec: Spec, op: str, other: str) -> bool:
    return _traits(spec, op).get(profile.HANDLER_KEY) == _traits(spec, other).get(profile.HANDLER_KEY)


def differences(spec: Spec, op: str, other: str) -> list[str]:
    """In their records, prose aside, and in the code that names only one of them."""
    ours, theirs = _traits(spec, op), _traits(spec, other)
    said = [
        f"{key} is {_shown(ours.get(key))}, and {other}'s is {_shown(theirs.get(key))}"
        for key in ours | theirs
        if ours.get(key) != theirs.get(key)
    ]
    if "arguments" in ours and all(
        ours[key] == theirs.get(key) for key in (profile.HANDLER_KEY, "arguments")
    ):
        said.insert(0, f"it calls the same handler with the same arguments, so it computes what {other} does")
    naming = [_naming(spec, name) for name in (op, other)]
    for name, own in ((op, naming[0] - naming[1]), (other, naming[1] - naming[0])):
        said += [f"only {name} is named by {', '.join(sorted(own))}"] * bool(own)
    return said


def _naming(spec: Spec, op: str) -> set[str]:
    """The definitions outside its own file that mention its label."""
    own, labels = instructions(spec)[op].file, (each + identifier(op) for each in profile.OPERATION_LABELS)
    users = {name for label in labels for name in spec.mentioning(label)}
    return {name for name in users if spec.declarations[name][0].file != own}


def _traits(spec: Spec, op: str) -> dict[str, Any]:
    behaviour = dict(instructions(spec)[op].behaviour)
    first, *_ = behaviour.pop("catalog_records", None) or [{}]
    return {key: value for key, value in (behaviour | first).items() if key not in _OWN}


def _shown(value: object) -> str:
    return "none" if value is None else json.dumps(value, separators=(",", ":")).replace('"', "")
