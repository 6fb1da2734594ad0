"""The signatures of ASL's standard library, with the constraints that callers must meet and may rely on."""

from symbolic.asl.index import Declaration

_OF_BITS = "{N}(x: bits(N))"
_SIGNATURES = {
    "(x: integer) => integer": "Abs FloorLog2 CeilLog2 FloorPow2 CeilPow2",
    "(x: integer) => boolean": "IsEven IsOdd IsPow2",
    "(x: integer, y: integer) => integer": "Min Max AlignDownSize AlignUpSize AlignDownP2 AlignUpP2",
    "(x: integer, y: integer) => boolean": "IsAlignedSize IsAlignedP2",
    "(x: integer) => real": "Real",
    "(x: real) => integer": "RoundDown RoundUp RoundTowardsZero ILog2",
    "(x: real) => real": "Abs",
    "(x: real, y: real) => real": "Min Max",
    "(x: real, precision: integer) => real": "SqrtRounded",
    _OF_BITS + " => integer{0..(2^N) - 1}": "UInt",
    _OF_BITS + " => integer{-(2^(N - 1))..(2^(N - 1)) - 1}": "SInt",
    _OF_BITS + " => integer{N}": "Len",
    _OF_BITS + " => integer{0..N}": "BitCount LowestSetBit CountLeadingZeroBits",
    _OF_BITS + " => integer{0..N - 1}": "LowestSetBitNZ HighestSetBitNZ CountLeadingSignBits",
    _OF_BITS + " => integer{-1..N - 1}": "HighestSetBit",
    _OF_BITS + " => boolean": "IsZero IsOnes",
    "{N}() => bits(N)": "Zeros Ones",
    "{N}(zero: boolean) => bits(N)": "ReplicateBit",
    "{N, M}(x: bits(M)) => bits(N)": "Replicate ZeroExtend SignExtend",
    "{N, M}(x: bits(M), unsigned: boolean) => bits(N)": "Extend",
    "{N}(x: bits(N), power: integer{1..N}) => bits(N)": "AlignDown AlignUp",
    "{N}(x: bits(N), size: integer{1..2^N}) => bits(N)": "AlignDownSize AlignUpSize",
    "{N}(x: bits(N), size: integer{1..2^N}) => boolean": "IsAlignedSize",
    "{N}(x: bits(N), power: integer{0..N}) => bits(N)": "AlignDownP2 AlignUpP2",
    "{N}(x: bits(N), power: integer{0..N}) => boolean": "IsAlignedP2",
    "{N}(x: bits(N), amount: integer) => bits(N)": "LSL LSR ASR ROR ROL",
    "{N}(x: bits(N), amount: integer) => (bits(N), bit)": "LSL_C LSR_C ASR_C ROR_C ROL_C",
}
FILE = "<stdlib>"
LIBRARY: dict[str, list[Declaration]] = {}
for _signature, _names in _SIGNATURES.items():
    for _name in _names.split():
        _text = f"pure func {_name}{_signature} begin"
        LIBRARY.setdefault(_name, []).append(Declaration("func", _name, FILE, 1, _text, 0, ("pure",)))
