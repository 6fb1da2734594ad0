"""The waterfall loop. A lane's operands are one word, the first in the low bits, of `sizes` bits each."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import xor

from concrete.amdgpu.vocabulary import Wave
from symbolic.amdgpu.booleans import join, nonzero
from symbolic.terms import bits
from symbolic.terms.dag import Bool, Term, Word
from symbolic.terms.ops import and_, eq, ite


def read_first_lane(lanes: Sequence[Word], active: Word) -> Word:
    value = lanes[0]
    for lane in reversed(range(len(lanes))):
        value = ite(bits.bit(active, lane), lanes[lane], value)
    return value


def compare_sizes(sizes: Sequence[int]) -> list[int]:
    parts = []
    for size in sizes:
        part = 64 if size % 64 == 0 else 32
        parts += [part] * (size // part)
    return parts


def _matches(sizes: Sequence[int], own: Word, scalars: Word) -> Bool:
    parts = compare_sizes(sizes)
    fields = zip(accumulate(parts, initial=0), parts, strict=False)
    return and_(*(eq(bits.extract(own, *field), bits.extract(scalars, *field)) for field in fields))


def _lanewise(op: Callable[[Bool, Bool], Bool], a: Word, b: Word) -> Word:
    """A mask operation bit by bit, so that what is claimed of one lane mentions no other."""
    return join(bits.from_bool(op(bits.bit(a, lane), bits.bit(b, lane))) for lane in range(a.width))


def _instruction(wave: Wave[Word, Term]) -> Wave[Word, Term]:
    active = [bits.bit(wave.exec, lane) for lane in range(len(wave.runs))]
    results = tuple(ite(on, wave.scalars, old) for on, old in zip(active, wave.results, strict=True))
    runs = tuple(old + ite(on, 1, 0) for on, old in zip(active, wave.runs, strict=True))
    return wave._replace(results=results, runs=runs)


def enter(wave: Wave[Word, Term], scc_live: Bool) -> Wave[Word, Term]:
    return wave._replace(saved_exec=wave.exec, saved_scc=ite(scc_live, wave.scc, wave.saved_scc))


def read_operands(lanes: Sequence[Word], active: Word) -> Word:
    """How each trip starts: one V_READFIRSTLANE_B32 for each dword."""
    dwords = ([bits.extract(own, at, 32) for own in lanes] for at in range(0, lanes[0].width, 32))
    return join(read_first_lane(dword, active) for dword in dwords)


def serve(
    wave: Wave[Word, Term], sizes: Sequence[int], lanes: Sequence[Word]
) -> tuple[Wave[Word, Term], Bool]:
    """The rest of a trip, once `wave.scalars` is read, and whether the loop branches back."""
    condition = join(bits.from_bool(_matches(sizes, own, wave.scalars)) for own in lanes)
    old, wave = wave.exec, wave._replace(exec=_lanewise(and_, wave.exec, condition))  # S_AND_SAVEEXEC
    wave = _instruction(wave)
    left = _lanewise(xor, wave.exec, old)
    return wave._replace(exec=left, scc=nonzero(left)), nonzero(left)


def leave(wave: Wave[Word, Term], scc_live: Bool) -> Wave[Word, Term]:
    return wave._replace(exec=wave.saved_exec, scc=ite(scc_live, wave.saved_scc, wave.scc))
