"""An edit to the value of a config that `--config` overrides. No comparison sees it, so it must not pass."""

from contextlib import suppress
from dataclasses import replace

from concrete.errors import InputError
from symbolic.asl.index import STORAGE
from symbolic.asl.program import Program
from symbolic.asl.spec import Spec
from symbolic.running.run import SpecError
from symbolic.terms.dag import Unsupported
from tileproof.signoff import waivers
from tileproof.signoff.record import Definition, EditKind, Signoff
from tileproof.specs.hashing import digest
from tileproof.statuses import FAILS

WITHOUT_CONFIG = "runs with no --config"


def add_edits(signoff: Signoff, old: Spec, new: Spec) -> None:
    """`old` and `new` are as they were written."""
    found = {each.name: each for each in signoff.definitions}
    for name in signoff.config:
        sides = [d for spec in (old, new) for d in spec.declarations.get(name, ()) if d.kind in STORAGE]
        if len(sides) < 2 or (values := [_value(old, name), _value(new, name)])[0] == values[1]:
            continue
        diff = [sign + line for sign, d in zip("-+", sides, strict=True) for line in d.text.splitlines()]
        edit = Definition(name, EditKind.CHANGED, sides[1].file, sides[1].line, "", exposed=[WITHOUT_CONFIG])
        seen = found.get(name, edit)
        # A waiver must not outlive the next edit to the value.
        signoff.fingerprint = digest([signoff.fingerprint, name, values])[:16]
        fingerprint = digest([seen.fingerprint, name, values])[:16]
        found[name] = replace(seen if seen.status() == FAILS else edit, fingerprint=fingerprint, diff=diff)
        signoff.definitions = list(found.values())
        waivers.apply(signoff, signoff.given_waivers)


def _value(spec: Spec, name: str) -> str:
    with suppress(InputError, SpecError, Unsupported):
        return repr(Program(spec).initial(name))
    return " ".join(sorted(map(spec.fingerprint, spec.reachable([name]))))
