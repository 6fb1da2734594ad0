"""The helpers on low-level types. As in a release build of LLVM, none checks its preconditions."""

from collections.abc import Callable

from concrete.amdgpu.vocabulary import Loads, LowLevelType
from symbolic.terms import bits
from symbolic.terms.dag import Bool, Int, Value, Word, as_constant
from symbolic.terms.ops import div, eq, ite, le, maximum
from symbolic.terms.values import merge


def _either(condition: Bool, a: LowLevelType[Int], b: LowLevelType[Int]) -> LowLevelType[Int]:
    return LowLevelType(ite(condition, a.elements, b.elements), ite(condition, a.size, b.size))


def _scalar_or_vector(elements: Int, size: Int) -> LowLevelType[Int]:
    return LowLevelType(ite(eq(elements, 1), 0, elements), size)


def _total(ty: LowLevelType[Int]) -> Int:
    return maximum(ty.elements, 1) * ty.size


def half(ty: LowLevelType[Int]) -> LowLevelType[Int]:
    """getHalfSizedType."""
    vector = _scalar_or_vector(div(ty.elements, 2), ty.size)
    return _either(eq(ty.elements, 0), LowLevelType(0, div(ty.size, 2)), vector)


def split_unequal(ty: LowLevelType[Int], first: Int) -> tuple[LowLevelType[Int], LowLevelType[Int]]:
    """splitUnequalType."""

    def part(total: Int) -> LowLevelType[Int]:
        return _either(
            eq(ty.elements, 0), LowLevelType(0, total), _scalar_or_vector(div(total, ty.size), ty.size)
        )

    return part(first), part(_total(ty) - first)


def widen(ty: LowLevelType[Int]) -> LowLevelType[Int]:
    """widen96To128."""
    return _either(eq(ty.elements, 0), LowLevelType(0, 128), LowLevelType(div(128, ty.size), ty.size))


def _legalised(
    generation: Int, ty: LowLevelType[Int], align: Int, view: Callable[[Loads[Int]], Value]
) -> Value:
    """`view` of the chosen loads. Viewing each choice first keeps their sizes constant."""
    whole, widened, split = Loads(ty), Loads(widen(ty)), Loads(*split_unequal(ty, 64), second_offset=8)
    return merge(le(12, generation), view(whole), merge(le(16, align), view(widened), view(split)))


def load96(generation: Int, ty: LowLevelType[Int], align: Int) -> Loads[Int]:
    """The loads that a uniform 96-bit load becomes."""
    fields = _legalised(
        generation, ty, align, lambda loads: (*loads.first, *loads.second, loads.second_offset)
    )
    return Loads(LowLevelType(*fields[:2]), LowLevelType(*fields[2:4]), fields[4])


def read96(generation: Int, ty: LowLevelType[Int], align: Int, memory: Word) -> Word:
    """What those loads yield, from the 16 little-endian bytes at the address."""

    def read(loads: Loads[Int]) -> Word:
        first = bits.extract(memory, 0, as_constant(_total(loads.first)))
        second = bits.extract(memory, 8 * loads.second_offset, as_constant(_total(loads.second)))
        return bits.extract(bits.concat(second, first), 0, 96)

    loaded: Word = _legalised(generation, ty, align, read)
    return loaded
