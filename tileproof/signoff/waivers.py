"""The TOML file that accepts intended changes and known defects. docs/waivers.md has its format."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import tomli_w
from msgspec import Meta, Struct

from concrete.errors import InputError, resolve
from concrete.validation import validated
from symbolic.asl.folders import read_source
from symbolic.claims.properties import Property
from symbolic.kernel.changes import Change
from symbolic.kernel.runs.attempt import is_spared
from tileproof.proving import systems
from tileproof.proving.own import Own
from tileproof.signoff.record import (
    ALWAYS,
    GENERATED,
    ChangeVerdict,
    Definition,
    DefinitionKind,
    Json,
    OpVerdict,
    PropertyState,
    Regression,
    Signoff,
)
from tileproof.specs.hashing import digest
from tileproof.statuses import FAILS, HOLDS

Found = OpVerdict | Definition | Regression
_Known = Callable[[], Sequence[Property]]
_Text = Annotated[str, Meta(pattern=r"\S")]
_KINDS = ("changes", "may_change")
_VERDICTS = [verdict.value for verdict in ChangeVerdict]
# What `--accept-bounds` stands for. No file holds it, and it is never stale.
BOUNDS = {"accepts": ["what is equivalent within bounds"], "fingerprint": "any", "reason": "--accept-bounds"}
_ENTRY = re.compile(r"(?i)((?:property |definition )(?=\S+ \S)|)(\S+)( .*)")


class _WithIntent(Struct, forbid_unknown_fields=True, kw_only=True):
    when: _Text | None = None
    changes_only: list[_Text] | None = None


class _OfAChange(_WithIntent):
    """Accepts one cause, or a whole change, with what it was found to do."""

    fingerprint: _Text
    accepts: Annotated[list[_Text], Meta(min_length=1)]
    reason: _Text
    reference: _Text | None = None


class _OfAnOp(_WithIntent):
    op: _Text
    verdict: _Text
    fingerprint: _Text
    reason: _Text
    reference: _Text
    changes: list[str] | None = None
    may_change: list[str] | None = None


class _OfADefinition(Struct, forbid_unknown_fields=True):
    definition: _Text
    verdict: _Text
    fingerprint: _Text
    reason: _Text
    reference: _Text


class _OfADefect(Struct, forbid_unknown_fields=True):
    op: _Text
    property: _Text
    claim: _Text
    reason: _Text
    reference: _Text
    known: _Text | None = None


def read(
    file: Path, may_be_empty: bool = False, own: Own | None = None, of_specs: _Known = list
) -> list[Json]:
    """`of_specs` gives the properties that need no model, and is called only if a waiver may mean one."""
    try:
        content = tomllib.loads(read_source(file).removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not TOML: {error}") from None
    try:
        waivers = validated(content, dict[str, list[Json]]).pop("waiver", [])
        if content.keys() - {"waiver"}:
            raise InputError
    except InputError:
        raise InputError(f"{file}: expected only [[waiver]] tables") from None
    if not waivers and not may_be_empty:
        raise InputError(f"{file}: no [[waiver]] here; leave --waivers out if there are none")
    modelled = partial(systems.properties_of, systems.PTO, own)
    with suppress(InputError):
        return checked(waivers, file, modelled)
    return checked(waivers, file, lambda: [*modelled(), *of_specs()])


def checked(waivers: Sequence[Json], file: object, known: _Known | None = None) -> list[Json]:
    """Without the `known` properties, those that the waivers name are taken as they are spelt."""
    for number, waiver in enumerate(waivers, 1):
        try:
            _check(waiver, known)
        except InputError as error:
            raise InputError(f"{file}: waiver {number}: {error}") from None
    return list(waivers)


def _check(waiver: Json, known: _Known | None) -> None:
    kinds = f"a list of some of: {', '.join(Change)}"
    expected = {"reason": "some text", "reference": "an issue or ADR", **dict.fromkeys(_KINDS, kinds)}
    expected |= {"when": "an ASL condition", "changes_only": "a list of globals"}
    forms: dict[str, type[Struct]] = {
        "accepts": _OfAChange,
        "property": _OfADefect,
        "definition": _OfADefinition,
    }
    form: type[Struct] = next((form for key, form in forms.items() if key in waiver), _OfAnOp)
    validated(waiver, form, expected)
    for key in _KINDS:
        if not set(waiver.get(key, ())) <= set(Change):
            raise InputError(f"{key}: expected {kinds}")
    if "fingerprint" in waiver:
        waiver["fingerprint"] = waiver["fingerprint"].strip().lower()
    if "verdict" in waiver:
        waiver["verdict"] = resolve(waiver["verdict"], _VERDICTS, "verdict")
    if "property" in waiver and known:
        props = [prop for prop in known() if prop.id != "models-agree"]
        waiver["op"] = resolve(waiver["op"], dict.fromkeys(prop.op for prop in props), "op")
        ids = [prop.id for prop in props if prop.op == waiver["op"]]
        waiver["property"] = resolve(waiver["property"], ids, "property")


def respelt(waivers: Sequence[Json], file: object, names: Collection[str]) -> list[Json]:
    """With their subjects as the specs spell them, whose `names` may differ in letter case alone."""

    def entry(text: str) -> str:
        parts = _ENTRY.fullmatch(" ".join(text.split()))
        return f"{parts[1]}{_spelt(parts[2], names)}{parts[3]}" if parts else text

    found = []
    for number, waiver in enumerate(waivers, 1):
        try:
            if "accepts" in waiver:
                waiver = waiver | {"accepts": list(map(entry, waiver["accepts"]))}
            elif "verdict" in waiver:
                key = "op" if "op" in waiver else "definition"
                waiver = waiver | {key: _spelt(waiver[key], names, strict=key == "op")}
        except InputError as error:
            raise InputError(f"{file}: waiver {number}: {error}") from None
        found.append(waiver)
    return found


def _spelt(name: str, names: Collection[str], strict: bool = False) -> str:
    """A file or a record is not among the `names`, and is left as it is."""
    if name not in names and (strict or name.strip().casefold() in map(str.casefold, names)):
        return resolve(name, names, "op")
    return name


def _entry(found: Found) -> tuple[str, str, str]:
    """How the `accepts` of a whole change names it: a subject, and the words around it."""
    if isinstance(found, Regression):
        known = f" [{found.result.known}]" if found.result.known else ""
        return "property ", found.result.op, f" {found.result.property}{known} {found.state}"
    if isinstance(found, Definition):
        return "definition " * found.name.isidentifier(), found.name, f" {found.verdict}"
    return "", found.op, f" {found.verdict}" + " within bounds" * (found.verdict == ChangeVerdict.EQUIVALENT)


def _names(text: str, found: Found, before: str, subject: str, after: str) -> bool:
    """The letter case of a subject counts, unless that is a record's, whose name is mostly words of ours."""
    is_record = isinstance(found, Definition) and found.kind == DefinitionKind.RECORD
    text, subject = (" ".join(each.split()) for each in (text, subject))
    at = slice(len(before), len(before) + len(subject))
    return text.lower() == f"{before}{subject}{after}".lower() and (is_record or text[at] == subject)


