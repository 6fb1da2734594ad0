"""Broken models, each with the properties that must refute it."""

from symbolic.amdgpu import banks, booleans, bus, llt, offsets, waterfall, widening
from tests.properties.amdgpu.harness import Fault

COMPARE = "and_(*(eq(bits.extract(own, *field), bits.extract(scalars, *field)) for field in fields))"
FITS = "fits = eq(verdict(generation, form, tried), BusVerdict.LEGAL)"
EITHER_UNION = "ite(eq(a, Bank.NONE), b, ite(eq(b, Bank.NONE), a, both))"
FORCED = "among(bank, (Bank.NONE, Bank.VGPR)) for bank in banks"


def both(*ids):
    return [f"{op}-{id}" for op in ("bank-union", "bank-bool-union") for id in ids]


# Each name starts with the number of an llvm-project issue or pull request.
REPORTED = [
    Fault(
        "71685 a literal is folded over the limit",
        bus,
        FITS,
        FITS.replace("tried", "[_or_copy(not_(eq(o.kind, OperandKind.LITERAL)), o) for o in tried]")
        + " & ((form == ValuForm.VOP3) & (generation == 11) | eq(verdict(generation, form, tried), 0))",
        ["constant-bus-folding"],
    ),
    Fault(
        "110168 selection looks through every copy",
        bus,
        FITS,
        f"{FITS} | among(origin.kind, _REGISTERS) & (form == ValuForm.VOP3)",
        ["constant-bus-folding"],
    ),
    Fault(
        "212532 an SGPR boolean keeps its upper bits",
        booleans,
        "nonzero(value & 1)",
        "nonzero(value)",
        ["copy-to-vcc-junk-bits"],
    ),
    Fault(
        "68302 a scalar load's offset may wrap",
        offsets,
        "need_nuw=True",
        "need_nuw=False",
        ["base-offset-no-wrap"],
    ),
    Fault(
        "68363 the loop overwrites a live SCC",
        waterfall,
        "ite(scc_live, wave.saved_scc, wave.scc)",
        "wave.scc",
        ["waterfall-exit"],
    ),
    Fault(
        "218969 a use of the scalars sinks out of the loop",
        waterfall,
        "return wave._replace(exec=wave.saved_exec,",
        "return _instruction(wave._replace(exec=wave.saved_exec))._replace(runs=wave.runs,",
        ["waterfall-exit"],
    ),
]

WATERFALLS = [
    Fault(
        "only the low dword is compared",
        waterfall,
        "parts = compare_sizes(sizes)",
        "parts = [32]",
        ["waterfall-step"],
    ),
    Fault(
        "only the first operand is compared",
        waterfall,
        "parts = compare_sizes(sizes)",
        "parts = compare_sizes(sizes[:1])",
        ["waterfall-step"],
    ),
    Fault("the compares are ORed", waterfall, COMPARE, f"bits.ops.or_{COMPARE[4:]}", ["waterfall-step"]),
    Fault(
        "exec is XORed with the saved mask",
        waterfall,
        "xor, wave.exec, old",
        "xor, wave.exec, wave.saved_exec",
        ["waterfall-step", "waterfall-progress"],
    ),
    Fault(
        "the compare is of floats, so a NaN is never served",
        waterfall,
        COMPARE,
        f"{COMPARE} & (bits.uint(bits.extract(own, 0, 31)) <= 0x7F800000)",
        ["waterfall-progress"],
    ),
    Fault("exec is not restored", waterfall, "(exec=wave.saved_exec, ", "(", ["waterfall-exit"]),
    Fault("exec is not saved", waterfall, "saved_exec=wave.exec, ", "", ["waterfall-entry"]),
    Fault(
        "lane 0 is read even if it is inactive",
        waterfall,
        "read_first_lane(dword, active)",
        "dword[0]",
        ["waterfall-first-lane"],
    ),
    Fault("the loop makes one trip", waterfall, ", nonzero(left)\n", ", False\n", ["waterfall-progress"]),
    Fault(
        "lane 63 always matches",
        waterfall,
        "_matches(sizes, own, wave.scalars))",
        "_matches(sizes, own, wave.scalars) | (len(lanes) == 64 and own is lanes[63]))",
        ["waterfall-step"],
    ),
]

