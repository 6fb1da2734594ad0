"""Names that both models share. Behaviour stays out, or the cross-checks would compare code with itself."""

from enum import Enum, IntEnum, auto


class DataType(IntEnum):
    FP64 = 0
    FP32 = auto()
    TF32 = auto()
    HF32 = auto()
    FP16 = auto()
    BF16 = auto()
    HiF8 = auto()
    E4M3 = auto()
    E5M2 = auto()
    E3M2 = auto()
    E2M3 = auto()
    E2M1X2 = auto()
    E1M2X2 = auto()
    E8M0 = auto()
    HiF4X2 = auto()
    S64 = auto()
    S32 = auto()
    S16 = auto()
    S8 = auto()
    S4X2 = auto()
    U64 = auto()
    U32 = auto()
    U16 = auto()
    U8 = auto()
    U4X2 = auto()


class Layout(IntEnum):
    RowMajor = 0
    ColumnMajor = auto()
    ZN = auto()
    NZ = auto()
    CUBE_M16 = auto()
    CUBE_M32 = auto()
    CUBE_N8 = auto()
    ImplementationDefined = auto()


class Pad(IntEnum):
    Zero = 0
    Max = auto()
    Min = auto()
    Null = auto()


class Outcome(IntEnum):
    ok = 0
    illegal = auto()
    fault = auto()
    spec_error = auto()


class Fault(IntEnum):
    NoFault = 0
    DataAlignment = auto()
    DataPage = auto()
    Other = auto()  # any other code that a spec raises


class Operand(Enum):
    """What an argument of an op holds."""

    TILE = auto()  # a tile number, 0..63
    WORD = auto()  # 64 bits
    OFFSET = auto()  # 0..65535
    EXTENT = auto()  # 1..65535
    PAD = auto()
    DATA_TYPE = auto()
    WORD_PER_PE = auto()  # four words


_TILE, _WORD, _OFFSET, _EXTENT = Operand.TILE, Operand.WORD, Operand.OFFSET, Operand.EXTENT

# Each handler's parameters, by their ASL names.
OPS: dict[str, dict[str, Operand]] = {
    "TEXTRACT": {"destination": _TILE, "source": _TILE, "row_offset": _OFFSET, "column_offset": _OFFSET},
    "TINSERT": {
        "destination": _TILE,
        "old_destination": _TILE,
        "source": _TILE,
        "row_offset": _OFFSET,
        "column_offset": _OFFSET,
    },
    "TCONCAT": {"destination": _TILE, "source_left": _TILE, "source_right": _TILE},
    "TPERMUTE": {"destination": _TILE, "source0": _TILE, "source1": _TILE, "indices": _TILE},
    "TSHUF": {"destination": _TILE, "source": _TILE, "controls": _TILE, "control": _WORD},
    "TPACK": {"destination": _TILE, "source0": _TILE, "source1": _TILE, "control": _WORD},
    "TUNPACK": {"destination": _TILE, "source": _TILE, "control": _WORD},
    "MGATHER": {"destination": _TILE, "base_address": _WORD, "indices": _TILE, "pad_value": Operand.PAD},
    "MGATHER_MASK": {
        "destination": _TILE,
        "base_address": _WORD,
        "indices": _TILE,
        "mask": _TILE,
        "pad_value": Operand.PAD,
    },
    "MSCATTER": {"base_address": _WORD, "source": _TILE, "indices": _TILE},
    "MSCATTER_MASK": {"base_address": _WORD, "source": _TILE, "indices": _TILE, "mask": _TILE},
    "TPREFETCH": {
        "base_addresses": Operand.WORD_PER_PE,
        "row_stride_elements": Operand.WORD_PER_PE,
        "valid_columns": _EXTENT,
        "valid_rows": _EXTENT,
        "columns": _EXTENT,
        "data_type": Operand.DATA_TYPE,
    },
}

VALUES = "placement"  # the id of the property that says what an op computes
