"""What a fault writes. `fault-atomicity` lets these writes pass, and only a spec's own ASL has them."""

from collections.abc import Iterator

from concrete.pto import profile
from concrete.pto.profile import TRAP_NEEDS
from concrete.pto.vocabulary import Fault
from properties.pto.suite import SUITE
from symbolic.claims.claim import Claim, same
from symbolic.pto.operands import Operands
from symbolic.pto.transition import Transition, View
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Value

_ALIGNMENT_TRAP, _PAGE_TRAP = 34, 35
_RESUMABLE = "a return from a trap is checked only with an even PC and BPC, and no body outside a bundle"


# The memory ops share their trap, so the one with the simplest operands stands for all.
@SUITE.property("trap-entry", "TPREFETCH", domain=Operands(spec_only=True, needs=TRAP_NEEDS))
def trap_entry(t: Transition) -> Iterator[Claim]:
    """A fault is described to the handling ring, which starts at its vector and can return to the op."""
    if t.faulted is False:
        return
    after, run = t.after, Run(t.prover, Choices())
    handling = {"target": after.ring, "fault_address": after.fault_address}

    def told(register: str) -> Value:
        return values.get(after.trap[profile.TRAP_REGISTERS[register]], after.ring)

    number = ops.ite(ops.eq(after.fault, Fault.DataAlignment), _ALIGNMENT_TRAP, _PAGE_TRAP)
    described = [
        ops.eq(bits.uint(told("Number")), number),
        ops.eq(bits.uint(told("Cause")), 0),
        ops.eq(told("Argument0"), after.fault_address),
        told("ArgumentValid"),
        ops.not_(told("Asynchronous")),
    ]
    yield Claim("the trap registers describe the fault", ops.and_(*described), t.faulted)
    vector = t.model.call(run, t.before.state, profile.TRAP_VECTOR, handling)[0]
    yield same("control passes to the ring's vector", after.trap[profile.PC], vector, given=t.faulted)

    recovered, state = t.model.call(run, after.state, profile.TRAP_RETURN, handling)
    resumed, pc = View(t.model, state, {}, t.prover), t.before.trap[profile.PC]
    pairs = [(resumed.trap[profile.PC], pc), (resumed.ring, t.before.ring), (resumed.other, t.before.other)]
    restored = ops.and_(*(ops.not_(t.differ(*pair)) for pair in pairs))
    # The spec refuses to return to an odd address, or into the body of a bundle that has not begun.
    bundle, before = t.model.call(run, t.before.state, profile.READ_BPC, {})[0], t.before.state
    even = ops.not_(ops.or_(bits.bit(pc, 0), bits.bit(bundle, 0)))
    begun = ops.implies(before[profile.IN_BODY], before[profile.IN_BUNDLE])
    t.assumptions = [*t.assumptions, _RESUMABLE]
    holds = [ops.not_(run.failed), recovered, ops.implies(recovered, restored)]
    yield Claim("a return from the trap restores the state", holds, ops.and_(t.faulted, even, begun))
