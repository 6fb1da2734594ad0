"""Every name of upstream's that we rely on, by its role. No other source file spells one.

`symbolic.pto.spec.conformance` checks a revision against this. The names of instructions, of a tile's fields
and of parameters are also our own vocabulary, in cases and in models, so they may be spelt anywhere.
"""

import re

# Tiles, and what builds and reads them. A family is a way to allocate.

TILES = "_Tiles"
RESET = "ResetProfileState"
ALLOCATOR = "ConfigureTile"
CUBE_ALLOCATOR = "ConfigureCubeTile"
PREDICATE_ALLOCATOR = "ConfigurePredicateTile"
ALLOCATOR_OF = {"linear": ALLOCATOR, "cube": CUBE_ALLOCATOR, "predicate": PREDICATE_ALLOCATOR}
ALLOCATORS = tuple(ALLOCATOR_OF.values())
RELEASE = "ReleaseTile"
# Each of these three is indexed by whether the tile is a predicate.
WRITERS = ("WriteTileElement", "WriteTilePredicateBit")
READER = ("ReadTileElement", "ReadTilePredicateBit")
TESTER = ("TileElementDefined", "TilePredicateBitDefined")
READERS = (*READER, *TESTER)
BUILDERS = (*ALLOCATORS, *WRITERS, *READERS)
SETUP = (RESET, *BUILDERS)
DESCRIPTOR_CHECK = "TileDescriptorLegal"
CUBE_DESCRIPTOR_CHECK = "TileCubeDescriptorLegal"
CUBE_ELEMENTS = "TileCubeStorageElements"
LINEAR_INDEX = "TileLinearIndex"
PACKED_INDEX = "TilePackedLinearIndex"
CUBE_INDEX = "TileCubePayloadIndex"
PREDICATE_INDEX = "TilePredicateLogicalIndex"
GENERAL_INDICES = ("TileLogicalLinearIndex", "TileStorageIndex")  # of any numeric tile, the preferred first
NUMERIC_KIND = "TileStorage_Numeric"
PREDICATE_KIND = "TileStorage_Predicate"

# Enumerations. A label is a prefix and a name from our vocabulary.

DATA_TYPES = "TileDataType"
DATA_TYPE_ = "TileDataType_"
LAYOUTS = "TileLayout"
LAYOUT_ = "TileLayout_"
PADS = "TilePadValue"
PAD_ = "TilePad_"
LOCATION_ = "TileLocation_"
FAULTS = "FaultCode"
FAULT_ = "Fault_"
NO_FAULT = "Fault_None"
ILLEGAL_OPERANDS = "Fault_TileLegality"
ILLEGAL_INSTRUCTION = "Fault_IllegalInstruction"

# The rest of the state that a case describes.

MEMORY = "_Memory"
RING = "_CurrentACR"
AGENT = "_CurrentMemoryAgent"
LAST_FAULT = "_LastFault"
FAULT_ADDRESS = "_FaultAddress"
RESERVED = "_ReservationValid"
RESERVATION = "_ReservationAddress"
ORDERING = "_BundleControlAttributes"
ATTRIBUTES = "_BundleDataAttributes"
HAS_ATTRIBUTES = "_BundleDataAttributesPresent"

# Memory events.

CAPTURE = "_MemoryEventCaptureEnabled"
EVENTS = "_MemoryEvents"
EVENT_COUNT = "_MemoryEventCount"
EVENT_FIELDS = ("kind", "agent", "address", "size_bytes", "read_value", "write_value", "order")
LOAD_EVENT = "MemoryEvent_Load"
STORE_EVENT = "MemoryEvent_Store"
ORDERS = tuple(f"MemoryOrder_{name}" for name in ("Relaxed", "Acquire", "Release", "AcquireRelease"))
RECORDERS = {False: "RecordLoadEventForAgent", True: "RecordStoreEventForAgent"}  # by whether it stores
EVENT_TIES = ("NextMemoryCoherenceRank", "ResolveCapturedReadFrom")

# Traps.

TRAP = "SetFault"
PC = "_PC"
SYSTEM_REGISTERS = "_SystemRegisters"
# What a trap writes, besides the ring, the fault itself and the system register `core_state`.
TRAP_REGISTERS = {
    name: f"_ACRTrap{name}" for name in ("Asynchronous", "ArgumentValid", "Cause", "Number", "Argument0")
}
TRAP_GLOBALS = ("_TrapContexts", *TRAP_REGISTERS.values(), "_ExtendedSystemRegisters", PC)
TRAP_VECTOR = "TrapVectorEntry"
TRAP_RETURN = "RecoverTrapContext"
READ_BPC = "ReadBPC"
IN_BUNDLE = "_BundleActive"
IN_BODY = "_BundleBodyActive"
TRAP_NEEDS = (TRAP_VECTOR, TRAP_RETURN, READ_BPC, IN_BUNDLE, IN_BODY)