def intent_of(waiver: Json) -> str:
    return digest([waiver.get("when"), waiver.get("changes_only")])[:16]


def is_intended(waiver: Json, row: OpVerdict) -> bool:
    """Whether the row's own `when` and `changes_only` show that it stays within the waiver's."""
    places = waiver.get("changes_only")
    is_within = places is None or all(is_spared(each, places) for each in row.changes_only or [""])
    return is_within and waiver.get("when", ALWAYS) in (ALWAYS, row.when)


def to_be_proved(waivers: Sequence[Json], row: OpVerdict, whole: str) -> Iterator[Json]:
    """Those that are for this row and this edit, and intend less than is known of it."""
    for waiver in waivers:
        is_named = waiver.get("op") == row.op or any(
            e.startswith(f"{row.op} ") for e in waiver.get("accepts", ())
        )
        if (
            is_named
            and waiver.get("fingerprint") in (whole, row.cause, row.fingerprint)
            and not is_intended(waiver, row)
        ):
            yield waiver


def _cause(found: Found, signoff: Signoff) -> str:
    """The fingerprint of as little of the change as is known to be behind it."""
    if isinstance(found, Regression):
        rows = (row for row in signoff.ops if row.op == found.result.op and not row.follows)
        return next((row.cause for row in rows if row.cause), signoff.fingerprint)
    return found.fingerprint if isinstance(found, Definition) else found.cause or signoff.fingerprint


