"""The waterfall loop. A lane's operands are one number, the first in the low bits, of `sizes` bits each."""

from collections.abc import Sequence

from concrete.amdgpu.vocabulary import Wave


def read_first_lane(lanes: Sequence[int], active: int) -> int:
    return lanes[(active & -active).bit_length() - 1 if active else 0]


def compare_sizes(sizes: Sequence[int]) -> list[int]:
    return [part for size in sizes for part in ([32] * (size // 32) if size % 64 else [64] * (size // 64))]


def enter(wave: Wave, scc_live: bool) -> Wave:
    return wave._replace(saved_exec=wave.exec, saved_scc=wave.scc if scc_live else wave.saved_scc)


def read_operands(lanes: Sequence[int], active: int) -> int:
    """How each trip starts. Every dword comes from the same lane."""
    return read_first_lane(lanes, active)


def serve(wave: Wave, sizes: Sequence[int], lanes: Sequence[int]) -> tuple[Wave, bool]:
    """The rest of a trip, once `wave.scalars` is read, and whether the loop branches back."""
    scalars, matching, offset = wave.scalars, set(range(len(lanes))), 0
    for size in compare_sizes(sizes):
        matching = {lane for lane in matching if ((lanes[lane] ^ scalars) >> offset) % 2**size == 0}
        offset += size
    served = wave.exec & sum(1 << lane for lane in matching)
    results, runs = list(wave.results), list(wave.runs)
    for lane in range(len(lanes)):
        if served >> lane & 1:
            results[lane] = scalars
            runs[lane] += 1
    left = served ^ wave.exec
    after = wave._replace(exec=left, scc=left != 0, results=tuple(results), runs=tuple(runs))
    return after, left != 0


def leave(wave: Wave, scc_live: bool) -> Wave:
    return wave._replace(exec=wave.saved_exec, scc=wave.saved_scc if scc_live else wave.scc)


def run(wave: Wave, sizes: Sequence[int], lanes: Sequence[int], scc_live: bool) -> tuple[Wave, int]:
    """The whole loop, and how many trips it made. The test is at the bottom, so there is at least one."""
    wave, again, trips = enter(wave, scc_live), True, 0
    while again:
        wave, again = serve(wave._replace(scalars=read_operands(lanes, wave.exec)), sizes, lanes)
        trips += 1
    return leave(wave, scc_live), trips