# Instructions: their guards, dispatchers and decoders.

LEGAL = "TileOperandsLegal_"  # and the handler's name
FOR_THE_CORE = "Core"  # after the name of an op that has operands for each PE
VARIANTS = (FOR_THE_CORE, "Shared")  # after the name of a handler, for what a commit may call in its place
PE_WORDS = "CorePEWords"
SOURCE_DEFINED = "TileSourceContentsDefined"
STEP = "ExecutePTOInstruction"  # of any instruction word, with its length
TILE_DISPATCHER = "ExecuteTileInstruction"
SCALAR_DISPATCHER = "ExecuteScalarInstruction"
COMMAND_DISPATCHER = "ExecuteCommandInstruction"
DECODER = r"Decode(\w+Form|TileOperation)"
OPERANDS = "TileInstructionOperands"
DEFAULT_OPERANDS = "DefaultTileInstructionOperands"
OPERATION_ = "TileOperation_"
OPERATION_LABELS = (OPERATION_, "ScalarOperation_", "CommandOperation_")  # each comes before a mnemonic
FAMILY_ = "TileDecode_"
# Upstream's generator, and no ASL, says which guards check their own sources: these and the CUBE family's.
# The list serves only for a spec without the generated dispatcher, from which it is otherwise read.
CHECK_THEIR_SOURCES = ("TGATHER", "THISTOGRAM", "TIMG2COL")

# Records. The keys that we read are the fields of the structures in `symbolic.pto.spec.records`.

RECORD = r"//[ \t]*PTO-([A-Z][A-Z-]*):[ \t]*(.*)"
# The keys that upstream's generator never reads. Every other key counts, so a new one cannot be missed.
# `depends_on` only orders the assembled file, and the order of declarations means nothing in ASL.
PROSE = {"id", "summary", "assembly", "block", "contract", "depends_on", "manual_reservation_reviews"}
RECORD_PROSE = {
    "semantic_summary",
    "semantic_group",
    "state_effects",
    "contract_status",
    "effect_contract",
    "fault_contract",
    "restart_contract",
}
PROSE_KINDS = {"REVIEW", "STATE"}
CLAUSE = r"(?s)NDF-BEGIN: (\S+)(.*?)//\s*NDF-END"  # a normative one: its id, and its lines
CLAUSE_HEAD = "ndf:"  # starts a line of a clause that classifies it
# The keys that hold words for a reader, in a record or a catalogue entry. So do all those of the contract.
SUMMARY, PROSE_CONTRACT = "summary", "contract"
WORDING = (SUMMARY, "assembly", "block", "asm", "semantic_summary")
OF_RESULTS = ("state_effects", "memory_effects")
OF_FAULTS = ("exceptions", "ordering", "memory_effects")
OF_LEGALITY = ("legality", "exceptions")
CATALOG, RESERVATIONS = "catalog_projection", "reservations"
RESERVED_STATUS = "reserved"
TAKES_PAD_VALUE = "pad-value"
PADS_WITH_NULL = "runtime:TilePad_Null:physical-padding"

# What the claims about the machine rely on, beside the names in properties/pto/machine.asl.

SOURCE_FIELD, DESTINATION_FIELD = r"Src[LRDPA]1?|RegSrc\d?", r"RegDst\d?"  # those that name a register
DESTINATION = "RegDst"  # of an instruction with one
IMMEDIATE, MODIFIER, SHIFT = r"[su]?imm\d+", "SrcRType", "shamt"  # fields too
WORD_TYPE, READ_SOURCE, SOURCE_IS_LEGAL = "Word", "ReadScalarRegisterOperand", "ScalarSourceSelectorLegal"
NEWEST, PUSHES = "24", "31"  # the selectors that an encoding with no field for them reads and writes
REGISTERS = "_PEGPRs"
DATA = (REGISTERS, MEMORY, "_TQueue", "_UQueue", "_TQueueValid", "_UQueueValid")
COMMON = ("CompleteBundleAt", "ResetBundle")  # these start the names of what many instructions run alike
# What takes the fields out of a word, and the label that names one.
FIELD_READERS, FIELD_LABEL = r"(?!Execute)\w*Decoded\w+|Decode\w+OperandRaw", r"\w+Field_(\w+)"
ATTEMPT = "BeginArchitecturalInstructionAttempt"  # which each dispatcher calls first
COMMITS = "_BundleOperation.valid"  # unless this holds, no command runs a tile op