def _accepts(waiver: Json, found: Found, signoff: Signoff) -> bool:
    if waiver == BOUNDS:
        return isinstance(found, OpVerdict) and found.verdict == ChangeVerdict.EQUIVALENT
    if isinstance(found, OpVerdict) and not (
        is_intended(waiver, found) or found.intents.get(intent_of(waiver))
    ):
        return False
    if "accepts" in waiver:
        same_edit, entry = (
            waiver["fingerprint"] in (signoff.fingerprint, _cause(found, signoff)),
            _entry(found),
        )
        return same_edit and any(_names(text, found, *entry) for text in waiver["accepts"])
    if isinstance(found, Regression):
        result = found.result
        stated = [waiver.get(key) for key in ("op", "property", "claim", "known")]
        refuted = found.state != PropertyState.UNDECIDED
        return refuted and stated == [result.op, result.property, result.reason, result.known]
    if waiver.get("fingerprint", "") not in (found.fingerprint, getattr(found, "cause", None)):
        return False
    if isinstance(found, OpVerdict) and found.follows:  # it needs no waiver, but one for it is not stale
        return waiver.get("op") == found.op
    if waiver.get("verdict") != found.verdict:
        return False
    if isinstance(found, Definition):
        return _names(waiver.get("definition", ""), found, "", found.name, "")
    # It must allow each kind of change that is not ruled out, and state none that is. So a run that
    # decides more of `may_change` accepts the same waiver. With no witness, no kind is at stake.
    allowed = {kind for key in _KINDS for kind in waiver.get(key, ())}
    possible = {*found.changes, *(found.undecided if found.findings else ())}
    return waiver.get("op") == found.op and set(waiver.get("changes", ())) <= possible <= allowed


def _findings(signoff: Signoff) -> Iterator[Found]:
    """All that a waiver could accept."""
    yield from (op for op in signoff.ops if not op.is_same)
    yield from (each for each in signoff.definitions if each.exposed)
    yield from (each for each in signoff.properties if each.needs_waiver)


def apply(signoff: Signoff, waivers: Sequence[Json]) -> None:
    signoff.given_waivers, used = list(waivers), set()
    for found in _findings(signoff):
        fitting = [waiver for waiver in waivers if _accepts(waiver, found, signoff)]
        found.waiver = fitting[0] if fitting else None
        used |= set(map(id, fitting))
    # An op is unchecked because of what the decoders are made from or may use. To accept all that accepts it.
    causes = [each.waiver for each in signoff.definitions if GENERATED in each.exposed]
    for op in signoff.ops:
        if op.verdict == ChangeVerdict.UNCHECKED and not op.waiver and causes and all(causes):
            op.waiver = causes[0]
    unused = (waiver for waiver in waivers if id(waiver) not in used)
    signoff.stale_waivers = [waiver for waiver in unused if _was_examined(waiver, signoff)]


