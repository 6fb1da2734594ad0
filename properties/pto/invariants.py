"""What `total` takes for granted of the state before a scalar instruction or a command.

None is trusted: the reset is proved to establish each, and every instruction to keep it. One that mentions
a global which a spec lacks is left out for that spec.
"""

from symbolic.pto.spec.totality import FormDefect, Invariant


def _frame(frame: str) -> str:
    """An interrupted frame instruction starts at a legal register. A return has a target, or will load it."""
    to_load = (
        f"{frame}.kind == FrameTemplate_ReturnStack && {frame}.progress == 0 && {frame}.register_count > 0"
    )
    returns = f"{frame}.kind IN {{FrameTemplate_ReturnAddress, FrameTemplate_ReturnStack}}"
    target = f"!({returns}) || {frame}.return_target_valid || ({to_load})"
    return f"!{frame}.active || (FrameRegisterEndpointLegal({frame}.begin_reg) && ({target}))"


INVARIANTS = (
    # Only a test turns capture on, and it must then keep within the event buffer.
    Invariant("no-capture", "!_MemoryEventCaptureEnabled"),
    Invariant("queue-fits", "_GQMQueueCount[[*]] <= _GQMQueueCapacity[[*]]"),
    Invariant("frame-in-progress", _frame("_FrameTemplate")),
    Invariant("saved-frame", _frame("_TrapContexts[[*]].frame_template")),
)

DEFECTS = (
    FormDefect(
        "queue-slots",
        "HL.QMT asserts, and does not fault, when it is to set up a queue and the model has no slot left.",
        ("HL.QMT",),
        "instruction[44] == '1' && FindFreeGQMQueue() == PTO_MODEL_GQM_QUEUE_SLOTS",
    ),
)
