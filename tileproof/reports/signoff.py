"""The document of a sign-off: what changed, definition by definition, and a count of the rest."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict

from concrete.pto import profile
from symbolic.asl.paths import flattened
from symbolic.pto.spec.records import Area
from tileproof.cases import function_cases
from tileproof.proving.results import ShapeScope
from tileproof.reports import causes, proofs, prose
from tileproof.reports import exhibits as pto
from tileproof.reports.document import Check, Document, Exhibit, LineNote, Row, Section, Tone, grouped
from tileproof.signoff import waivers
from tileproof.signoff.overridden import WITHOUT_CONFIG
from tileproof.signoff.record import (
    BUILD,
    GENERATED,
    BrokenTest,
    ChangedPlace,
    ChangeVerdict,
    Definition,
    EditKind,
    Json,
    OpVerdict,
    PropertyState,
    Regression,
    ShownChange,
    Signoff,
)
from tileproof.signoff.waivers import Found
from tileproof.signoff.whole.verdicts import LEFT_OPEN
from tileproof.specs.building import DECODERS
from tileproof.statuses import FAILS, HOLDS, UNDECIDED
from tileproof.text import brief, count, some
from tileproof.workers import INTERRUPTED

# A short report has this many of each. `--verbose`, the page and the JSON have them all.
_MOST_DEFINITIONS, _MOST_WITNESSES, _MOST_ACCEPTED = 12, 12, 30
_MOST_ALIKE = 2  # witnesses of one kind, with the same changed definitions behind them
_IN_WORDS = {
    "legality widened": "operands that were illegal are now legal",
    "legality narrowed": "operands that were legal are now illegal",
    "result": "the same operands give another result",
    "fault": "the same operands fault differently",
    "spec error introduced": "the new revision trips an assertion or a range check",
    "spec error removed": "the old revision trips an assertion or a range check, and the new does not",
}


def _tone(found: Found) -> Tone:
    if isinstance(found, OpVerdict) and found.follows:
        return Tone.KNOWN
    if found.waiver or (isinstance(found, Regression) and found.result.counterexample and not found.status()):
        return Tone.KNOWN
    if isinstance(found, Definition) and not found.is_harmless:
        return Tone.BAD if found.verdict.is_change else Tone.OPEN
    return Tone.of(found.status())


def _label(found: Found) -> str:
    if isinstance(found, Regression):
        state, shown = str(found.state), found.state != PropertyState.UNDECIDED
        bounded = found.state == PropertyState.HOLDS and found.result.scope == ShapeScope.BOUNDED
    else:
        state, shown = str(found.verdict), found.verdict.is_change
        proved = found.verdict in (ChangeVerdict.EQUIVALENT, ChangeVerdict.REFINES)
        bounded = isinstance(found, OpVerdict) and proved and found.scope == ShapeScope.BOUNDED
    waived = "" if not found.waiver else ", waived" if shown else ", waived, not proved"
    return state + " within bounds" * bounded + waived


def _about(op: OpVerdict) -> str:
    if op.follows:
        how = "which commits a bundle as it does" if op.follows == [profile.COMMIT] else "which it can commit"
        return f"proved to be the same but for {some(op.follows, 6)}, {how}"
    if op.verdict == ChangeVerdict.ADDED:
        return "; ".join(causes.of_a_new_op(op))
    if op.verdict == ChangeVerdict.EQUIVALENT and op.by == "solver":
        return "proved for all shapes" if op.is_same else f"proved only with: {'; '.join(op.bounds)}"
    if op.verdict == ChangeVerdict.EQUIVALENT:
        return (
            "what it reaches is equivalent" if op.definitions else "no definition that it reaches has changed"
        )
    every_other = {*op.changes, *op.undecided} >= _IN_WORDS.keys() and op.undecided[1:]
    others = "any other kind of change" if every_other else ", ".join(op.undecided)
    undecided = f"not ruled out: {others}" if op.findings and others else ""
    late = "a solver timed out" if op.timed_out and "timed out" not in (op.reason or "") else ""
    reason = None if undecided and op.reason == LEFT_OPEN else op.reason
    return "; ".join(filter(None, [", ".join(op.changes), undecided, reason, late, *causes.condition(op)]))


def _rows(ops: Iterable[OpVerdict]) -> Iterator[Row]:
    """Ops that fare alike share a row."""
    alike: dict[tuple[str, Tone, str], list[OpVerdict]] = {}
    for op in sorted(ops, key=lambda op: op.verdict.rank):
        alike.setdefault((_label(op), _tone(op), "" if op.is_same else _about(op)), []).append(op)
    for (label, tone, about), found in alike.items():
        if len(found) == 1:
            yield Row(found[0].op, label, tone, _about(found[0]))
        else:
            names = some([op.op for op in found])
            yield Row(count(len(found), "op"), label, tone, f"{names}: {about}" if about else names)


def _group(definition: Definition, ops: Sequence[OpVerdict], verbose: bool | None) -> Section:
    where = f"{definition.change} at {definition.file}:{definition.line}"
    verdict = "" if definition.verdict == ChangeVerdict.ADDED else f": {_label(definition)}"
    section = Section(f"{definition.name}, {where}{verdict}", _tone(definition), verbose=verbose)
    section.code, section.language, section.rows = definition.diff, "diff", list(_rows(ops))
    section.lines = [f"Why: {definition.reason}"] if definition.reason else []
    shown = definition.counterexample
    # Beside an instruction's witness, a state that no program need reach only distracts.
    if shown and not (shown["globals"] and any(op.findings for op in ops)):
        start = f", starting with {brief(shown['globals'])}" if shown["globals"] else ""
        section.lines += [f"By itself it differs on {_call(shown)}{start}"]
        section.lines += [f"  {side}: {text}" for side, text in _endings(shown["old"], shown["new"]).items()]
    section.lines += [_exposure(definition)] if definition.exposed else []
    return section


def _call(case: Json) -> str:
    return f"{case['function']}({brief(case['args'])})"


def _endings(old: Json, new: Json) -> dict[str, str]:
    """Of a function's counterexample. A large result is shown only where the two differ."""
    values = [flattened({"result": each["returned"]}) if "returned" in each else {} for each in (old, new)]

    def in_words(ending: Json, ours: Json, theirs: Json) -> str:
        if ending["outcome"] == function_cases.FAILS:
            return f"fails in {proofs.place(ending['where'])}: {ending['reason']}"
        unequal = {path: value for path, value in ours.items() if theirs.get(path) != value}
        parts = {
            "returns": ours.get("result", unequal),
            "with": ending.get("thrown"),
            "leaves": ending.get("globals"),
            "prints": ending.get("printed"),
        }
        said = [f"{verb} {brief(value)}" for verb, value in parts.items() if value not in (None, {})]
        return ", ".join([ending["outcome"]] * (ending["outcome"] != "ok") + said) or "completes"

    return {"old": in_words(old, *values), "new": in_words(new, *values[::-1])}