CONTRACT = "InstructionContract"  # then its subject, an underscore and the mnemonic
# What an instruction's contract may say that it needs, by the name that claims use.
REQUIREMENTS = {"NeedsRootRing": "MaintenanceRequiresRootRing", "NeedsSystemBlock": "RequiresSystemBlock"}
MATCHES = "Matches"
OPERATION_OF_WORD = (
    "CommandOperationOfForm(DecodeCommandForm(word, length) as integer {0..PTO_COMMAND_FORM_COUNT - 1})"
)
# Where a contract's parameter comes from: the first of these that an encoding has.
CONTRACT_OPERANDS = {
    **dict.fromkeys(
        ("left", "dividend", "value", "base", "selected_true", "register_value", "source_value", "old_t1"),
        ("SrcL", NEWEST),
    ),
    **dict.fromkeys(("right", "divisor", "source", "selected_false"), ("SrcR", IMMEDIATE)),
    **dict.fromkeys(("Target.base", "current_pc", "tpc", "instruction_pc"), (PC,)),
    **dict.fromkeys(("halfword_offset", "page_offset"), (IMMEDIATE,)),
    "addend": ("SrcD",),
    "predicate": ("SrcP",),
}
# The field that a parameter stands for, or that a contract of one parameter is about.
CONTRACT_FIELDS = {
    "encoded_modifier": MODIFIER,
    "shift_amount": SHIFT,
    "data_layout": "Layout",
    "SourceTypeLegal": "SrcType",
    "DestinationTypeLegal": "DstType",
}
CONVERTERS = {"width": "Width", "offset": "Offset", "first": "FirstBit", "last": "LastBit"}  # contracts too
# Where what a contract gives ends up: a destination's field, or an expression of the state.
CONTRACT_RESULTS = {
    **dict.fromkeys(("Result", "CompareResult", "CompareLogicalValue", "Target"), "RegDst"),
    **dict.fromkeys(("Dst0", "Low", "LowResult", "Quotient"), "RegDst0"),
    **dict.fromkeys(("Dst1", "High", "HighResult", "Remainder"), "RegDst1"),
    **dict.fromkeys(("CommitResult", "CommitLogicalValue"), "_CommitArgument"),
    **dict.fromkeys(("Target.J", "Target.JR"), PC),
    **dict.fromkeys(("Target.SETRET", "Target.HL.SETRET", "Target.C.SETRET"), "_ReturnAddress"),
    "Target.C.SETC.TGT": "_BARG.bpcn",
    "Transfer": "_BARG.transfer_type",
}
SUPERSEDED = {"Quotient": "Dst0", "Remainder": "Dst0"}  # where that contract says which goes where

# Arithmetic that a proof replaces by facts, once it has proved them of the text at hand.

MULTIPLY = "MultiplyWord"
DIVIDE = "DivideWordUnsigned"

# What the properties of any op call. One that the spec lacks makes the property `unsupported`.

BINARY = "TileProfileBinaryWithFlags"
BINARY_ = "TileBinary_"
FIXED_UNARY = "TileFixedUnaryValue"
SPECIAL_UNARY = "TileSFUUnarySpecialValue"
UNARY = "TileProfileUnary"
UNARY_ = "TileUnary_"
FUSED = "TileFixedFusedMultiplyAddValue"
COMPARE = "TileProfileFloatingCompare"
COMPARISON_ = "TileComparison_"
CONVERT = "TileConvertValue"
SCALING = {"QUANT": "TileProfileQuantize", "DEQUANT": "TileProfileDequantize"}
EXPAND = "TileExpandValueWithTypesAndFlags"
EXPDIF = "TileExpand_EXPDIF"
ROUNDING = "DecodeBundleRoundingSelection"
ACCUMULATE = "TileProfileMatrixAccumulate"
SCALED_ACCUMULATE = "TileProfileMatrixScaledAccumulate"
BIAS = "TileProfileMatrixBias"
FEATURE_MAP = "ReadTileFeatureMapDescriptor"
SORTS_BEFORE = "TileSortLeftBefore"
POST_PROCESSING = "_BundleFixedPointAttributes"
BUNDLE_OPERATION = "_BundleOperation"
OF_A_BUNDLE = "_Bundle"  # starts the name of each global that a bundle's header sets
TYPE_CODE_VALID = "TileDataTypeEncodingValid"
LAYOUT_CODE_VALID = "TileDataLayoutCodeAccepted"
LAYOUT_CODE_CONVERTS = "TileDataLayoutIsCubeConversion"

# What stands in for floating-point arithmetic, with integer arithmetic on the bits. A call does not if its
# data types are all integers, or if it has one of the EXACT labels.