OTHERS = [
    Fault(
        "a leading unassigned bank wins",
        banks,
        EITHER_UNION,
        "ite(eq(a, Bank.NONE), a, ite(eq(b, Bank.NONE), a, both))",
        both("commutative", "extremes", "uniformity"),
    ),
    Fault(
        "two VGPRs give AGPR",
        banks,
        "and_(eq(a, Bank.AGPR), eq(b, Bank.AGPR))",
        "and_(eq(a, Bank.VGPR), eq(b, Bank.VGPR))",
        [
            *both("associative", "idempotent", "selective"),
            "bank-union-absorption",
            "bank-bool-union-distributive",
        ],
    ),
    Fault(
        "AGPR counts as a mask",
        banks,
        "or_(eq(a, Bank.VCC),",
        "or_(among(a, (Bank.VCC, Bank.AGPR)),",
        ["bank-bool-union-agreement"],
    ),
    Fault("only a phi's first input forces VGPR", banks, FORCED, f"{FORCED}[:1]", ["phi-bank-unordered"]),
    Fault("a phi of masks is a VGPR", banks, "reduce(bool_union,", "reduce(union,", ["phi-bank-fold"]),
    Fault(
        "a phi is forced only by its first input",
        banks,
        f"or_(*({FORCED}))",
        "eq(banks[0], Bank.AGPR)",
        ["phi-bank-associative"],
    ),
    Fault(
        "one SGPR input makes it scalar",
        banks,
        "scalar = and_(*(eq(bank",
        "scalar = or_(*(eq(bank",
        ["bank-mapping-divergence"],
    ),
    Fault(
        "ordered 64-bit compares are scalar",
        banks,
        "rule == Rule.EQUALITY, compares64",
        "compares64",
        ["bank-mapping-divergence"],
    ),
    Fault(
        "a truncation gives a mask",
        banks,
        "case Rule.EXTEND:",
        "case Rule.TRUNCATE:\n            return BankAssignment(mask, (data,))\n        case Rule.EXTEND:",
        ["bank-mapping-booleans"],
    ),
    Fault(
        "a mask beats a VGPR in logic",
        banks,
        "ite(vector, Bank.VGPR, mask)",
        "mask",
        ["bank-mapping-booleans"],
    ),
    Fault(
        "a VGPR boolean keeps its upper bits",
        booleans,
        "nonzero(lane & 1)",
        "nonzero(lane)",
        ["copy-to-vcc-junk-bits"],
    ),
    Fault(
        "a branch sees inactive lanes",
        booleans,
        "nonzero(mask & active)",
        "nonzero(mask)",
        ["vcc-branch-active-lanes"],
    ),
    Fault(
        "a select sees upper bits",
        booleans,
        "bits.extract(condition, 0, 1)",
        "condition",
        ["widened-bool-junk-bits"],
    ),
    Fault("a repeated SGPR counts twice", bus, "in operands[:slot]))", "in ()))", ["constant-bus-limit"]),
    Fault(
        "the gfx10 limit is always two",
        bus,
        "form != ValuForm.SHIFT64",
        "True",
        ["constant-bus-limit", "constant-bus-most-used"],
    ),
    Fault("two literals fit", bus, "lt(1, literals)", "False", ["constant-bus-limit"]),
    Fault(
        "only gfx10 has the higher limit",
        bus,
        "and_(le(10, generation),",
        "and_(eq(10, generation),",
        ["constant-bus-generations"],
    ),
    Fault(
        "VGPRs use the bus",
        bus,
        "_REGISTERS = (",
        "_REGISTERS = (OperandKind.VGPR, ",
        ["constant-bus-vgprs-are-safe"],
    ),
    Fault(
        "the first SGPR is kept",
        bus,
        "_count(_same(operand, other) for other in operands)",
        "1",
        ["constant-bus-most-used"],
    ),
    Fault(
        "sext always copies the low half",
        widening,
        "ite(boolean, low, _ashr(low, 31))",
        "low",
        ["extend-high-half", "extend-value"],
    ),
    Fault(
        "the boolean flag is set for a VGPR",
        widening,
        "(kind, low, mask,",
        "(kind, low, True,",
        ["extend-value"],
    ),
    Fault(
        "a narrow field leaves the high half",
        widening,
        "bits.concat(_ashr(narrow, 31), narrow)",
        "bits.concat(high, narrow)",
        ["sext-inreg-value", "sext-inreg-corrected"],
    ),
    Fault(
        "zext leaves junk in the low element",
        widening,
        "pair & 0xFFFF if",
        "pair if",
        ["unpack-v2s16-halves", "unpack-v2s16-arithmetic"],
    ),
    Fault(
        "smin is zero-extended",
        widening,
        "return next(",
        'return Extension.ZERO if op == "smin" else next(',
        ["unpack-v2s16-arithmetic"],
    ),
    Fault(
        "shift amounts are not masked", widening, "bits.extract(b, 0, 5)", "b", ["unpack-v2s16-arithmetic"]
    ),
    Fault("any OR is an add", offsets, "eq(d.right & d.known_zeros, d.right)", "True", ["base-offset-sum"]),
    Fault("the immediate has 13 bits", offsets, "0xFFF)", "0x1FFF)", ["base-offset-immediate"]),
    Fault(
        "the add is not reinserted",
        offsets,
        "read_first_lane(bases, active) + offset",
        "read_first_lane(bases, active)",
        ["reinsert-index-add-same-index"],
    ),
    Fault(
        "the offset is added after doubling",
        offsets,
        "bits.shift_left(index, 1)",
        "bits.shift_left(base, 1) + (index - base)",
        ["vector-index-element", "vector-index-corrected"],
    ),
    Fault(
        "one element stays a vector",
        llt,
        "ite(eq(elements, 1), 0, elements)",
        "elements",
        ["half-type-sizes", "split-type-sizes"],
    ),
    Fault("widening gives 96 bits", llt, "div(128, ty.size)", "div(96, ty.size)", ["widen-type-sizes"]),
    Fault("the second load overlaps the first", llt, "second_offset=8", "second_offset=4", ["load96-value"]),
    Fault("an 8-aligned load is widened", llt, "le(16, align)", "le(8, align)", ["load96-footprint"]),
]

FAULTS = REPORTED + WATERFALLS + OTHERS