def _was_examined(waiver: Json, signoff: Signoff) -> bool:
    """A waiver that accepts nothing is stale, unless this run left its subject out."""
    if signoff.is_partial or waiver == BOUNDS:
        return False
    if any(row.intents.get(intent_of(waiver)) is False for row in signoff.ops):  # then that row fails
        return False
    if "accepts" in waiver:
        of_properties = all(each.lower().startswith("property ") for each in waiver["accepts"])
        if waiver["fingerprint"] == signoff.fingerprint or of_properties:
            return not signoff.only and signoff.properties_checked
        return not signoff.only or any(
            entry.startswith(f"{op} ") for entry in waiver["accepts"] for op in signoff.only
        )
    chosen = not signoff.only or waiver.get("op", waiver.get("definition")) in signoff.only
    return chosen and (signoff.properties_checked or "property" not in waiver)


def unaccepted(signoff: Signoff, unproved: bool = True) -> list[str]:
    return list(dict.fromkeys("".join(_entry(each)) for each in _unaccepted(signoff, unproved)))


def _unaccepted(signoff: Signoff, unproved: bool) -> list[Found]:
    """What prevents status 0, or only what of that was shown.

    An `unchecked` op follows its definitions, unless it was asked for.
    """
    follow = not signoff.only and any(GENERATED in each.exposed for each in signoff.binding_definitions())
    ops = [op for op in signoff.ops if not follow or op.verdict != ChangeVerdict.UNCHECKED]
    found: list[Found] = [*ops, *signoff.binding_definitions(), *signoff.properties]
    return [each for each in found if each.status() != HOLDS and (unproved or _was_shown(each))]


def _was_shown(found: Found) -> bool:
    """To waive what the decoders may use is to waive each op that is `unchecked` because of it."""
    return found.status() == FAILS and not (isinstance(found, Definition) and GENERATED in found.exposed)


def drafts(
    signoff: Signoff, reason: str = "", reference: str | None = "", unproved: bool = True
) -> list[Json]:
    """One waiver for each cause and condition. With a blank reason or reference, it is refused."""
    found, said = list[Json](), {"reason": reason} | ({} if reference is None else {"reference": reference})
    for each in () if signoff.is_partial else _unaccepted(signoff, unproved):
        wanted: Json = {"fingerprint": _cause(each, signoff)}
        if isinstance(each, OpVerdict):
            wanted |= {"when": None if each.when == ALWAYS else each.when, "changes_only": each.changes_only}
        waiver = next((w for w in found if all(w.get(key) == value for key, value in wanted.items())), None)
        if not waiver:
            intent = {key: value for key, value in wanted.items() if value}
            found.append(waiver := {"fingerprint": "", **said} | intent | {"accepts": []})
        waiver["accepts"] = list(dict.fromkeys([*waiver["accepts"], "".join(_entry(each))]))
    return found


def without_history(waivers: Sequence[Json], earlier: bytes | None) -> list[Json]:
    """`earlier` is the file as the old revision has it. What that has was accepted for an earlier change."""
    with suppress(tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError, InputError):
        history = validated(tomllib.loads((earlier or b"").decode("utf-8-sig")), dict[str, list[Json]])
        spelt = [_spelling(each) for each in history.get("waiver", [])]
        return [each for each in waivers if _spelling(each) not in spelt]
    return list(waivers)


def _spelling(waiver: Json) -> Json:
    """Reading a waiver changes the letter case of some of its values."""
    return {key: str(value).strip().lower() for key, value in waiver.items()}


def as_toml(waivers: Sequence[Json]) -> str:
    return "\n".join(f"[[waiver]]\n{tomli_w.dumps(each)}" for each in waivers)


def appended(file: Path, waivers: Sequence[Json]) -> str:
    """The text of the file with these waivers too. It keeps what it has, comments included."""
    before = read_source(file) if file.exists() else ""
    added = ("" if not before.strip() else "\n" if before.endswith("\n") else "\n\n") + as_toml(waivers)
    added = added.replace("\n", "\r\n") if "\r\n" in before else added
    try:
        tomllib.loads(before.removeprefix("\ufeff") + added)
    except tomllib.TOMLDecodeError:
        raise InputError(f"{file}: cannot add to it; write its waivers as [[waiver]] tables") from None
    return before + added