def _exposure(definition: Definition) -> str:
    if definition.exposed == [WITHOUT_CONFIG]:
        return "Its declared value changed, and --config overrides that. Sign it off with no --config for it"
    if GENERATED in definition.exposed:
        return f"The generated decoders depend on it and were not compared: {BUILD}"
    does = "changes" if definition.shown_outside else "may change"
    return f"Outside the instructions, it {does} {', '.join(definition.exposed)}"


def _what_changed(signoff: Signoff) -> Iterator[Section]:
    reaching: dict[str, list[OpVerdict]] = {}
    for op in signoff.ops:
        for place in op.definitions:
            reaching.setdefault(place.name, []).append(op)
    chosen = [each for each in signoff.definitions if not signoff.only or each.name in reaching]
    chosen.sort(key=lambda each: (each.is_harmless, bool(each.waiver), each.verdict.rank))
    for number, each in enumerate(chosen):
        yield _group(each, reaching.get(each.name, ()), None if number < _MOST_DEFINITIONS else True)
    more: dict[tuple[str, Tone], list[str]] = {}
    for each in chosen[_MOST_DEFINITIONS:]:
        more.setdefault((_label(each), _tone(each)), []).append(each.name)
    rows = [Row(count(len(names), "definition"), *key, some(names)) for key, names in more.items()]
    yield Section("Also changed (--verbose shows each)", rows=rows, verbose=False)
    unasked = [each.name for each in signoff.definitions if signoff.only and each.name not in reaching]
    yield Section("Changed outside the ops that were asked for", lines=[some(unasked)] if unasked else [])
    for verbose, shown in ((False, chosen[:_MOST_DEFINITIONS]), (True, chosen)):
        listed = {op.op for each in shown for op in reaching.get(each.name, ())}
        rest = (op for op in signoff.ops if op.op not in listed)
        yield Section("Other ops" if listed else "Ops", rows=list(_rows(rest)), verbose=verbose)


def _places(places: Sequence[ChangedPlace]) -> str:
    return some([f"{each.name} ({each.file}:{each.line})" for each in places], 4)


