"""Run the straight-line MIR that LLVM emitted, so that a model's values can be compared with its."""

import re

INSTRUCTION = re.compile(r"(.*) = (\w+) ?(.*)")


def signed(value, size):
    return (value + (1 << size - 1)) % (1 << size) - (1 << size - 1)


def run(lines, registers, junk=0):
    """The value of %r. `registers` go to the COPYs from physical registers, or to a compare, in order."""
    values, sizes, inputs = {}, {}, iter(registers)
    for line in lines:
        left, opcode, right = INSTRUCTION.fullmatch(line).groups()
        results = re.findall(r"(%\w+):\w+\((?:s(\d+)|<2 x s16>)\)", left)
        names = re.findall(r"%\w+", right)
        if right.startswith("$") or opcode == "G_ICMP":
            found = [next(inputs)]
        elif opcode == "G_UNMERGE_VALUES":
            found = [values[names[0]], values[names[0]] >> 32]
        else:
            number = re.search(r" (-?\d+)$", right)
            operands = [values[name] for name in names] + ([int(number[1])] if number else [])
            found = [_apply(opcode, sizes[names[0]] if names else 0, junk, *operands)]
        for (name, size), value in zip(results, found, strict=True):
            sizes[name] = int(size or 32)
            values[name] = value % (1 << sizes[name])
    return values["%r"]


def _apply(opcode, size, junk, a=0, b=0, c=0):
    x, y = signed(a, 32), signed(b, 32)
    return {
        **dict.fromkeys(("COPY", "G_TRUNC", "G_ZEXT", "G_FREEZE", "G_BITCAST", "G_CONSTANT"), lambda: a),
        "G_SEXT": lambda: signed(a, size),
        "G_SEXT_INREG": lambda: signed(a, b),
        "G_ANYEXT": lambda: junk >> size << size | a,
        "G_IMPLICIT_DEF": lambda: junk >> 32,
        "G_SELECT": lambda: b if a else c,
        "G_MERGE_VALUES": lambda: b << 32 | a,
        "G_BUILD_VECTOR_TRUNC": lambda: b << 16 | a & 0xFFFF,
        "G_AND": lambda: a & b,
        "G_ADD": lambda: a + b,
        "G_SUB": lambda: a - b,
        "G_MUL": lambda: a * b,
        "G_SHL": lambda: a << (b & 31),
        "G_LSHR": lambda: a >> (b & 31),
        "G_ASHR": lambda: x >> (b & 31),
        "G_SMIN": lambda: min(x, y),
        "G_SMAX": lambda: max(x, y),
        "G_UMIN": lambda: min(a, b),
        "G_UMAX": lambda: max(a, b),
    }[opcode]()
