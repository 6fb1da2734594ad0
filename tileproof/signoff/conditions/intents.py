"""Whether a row stays within the `when` and the `changes_only` of a waiver, and a witness if it does not."""

from dataclasses import replace

from concrete.errors import InputError
from tileproof.signoff import findings, waivers
from tileproof.signoff.conditions.inferring import Conditions
from tileproof.signoff.jobs import BadWaiver
from tileproof.signoff.record import ALWAYS, ChangeVerdict, Json, OpVerdict


def hold_to(row: OpVerdict, waiver: Json, conditions: Conditions) -> None:
    when, places = waiver.get("when", ALWAYS), waiver.get("changes_only")
    try:
        conditions.check(when, places or ())
    except InputError as error:
        raise BadWaiver(f"the waiver for {row.op}: {error}") from None
    holds = conditions.is_same_outside(when) and (places is None or conditions.keeps_to(places))
    row.intents = row.intents | {waivers.intent_of(waiver): holds}
    if holds:
        return
    row.reason = "it was not proved to stay within its waiver, and no witness outside was found"
    outside = [findings.of_witness(e, conditions.pair) for e in conditions.witnesses_outside(when, places)]
    if outside:
        row.verdict, row.reason = ChangeVerdict.DIFFERS, "it also differs outside what its waiver intends"
        others = [each for each in row.findings if each.change not in {e.change for e in outside}]
        row.findings = [replace(each, outside_waiver=True) for each in outside] + others
        row.undecided = [each for each in row.undecided if each not in row.changes]