def _witness(op: OpVerdict, finding: ShownChange) -> Exhibit:
    shown = Exhibit(f"{op.op} {_label(op)}: {_IN_WORDS.get(finding.change, finding.change)}", _tone(op))
    shown.facts = [("changed", _places(op.definitions))] if op.definitions else []
    if finding.outside_waiver:
        shown.facts.append(("waiver", "this case lies outside its `when` or its `changes_only`"))
    if finding.only_in:
        shown.facts.append(("permitted", f"only the {finding.only_in} revision can give its result below"))
    case = {key: value for key, value in finding.witness.items() if key not in ("expect", "inputs")}
    if function_cases.is_one(case):
        shown.facts.append(("call", _call(case)))
        shown.facts += [("starts with", brief(case["globals"]))] if case["globals"] else []
        shown.sides = _endings(finding.old, finding.new)
    else:
        _add_case(shown, case, finding)
    tests = {f"{op.op}'s ASL test": op.test, "a test that only the new revision passes": op.reverse_test}
    shown.facts += [(name, file) for name, file in tests.items() if file and finding is op.telling[0]]
    return shown


def _add_case(shown: Exhibit, case: Json, finding: ShownChange) -> None:
    proofs.add_case(shown, case, {})
    if finding.fields:
        shown.facts.insert(
            [name for name, _ in shown.facts].index("instruction") + 1, ("fields", brief(finding.fields))
        )
    if "args" in case:
        pto.add_results(shown, case, finding.old, finding.new)
    if not pto.is_modelled(case) and finding.old["outcome"] != finding.new["outcome"]:
        return  # every other difference follows from that one
    told = finding.old.get("globals", {}).keys() & finding.new.get("globals", {}).keys()
    shown.facts += [
        (at, f"old {old}, new {new}") for at, (old, new) in finding.state.items() if at not in told
    ]


def _blamed(each: Regression) -> tuple[str, str]:
    """An op and a property. A law is filed under one of its ops, which need not be the one that changed."""
    name = proofs.title(each.result).removeprefix(f"{each.result.op} ")
    if each.changed_ops and each.result.op not in each.changed_ops:
        return ", ".join(each.changed_ops), f"{name} (a law with {each.result.op}, which has not changed)"
    return each.result.op, name


def _counterexample(each: Regression) -> Exhibit:
    shown = proofs.exhibit(each.result)
    if each.changed_ops and each.result.op not in each.changed_ops:  # its place is in the other op
        shown.facts = [fact for fact in shown.facts if fact[0] != "in"]
    shown.title, shown.tone = f"{' '.join(_blamed(each))}: {_label(each)}", _tone(each)
    return shown


def _property_rows(signoff: Signoff) -> list[Row]:
    rows = (Row(_blamed(p)[0], _label(p), _tone(p), _blamed(p)[1]) for p in signoff.properties)
    return grouped(sorted(rows, key=lambda row: row.name))


def _evidence(heading: str, exhibits: Sequence[tuple[Hashable, Exhibit]]) -> Iterator[Section]:
    """Each exhibit comes with its kind. A short report has a few of each, or one change would fill it."""
    failing = [(kind, each) for kind, each in exhibits if each.tone in (Tone.BAD, Tone.OPEN)]
    seen, turns = Counter[Hashable](), []
    for kind, _ in failing:
        turns.append(seen[kind])
        seen[kind] += 1
    first = sorted((n for n, turn in enumerate(turns) if turn < _MOST_ALIKE), key=turns.__getitem__)
    chosen = [failing[n][1] for n in sorted(first[:_MOST_WITNESSES])]
    cut = [f"{len(chosen)} of {len(failing)}; --verbose shows all"] * (len(chosen) < len(failing))
    yield Section(heading, lines=cut, exhibits=chosen, verbose=False)
    yield Section(heading, exhibits=[each for _, each in exhibits], verbose=True)


def _waiver_line(waiver: Json) -> str:
    name, state = (
        waiver.get("op") or waiver.get("definition"),
        waiver.get("property") or waiver.get("verdict"),
    )
    subject = some(waiver["accepts"], 4) if "accepts" in waiver else f"{name} {state}"
    return f"{subject}: {waiver['reason']}" + (f" ({waiver['reference']})" if waiver.get("reference") else "")


def _shared(entries: Iterable[tuple[str, list[str]]]) -> list[str]:
    owners: dict[str, dict[str, None]] = {}
    for op, lines in entries:
        for line in lines:
            owners.setdefault(line, {})[op] = None
    return [f"{line} ({some(list(ops))})" for line, ops in owners.items()]


