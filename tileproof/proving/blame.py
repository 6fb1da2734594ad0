"""Which place in the model a refuted claim points at."""

from collections.abc import Callable

from concrete.pto import profile
from symbolic.claims.claim import Claim
from symbolic.pto.pre_states import observe
from symbolic.pto.spec.blame import Assignment, watch
from symbolic.pto.spec.functions import entry_points
from symbolic.pto.transition import Transition
from symbolic.running.choices import Choices
from symbolic.running.run import Run, Site
from symbolic.terms.dag import Value
from symbolic.terms.values import Array


def blame(t: Transition, claim: Claim) -> Site | None:
    """What tripped, or else what last changed the claim's subject, or else what first changed anything."""
    if t.error and not (t.bypass and t.wrote_a_tile):
        return t.error.site
    if not hasattr(t.model, "spec"):
        return None

    def changes(keep: Callable[[Assignment], bool]) -> list[Assignment]:
        return (
            watch(t.model, Run(choices=t.choices), t.before.state, t.op, t.args, t.bypass, keep)
            if t.legal
            else []
        )

    if claim.element and claim.element[0] == "destination":
        shown = _element_of(t, *claim.element[1:])
        if found := changes(lambda a: a.target is None and shown(a.old) not in (None, shown(a.new))):
            return found[-1].site
    at = claim.address
    if at is not None and (
        found := changes(lambda a: a.target == profile.MEMORY and a.old.get(at) != a.new.get(at))
    ):
        return found[-1].site
    found = changes(lambda a: a.target is not None)
    named = [a for a in found if a.target and a.target in str(claim.actual)]
    for candidates in (named, [a for a in found if not a.is_trap], found):
        if candidates:
            return candidates[0].site
    site: Site = t.model.executor.signatures(entry_points(t.op)[not t.legal])[0].site
    return site


def _element_of(t: Transition, row: int, column: int) -> Callable[[Value], Value]:
    """What a local that is a tile, or a payload, holds for the destination's element."""
    number, tile = t.args.destination, t.before.state[profile.TILES].get(t.args.destination)
    index = t.model.index(Run(choices=Choices()), t.before.state, number, row, column)

    def shown(local: Value) -> Value:
        if isinstance(local, dict) and local.keys() == tile.keys():
            contents = {
                name: local[name] for name in local if name == "payload" or name.endswith("defined_elements")
            }
            return observe(
                None, t.model, t.model.with_fields(t.before.state, number, contents), number, row, column
            )
        return local.get(index) if type(local) is Array and local.length == tile["payload"].length else None

    return shown
