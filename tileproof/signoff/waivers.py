"""The TOML file that accepts intended changes and known defects. docs/signoff.md has its format."""

import json
import tomllib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from concrete.errors import InputError
from concrete.pto.casefile.fields import suggestion
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import read_source
from tileproof import systems
from tileproof.signoff.record import ADDED, DIFFERS, REFINES, RETIRED, Json, OpVerdict, Regression, Signoff

_REQUIRED = ("op", "reason", "reference")
_OF_A_CHANGE = ("verdict", "changes", "may_change", "fingerprint")
_OF_A_DEFECT = ("property", "claim", "known")
_KINDS, _OPTIONAL = ("changes", "may_change"), ("known", "may_change")
_VERDICTS = (DIFFERS, REFINES, ADDED, RETIRED)


def read(file: Path) -> list[Json]:
    try:
        content = tomllib.loads(read_source(file).removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not TOML: {error}") from None
    waivers = content.get("waiver", [])
    if (
        content.keys() - {"waiver"}
        or not isinstance(waivers, list)
        or not all(type(w) is dict for w in waivers)
    ):
        raise InputError(f"{file}: expected only [[waiver]] tables")
    if not waivers:
        raise InputError(f"{file}: no [[waiver]] here; leave --waivers out if there are none")
    for number, waiver in enumerate(waivers, 1):
        try:
            _check(waiver)
        except InputError as error:
            raise InputError(f"{file}: waiver {number}: {error}") from None
    return waivers


def _check(waiver: Json) -> None:
    from tileproof.pto.comparing.changes import CHANGES

    own = _OF_A_DEFECT if "property" in waiver else _OF_A_CHANGE
    for key, value in waiver.items():
        if key not in (*_REQUIRED, *own):
            raise InputError(f"unknown key {key!r}; {suggestion(key, (*_REQUIRED, *own))}")
        if key in _KINDS and not (isinstance(value, list) and all(each in CHANGES for each in value)):
            raise InputError(f"{key}: expected a list of some of: {', '.join(CHANGES)}")
        if key not in _KINDS and not (isinstance(value, str) and value.strip()):
            raise InputError(f"{key}: expected {'an issue or ADR' if key == 'reference' else 'some text'}")
    if missing := [key for key in (*_REQUIRED, *own) if key not in waiver and key not in _OPTIONAL]:
        raise InputError(f"it lacks {', '.join(missing)}; a sign-off that fails prints the waiver to fill in")
    if "property" in waiver:
        props = [prop for prop in systems.properties_of(systems.PTO) if prop.id != "models-agree"]
        waiver["op"] = systems.resolve(waiver["op"], dict.fromkeys(prop.op for prop in props), "op")
        ids = [prop.id for prop in props if prop.op == waiver["op"]]
        waiver["property"] = systems.resolve(waiver["property"], ids, "property")
    else:
        waiver["op"] = systems.resolve(waiver["op"], OPS, "op")
        waiver["verdict"] = systems.resolve(waiver["verdict"], _VERDICTS, "verdict")


def _subject(found: OpVerdict | Regression) -> Json:
    """The narrowest waiver for this, without its reason and reference."""
    if isinstance(found, OpVerdict):
        return {
            "op": found.op,
            "verdict": found.verdict,
            "changes": sorted(found.changes),
            **({"may_change": sorted(found.undecided)} if found.undecided else {}),
            "fingerprint": found.fingerprint,
        }
    result = found.result
    subject = {"op": result.op, "property": result.property, "claim": result.reason}
    return subject | ({"known": result.known} if result.known else {})


def _accepts(waiver: Mapping[str, Any], subject: Json) -> bool:
    """It must allow each kind of change that is not ruled out, and state none that is.

    So a faster machine, which decides more of `may_change`, accepts the same waiver.
    """
    allowed, possible = ({kind for key in _KINDS for kind in each.get(key, ())} for each in (waiver, subject))
    named = {*waiver, *subject} - {*_KINDS, "reason", "reference"}
    return (
        all(waiver.get(key) == subject.get(key) for key in named)
        and set(waiver.get("changes", ())) <= possible <= allowed
    )


def _waivable(signoff: Signoff) -> list[OpVerdict | Regression]:
    return [*(op for op in signoff.ops if op.is_change), *(p for p in signoff.properties if p.needs_waiver)]


def apply(signoff: Signoff, waivers: Sequence[Json], ops: Collection[str]) -> None:
    """A waiver that accepts nothing is stale, unless the user left its op, or all properties, out."""
    used = set()
    for found in _waivable(signoff):
        found.waiver = next((waiver for waiver in waivers if _accepts(waiver, _subject(found))), None)
        used.add(id(found.waiver))
    signoff.stale_waivers = [
        waiver
        for waiver in waivers
        if id(waiver) not in used
        and waiver["op"] in ops
        and (signoff.properties_checked or "property" not in waiver)
    ]


def drafts(signoff: Signoff) -> str:
    """The waivers that would accept what fails. They are refused until their blanks are filled in."""
    subjects = [
        _subject(found) | {"reason": "", "reference": ""} for found in _waivable(signoff) if not found.waiver
    ]
    tables = ("\n".join(f"{key} = {json.dumps(value)}" for key, value in each.items()) for each in subjects)
    return "\n\n".join(f"[[waiver]]\n{table}" for table in tables)