def _notes(signoff: Signoff) -> Iterator[Section]:
    """What limits the verdicts."""
    found: list[Found] = [*signoff.ops, *signoff.definitions, *signoff.properties]
    bounds = [(op.op, op.bounds) for op in signoff.ops] + [
        (p.result.op, p.result.bounds) for p in signoff.properties
    ]
    notes = {
        "Missing shards": [str(index) for index in signoff.missing_shards],
        "Stale waivers, which accept nothing here; delete them": list(
            map(_waiver_line, signoff.stale_waivers)
        ),
        "Waived": list(dict.fromkeys(_waiver_line(each.waiver) for each in found if each.waiver)),
        "Not checked": signoff.not_checked
        + ["any property: --no-properties"] * (not signoff.properties_checked),
        "Tests of the new behaviour, to commit": [file for op in signoff.ops for file in op.new_tests],
        "Set-up": signoff.setup,
        "In neither revision": [", ".join(signoff.absent)] if signoff.absent and signoff.only else [],
        "Bounds": _shared(bounds),
        "Assumptions": _shared((op.op, op.assumptions) for op in signoff.ops),
        "Scope": [pto.SCOPE],
        "Warnings": signoff.warnings,
    }
    for heading, lines in notes.items():
        yield Section(heading, lines=lines, verbose=heading in ("Assumptions", "Scope") or None)
    if drafts := waivers.drafts(signoff):
        left = waivers.unaccepted(signoff)
        unproved = left != waivers.unaccepted(signoff, unproved=False)
        advice = "To accept this change, run again with --accept REASON" + " --accept-unproved" * unproved
        if len(left) + 5 * len(drafts[1:]) > _MOST_ACCEPTED:
            yield Section(
                advice, lines=[f"It writes {count(len(drafts), 'waiver')} for these {len(left)} findings."]
            )
        else:
            code = waivers.as_toml(drafts).splitlines()
            yield Section(f"{advice}, or fill this in for --waivers", code=code, language="toml")


def headline(signoff: Signoff) -> str:
    """It names whatever was not proved, waived or not."""
    if not (signoff.ops or signoff.is_partial or signoff.binding_definitions()):
        return "Nothing ran"
    ops: dict[str, list[OpVerdict]] = {}
    for op in sorted(signoff.ops, key=lambda op: (ChangeVerdict.FOLLOWS if op.follows else op.verdict).rank):
        ops.setdefault("only through those" if op.follows else _label(op), []).append(op)
    parts = [
        f"{len(found)} {label}" + ("" if found[0].is_same else f" ({some([op.op for op in found], 3)})")
        for label, found in ops.items()
    ]
    definitions: dict[str, list[str]] = {}
    for each in signoff.binding_definitions():
        definitions.setdefault(_label(each), []).append(each.name)
    parts += [
        f"{count(len(names), 'definition')} {label.replace('differs', 'differ', len(names) > 1)}"
        f" ({some(names, 5)})"
        for label, names in definitions.items()
    ]
    states = Counter(
        _label(each) for each in signoff.properties if each.needs_waiver or each.state == PropertyState.FIXED
    )
    parts += [f"{n} {'property' if n == 1 else 'properties'} {state}" for state, n in states.items()]
    gaps = {
        "broken test": len(signoff.broken_tests),
        "stale waiver": len(signoff.stale_waivers),
        "missing shard": len(signoff.missing_shards),
    }
    parts += [count(number, name) for name, number in gaps.items() if number]
    verdict = {HOLDS: "Signed off", FAILS: "Not signed off", UNDECIDED: "Undecided"}[signoff.status()]
    if signoff.shard:
        state = "leaves the sign-off to `merge`" if signoff.status() == HOLDS else f"is {verdict.lower()}"
        verdict = f"Shard {signoff.shard.index}/{signoff.shard.count} {state}"
    if new := causes.new_since_waivers(signoff):
        parts.insert(0, f"new since your waivers: {some(new, 8)}")
    parts = [INTERRUPTED] * signoff.interrupted + parts
    limit = f" for {some(signoff.only, 5)} alone" if signoff.only else ""
    return f"{verdict}{limit}{proofs.under(signoff.config)}: {'; '.join(parts) or 'nothing to decide'}"


def _provenance(signoff: Signoff) -> str:
    old, new = (
        each.name + (f" ({each.commit[:8]})" if each.commit and each.commit[:8] not in each.name else "")
        for each in (signoff.old, signoff.new)
    )
    solvers = ", ".join(f"{name} {version}" for name, version in signoff.solvers.items())
    return f"From {old} to {new}, with tileproof {signoff.tool.get('version')}, {solvers}"


