"""Joining the records of `signoff --shard`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from concrete.errors import InputError
from concrete.validation import validated
from tileproof.proving.shards import Stored, by_index
from tileproof.signoff import waivers
from tileproof.signoff.record import ChangeVerdict, Json, OpVerdict, Signoff


def merge(stored: Sequence[Stored]) -> Signoff:
    """An op that no shard reports on is `unknown`, and so is all that hangs on it."""
    shards = by_index(stored, _read, _shared)
    first = next(iter(shards.values()))
    assert first.shard
    count, rows = first.shard.count, []
    found = {(index, row.op): row for index, shard in shards.items() for row in shard.ops}
    for op, index in first.shard.plan.items():
        why = f"shard {index}/{count} {'has no result for it' if index in shards else 'is missing'}"
        rows.append(found.get((index, op)) or OpVerdict(op, ChangeVerdict.UNKNOWN, reason=why))
    # Once an op differs, a run looks less closely at the definitions. Such a shard has the whole run's view.
    judge = max(shards.values(), key=lambda shard: any(row.findings for row in shard.ops))
    whole = replace(
        first,
        ops=rows,
        definitions=judge.definitions,
        properties=[each for shard in shards.values() for each in shard.properties],
        broken_tests=sorted(
            {e.file: e for s in shards.values() for e in s.broken_tests}.values(), key=lambda e: e.file
        ),
        not_checked=[each for shard in shards.values() for each in shard.not_checked],
        interrupted=any(shard.interrupted for shard in shards.values()),
        shard=None,
        missing_shards=[index for index in range(1, count + 1) if index not in shards],
    )
    whole.conclude()
    waivers.apply(whole, first.given_waivers)
    return whole


def _read(data: Json) -> Signoff:
    if "old" not in data:
        raise InputError("a report of `prove` cannot be joined with a sign-off's")
    # In the file, a property's state stands among the keys of its result.
    nested = [each | {"result": each} for each in validated(data.get("properties"), list[Json])]
    signoff = validated(data | {"properties": nested}, Signoff)
    waivers.checked(signoff.given_waivers, "given_waivers")
    return signoff


def _shared(signoff: Signoff) -> dict[str, Any]:
    assert signoff.shard
    return {
        "the number of shards": signoff.shard.count,
        "the configs": signoff.config,
        "the revisions": [(each.sha256, each.built) for each in (signoff.old, signoff.new)],
        "the change": (signoff.fingerprint, [each.name for each in signoff.definitions]),
        "the ops chosen": (signoff.only, signoff.shard.plan),
        "the options": (signoff.properties_checked, signoff.thorough),
        "the waivers": signoff.given_waivers,
        "the version of tileproof": signoff.tool,
        "the solvers": signoff.solvers,
    }
