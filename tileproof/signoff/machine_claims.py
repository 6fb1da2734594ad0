"""The claims about the machine that a change newly breaks.

A change that can break one fails the sign-off by its rows or its definitions already. So the claims are only
searched for a counterexample, on the instructions that the change touches, and `prove machine` proves them.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import product

from concrete.errors import InputError
from concrete.pto import profile
from symbolic import effort
from symbolic.asl.graphs import closure
from symbolic.asl.spec import Spec
from symbolic.pto.machine.encodings import Encodings, identifier
from symbolic.pto.spec.operations import DISPATCHERS
from symbolic.pto.spec.records import reservations
from tileproof.proving.machine.run import RESET, MachineRun
from tileproof.proving.machine.suite import BITS_MATTER, COMPLETES, Suite
from tileproof.proving.results import REFUTED, UNSUPPORTED
from tileproof.proving.systems import MACHINE
from tileproof.signoff.jobs import Checked, Settings
from tileproof.signoff.record import OpVerdict, PropertyState, Regression, Signoff
from tileproof.text import some

_Wanted = set[tuple[str, str]]  # each an op, as results name it, and a claim's id
_WHY = {REFUTED: "refuted before the change too", UNSUPPORTED: "it cannot be stated of this spec"}


def search(
    signoff: Signoff,
    rows: Sequence[OpVerdict],
    old: Spec,
    new: Spec,
    changed: Collection[str],
    settings: Settings,
) -> Checked:
    """Those of this shard, and what is left unchecked.

    `rows` are all of them, after a glance. `changed` are the definitions that are not proved the same.
    """
    suite = Suite(new, settings.claims)
    run = MachineRun(suite, settings.solver, settings.jobs, proves=False)
    wanted, notes = set(_touched(rows, old, suite, run, changed)), list[str]()
    ops = _most_telling(rows, {op for op, _ in wanted})
    if not settings.thorough and (left := ops[effort.OPS_FOR_CLAIMS :]):
        wanted = {(op, claim) for op, claim in wanted if op not in left or claim in suite.own_ids}
        notes.append(f"{some(left)}, the claims about the machine: --thorough searches them")
    notes += [
        "the claims about the machine were searched for a counterexample; `prove machine` proves them"
    ] * bool(wanted)
    is_first = not signoff.only and (not signoff.shard or signoff.shard.index == 1)
    mine = {row.op for row in signoff.ops} | ({MACHINE, RESET} if is_first else set())
    waived = {(w["op"], w["property"]) for w in settings.waivers if "property" in w}
    results, found = run.search({each for each in wanted | waived if each[0] in mine}), list[Regression]()
    before = _on_the_old(old, {(r.op, r.property) for r in results if r.verdict == REFUTED}, settings)
    for result in results:
        was, key = before.get((result.op, result.property, result.known)), (result.op, result.property)
        if result.verdict == REFUTED and was in (None, UNSUPPORTED):
            found.append(Regression(PropertyState.NEWLY_BROKEN, result))
        elif result.verdict == REFUTED and (key in waived or was != REFUTED):
            state = PropertyState.ALREADY_BROKEN if was == REFUTED else PropertyState.BROKEN
            found.append(Regression(state, result))
        elif result.verdict != REFUTED and (result.timed_out or result.property in suite.own_ids):
            found.append(Regression(PropertyState.UNDECIDED, result))
        elif not result.known and result.verdict in _WHY:
            notes.append(f"{' '.join(key)}: {_WHY[result.verdict]}; see `prove machine`")
    return Checked(found, notes)


def _touched(
    rows: Sequence[OpVerdict], old: Spec, suite: Suite, run: MachineRun, changed: Collection[str]
) -> Iterator[tuple[str, str]]:
    graph, encoded, before = suite.revisions.graph, suite.encodings.of, Encodings(old).of

    def changed_below(function: str, is_left_out: Callable[[str], bool]) -> set[str]:
        below = closure([function], lambda name: () if is_left_out(name) else graph.mentions[name])
        return below.intersection(changed)

    def is_a_step(name: str) -> bool:
        return name in DISPATCHERS.values() or name in suite.roles.decoders  # the rows speak for these

    # No claim looks into a tile op.
    seen = changed_below(profile.STEP, lambda name: name == suite.roles.havocked)
    recoded = {op for op in encoded if encoded[op] != before.get(op)}
    ops = recoded | {
        row.op
        for row in rows
        if row.op in encoded and not row.is_same
        if seen and (not row.definitions or any(place.name in seen for place in row.definitions))
    }
    if recoded or before.keys() - encoded.keys() or reservations(old) != reservations(suite.original):
        ops.add(MACHINE)  # for the words of no instruction
    yield from product(ops, [BITS_MATTER, COMPLETES])
    for claim in (*suite.claims, *suite.invariants.values()):
        if claim.only:
            own = changed_below(claim.function, lambda name: name == profile.STEP)
            yield from [(claim.only, claim.id)] * bool(own or claim.only in ops)
        elif changed_below(claim.function, lambda name: name == suite.roles.havocked) or ops:
            own = changed_below(claim.function, is_a_step)
            contracts = {name for name in own if name.startswith(profile.CONTRACT)}
            named = {op for op in encoded for name in contracts if name.endswith(f"_{identifier(op)}")}
            if not run.is_of_a_word(claim):
                yield from [(MACHINE, claim.id)] * bool(changed_below(claim.function, lambda _: False))
            else:
                yield from product([MACHINE, *encoded] if own - contracts else ops | named, [claim.id])
    for invariant, claim in suite.invariants.items():
        if claim.id in suite.own_ids or changed_below(invariant.after_reset, lambda _: False):
            yield RESET, claim.id


def _most_telling(rows: Sequence[OpVerdict], ops: Collection[str]) -> list[str]:
    """Those that may differ come first, and among them one for each cause."""
    chosen = [row for row in rows if row.op in ops]
    first = {repr(row.definitions): row.op for row in reversed(chosen)}
    return [row.op for row in sorted(chosen, key=lambda row: (row.is_same, row.op not in first.values()))]


def _on_the_old(old: Spec, wanted: _Wanted, settings: Settings) -> dict[tuple[str, str, str | None], str]:
    """The verdicts that are short of a proof. A claim that cannot be stated of that revision has none."""
    try:
        run = wanted and MachineRun(Suite(old, settings.claims), settings.solver, settings.jobs, proves=False)
    except InputError:
        return {}
    return {(r.op, r.property, r.known): r.verdict for r in run.search(wanted)} if run else {}