def _where(places: Iterable[ChangedPlace]) -> Json | None:
    return next((asdict(each) for each in places if each.change != EditKind.REMOVED), None)


def _broken(test: BrokenTest) -> str:
    return test.error if test.error.startswith(test.file) else f"{test.file}: {test.error}"


def _on_causes(signoff: Signoff) -> Iterator[LineNote]:
    """One for the instructions that fare alike by one cause, at its line. The changed ones come first."""
    places, alike = {each.name: each.place for each in signoff.definitions}, dict[Hashable, list[OpVerdict]]()
    for op in sorted(signoff.ops, key=lambda op: (op.verdict.rank, op.area == Area.BLOCK)):
        is_leading = op.status() != HOLDS or (op.waiver and not op.follows)
        if is_leading and (signoff.only or op.verdict != ChangeVerdict.UNCHECKED):
            alike.setdefault((_label(op), *(op.causes or [op.op])), []).append(op)
    for first, *others in alike.values():
        own = [places[name] for name in first.causes if name in places] or first.definitions
        own = sorted(own, key=lambda place: place.file == DECODERS)  # no pull request shows that file
        title = f"{some([op.op for op in (first, *others)], 6)} {_label(first)}"
        about = f"{first.op}: " * bool(others) + (_about(first) or first.verdict)
        yield LineNote(_tone(first), title, about, first.where if first.sibling else _where(own))


def document(signoff: Signoff) -> Document:
    checks: list[Check] = []
    notes = [LineNote(Tone.GOOD, "tileproof", warning) for warning in signoff.warnings]
    witnesses: list[tuple[Hashable, Exhibit]] = []
    refutations: list[tuple[Hashable, Exhibit]] = []
    for op in sorted(signoff.ops, key=lambda op: op.verdict.rank):
        drawn = [_witness(op, finding) for finding in op.telling]
        behind = tuple(place.name for place in op.definitions)
        witnesses += zip([(op.area, behind, finding.change) for finding in op.telling], drawn, strict=True)
        checks.append(
            Check(f"signoff.{op.op}", "verdict", _tone(op), f"{_label(op)}: {_about(op)}", drawn, op.seconds)
        )
    notes += _on_causes(signoff)
    for each in signoff.properties:
        result, tone = each.result, _tone(each)
        drawn = [_counterexample(each)] if tone != Tone.GOOD else []
        refutations += [(shown.title, shown) for shown in drawn]
        name, why = proofs.title(result).removeprefix(f"{result.op} "), proofs.explanation(result)
        checks.append(
            Check(f"signoff.{result.op}", name, tone, f"{_label(each)}: {why}", drawn, result.seconds)
        )
        notes += [LineNote(tone, drawn[0].title, why, result.where)] if each.status() != HOLDS else []
    for one in signoff.binding_definitions():
        why = _exposure(one)
        notes.append(LineNote(_tone(one), f"{one.name} {_label(one)}", why, _where([one.place])))
        checks.append(Check("signoff.definitions", one.name, _tone(one), f"{_label(one)}: {why}"))
    gaps = [(Tone.BAD, "Stale waiver", _waiver_line(waiver)) for waiver in signoff.stale_waivers]
    gaps += [(Tone.OPEN, f"shard {index}", "it is missing") for index in signoff.missing_shards]
    gaps += [(Tone.OPEN, "tileproof", INTERRUPTED)] * signoff.interrupted
    gaps += [(Tone.OPEN, "tileproof", "nothing ran")] * (headline(signoff) == "Nothing ran")
    checks += [Check("tileproof", name, tone, message) for tone, name, message in gaps]
    tests = [Row(e.file, e.result, Tone.of(e.status()), e.error) for e in signoff.broken_tests]
    checks += [Check("signoff.tests", each.name, each.tone, each.more) for each in tests]
    notes += [LineNote(e.tone, "This test passed before", e.more, {"file": e.name, "line": 1}) for e in tests]
    sections = [
        causes.summary(signoff),
        Section(
            "Tests of the spec that passed before", Tone.BAD, lines=list(map(_broken, signoff.broken_tests))
        ),
        *prose.sections(signoff),
        *_what_changed(signoff),
        *_evidence("Inputs that show the change", witnesses),
        Section("Properties on the new revision", rows=_property_rows(signoff)),
        *_evidence("Properties that do not hold", refutations),
        *_notes(signoff),
    ]
    head = "tileproof sign-off", headline(signoff), Tone.of(signoff.status()), _provenance(signoff)
    return Document(*head, sections, checks, [*(LineNote(*gap) for gap in gaps), *notes], signoff.new.root)
