"""Find the line of ASL that a counterexample points at, by watching its replay."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from concrete.pto import profile
from concrete.pto.profile import RECORDERS, TRAP_GLOBALS
from symbolic.asl.routines import Frame, Hook
from symbolic.pto.interface import Arguments
from symbolic.pto.spec.binding import Binding
from symbolic.pto.spec.functions import entry_points
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms import values
from symbolic.terms.dag import Value

_ON_A_FAULT = {
    *TRAP_GLOBALS,
    profile.LAST_FAULT,
    profile.FAULT_ADDRESS,
    profile.RING,
    profile.SYSTEM_REGISTERS,
}


class Assignment(NamedTuple):
    site: Site
    target: str | None  # a global, or None for a local
    old: Value
    new: Value

    @property
    def is_trap(self) -> bool:
        return self.target in _ON_A_FAULT


def watch(
    binding: Binding,
    run: Run,
    state: Value,
    op: str,
    args: Arguments,
    bypass: bool,
    keep: Callable[[Assignment], bool],
) -> list[Assignment]:
    """The assignments that change something and that `keep` accepts. An event counts as one.

    Each is placed in the op's own text: at the innermost statement of a procedure in the handler's file.
    """
    executor, handler = binding.executor, entry_points(op)[0]
    home = executor.signatures(handler)[0].site
    inner, callers, seen = binding.hooks(run, op if bypass else None), list[Site](), list[Assignment]()

    def is_own(site: Site) -> bool:
        return site.file == home.file and all(
            each.result is None for each in executor.signatures(site.function)
        )

    def note(target: str | None, old: Value, new: Value, site: Site) -> None:
        assignment = Assignment(site, target, old, new)
        if old is not new and keep(assignment) and not values.same_constants(old, new):
            seen.append(assignment._replace(site=next(filter(is_own, [site, *reversed(callers)]), home)))

    def tracked(name: str) -> Hook:
        def hook(frame: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]) -> Value:
            callers.append(frame.caller)
            try:
                if name in RECORDERS.values():
                    note(profile.EVENTS, 0, 1, frame.caller)
                return inner[name](frame, args, proceed) if name in inner else proceed(args)
            finally:
                callers.pop()

        return hook

    hooks = {name: tracked(name) for name in binding.spec.reachable([handler])}
    with suppress(SpecError):
        executor.call(
            run,
            binding.fresh(state),
            binding.operation(op).body_function,
            binding.arguments(op, args),
            hooks=hooks,
            on_assign=note,
        )
    return seen