PLACEHOLDERS = (
    *(f"ScalarFP{kind}Profile" for kind in ("Binary", "Unary", "Fused", "ToInteger", "Convert")),
    "ScalarIntegerToFPProfile",
    *(
        f"Tile{kind}"
        for kind in ("SquareRoot", "Logarithm", "Reciprocal", "ReciprocalSquareRoot", "Exponential")
    ),
    *(f"TileProfile{kind}" for kind in ("FloatingModulo", "Convert", "OrderLeft", "Unary")),
    ACCUMULATE,
    SCALED_ACCUMULATE,
    BIAS,
)
INTEGER_TYPE = re.compile(rf"{DATA_TYPE_}[SU]\d.*")
EXACT = {"FloatingUnary_ABS", *(UNARY_ + each for each in ("ABS", "NEG", "NOT", "RELU"))}

# What a test bench sees, by the names that a program's case gives them.

VISIBLE = {
    "pc": PC,
    **{f"r{n}": f"{REGISTERS}[0][{n}]" for n in range(24)},
    **{f"{queue.lower()}{n + 1}": f"_{queue}Queue[{n}]" for queue in "TU" for n in range(4)},
    "bpc": "_BPC",
    "return_address": "_ReturnAddress",
    "commit_argument": "_CommitArgument",
    "core_state": f"{SYSTEM_REGISTERS}.core_state",
}
WORDS = (f"{REGISTERS}[", "_TQueue[", "_UQueue[")  # these start the path of what an instruction computes with

# Hints to the searches for cases. A wrong one wastes a case, and decides nothing.

SHARED_TILES = "_SharedTiles"
PER_TILE = "_Tile"  # starts the name of a table with a row for each tile
ALLOCATION_MASKS = "_TileAllocationMasks"
CAPACITY_IN_USE = "CapacityInUse"  # in the name of a function that adds up tiles
DIMENSIONS = "_BundleDimensions"
HAS_DIMENSION = "_BundleDimensionPresent"

# Hints to the search for programs, and to their listings. A wrong one may cost a program.

CLOCK = "_SystemRegisters.cycle"
TRAP_CONTEXTS = TRAP_GLOBALS[0]
# With these a program gives a register or a byte any value. Each is a mnemonic and its fields.
SHIFT_LEFT, ADD_IMMEDIATE = ("SLLI", "RegDst", "SrcL", "shamt"), ("HL.ADDI", "RegDst", "SrcL", "uimm24")
STORE_BYTE = ("SBI", "SrcL", "SrcR")
SCRATCH_REGISTERS = (22, 23)  # which the searches leave alone otherwise
# Instructions whose purpose is to trap.
TRAPS = dict.fromkeys(("EBREAK", "C.EBREAK"), "Fault_SoftwareBreakpoint") | {"ACRC": "Fault_ServiceRequest"}
TILE_DECODER = "DecodeTileOperation"
# By family: what a commit calls in place of the handlers that the records name.
STAND_INS = {"CUBE": ("TMATMULShared", "TMATMULMXSharedWithOptionalScales")}
HANDLER_KEY = "semantic_handler"  # of a form's record
# Each is a mnemonic and then fields, in the order in which the search gives their values.
SET_REGISTER = ("HL.LIU", "RegDst", "uimm32")
BIND_REGISTERS = ("B.IOR", "RegSrc0", "RegSrc1")  # an address and a stride
SET_ATTRIBUTES = ("B.DATR", "DataType", "Layout")
SET_DIMENSION = ("C.B.DIMI", "LoopNest", "imm8")
BIND_TILES = ("B.IOT", "PEMode", "L", "SizeCode", "DstTile", "SrcTile0", "SrcTile1")
OPTIONS = ("B.FPATR", "B.IOR")  # header commands that some tile ops need
COMMIT = "BSTOP"
LOADER, MASKER = "TLOAD", "TCMPS"  # produce a numeric tile from no other, and a predicate from one
STORER, STORED = "TSTORE", ("data_type", "valid_columns", "valid_rows", "columns")  # what its bundle repeats
TYPE_FIELD = "DataType"
SELECTORS = {
    "Mode": "mode",
    "Function": "function",
}  # fields of a bundle's start, and keys of the op's record
# Values of those fields.
TYPE_CODES = (1, 25, 4, 27, 26)  # FP32, U32, FP16, U8, U16
INTEGERS_FIRST = (25, 27, 26, 1, 4)
NO_TYPE, ALL_PES = 31, 7
LAYOUTS_TRIED = (None, 22, 23)  # none, and loads of a matrix product's left and right operands
SIZE_CODES = (1, 4)
USUAL_FIELDS = {"PEMode": ALL_PES}
