// A small machine that has the names which the built-in claims use. Read this file first.

type Word of bits(64);
type Register of integer {0..31};
type Ring of integer {0..3};

var _PC: Word;
var _BPC: Word;
var _ReturnAddress: Word;
var _CommitArgument: Word;
var _CurrentACR: Ring;
var _CurrentMemoryAgent: integer {0..0};
var _PEGPRs: array [[1]] of array [[24]] of Word;
var _TLBEpoch: bits(8);
var _MemoryEventCaptureEnabled: boolean;
var _MemoryEventCount: integer {0..1};

// The low four bits of core_state are the ring, and bit 32 is set by a carry.
type SystemRegisters of record { core_state: Word, cycle: Word };
var _SystemRegisters: SystemRegisters;

// No instruction of this machine can name one of these.
var _ExtendedSystemRegisters: array [[65536]] of Word;
type SystemRegisterAccess of enumeration { SystemRegisterAccess_Unknown };
pure func SystemRegisterAccessOf(address: bits(24)) => SystemRegisterAccess begin return SystemRegisterAccess_Unknown; end;
pure func IsBaseSystemRegisterAddress(address: bits(24)) => boolean begin return FALSE; end;

// Nor has it message queues, shared tiles or feature maps. Each table stays empty.
type Unused of record { valid: boolean, descriptor_valid: boolean };
constant PTO_MODEL_GQM_QUEUE_SLOTS = 1;
constant PTO_SHARED_TILE_COUNT = 1;
var _GQMQueueValid: array [[1]] of boolean;
var _SharedTiles: array [[1]] of Unused;
var _TileFeatureMapDescriptors: array [[2]] of Unused;

// Two temporaries are written as registers 31 and 30, and read as 24 and 28. Any other register above 23 is
// like register 0: it reads as zero, and a write to it is lost.
var _TQueue: Word;
var _UQueue: Word;

func PushTemporaryQueue(is_second: boolean, value: Word)
begin
    if is_second then _UQueue = value; else _TQueue = value; end;
end;

readonly func ScalarSourceSelectorLegal(selector: Register) => boolean
begin
    return selector < 24;
end;

readonly func ReadScalarRegisterOperand(selector: Register) => Word
begin
    if selector IN {24, 28} then return if selector == 24 then _TQueue else _UQueue; end;
    return if selector IN {1..23} then _PEGPRs[[0]][[selector]] else Zeros{64};
end;

func WriteGPR(selector: integer, value: Word)
begin
    if selector IN {1..23} then _PEGPRs[[0]][[selector]] = value; end;
    if selector >= 30 then PushTemporaryQueue(selector == 30, value); end;
end;

var _Memory: array [[256]] of bits(8);

// The upper half of memory is the root ring's.
readonly func DataAccessPermitted(address: Word, size: integer {1..64}, writes: boolean) => boolean
begin
    return UInt(address) + size <= (if _CurrentACR == 0 then 256 else 128);
end;

func ResetProfileState()
begin
    var blank: Unused;
    (_PC, _ReturnAddress, _CommitArgument) = (Zeros{64}, Zeros{64}, Zeros{64});
    _SystemRegisters = SystemRegisters { core_state = Zeros{64}, cycle = Zeros{64} };
    (_TQueue, _UQueue, _CurrentACR) = (Zeros{64}, Zeros{64}, 0);
    _TLBEpoch = Zeros{8};
    (_MemoryEventCaptureEnabled, _MemoryEventCount) = (FALSE, 0);
    for register = 0 to 23 do _PEGPRs[[0]][[register]] = Zeros{64}; end;
    for address = 0 to 255 do _Memory[[address]] = Zeros{8}; end;
    _GQMQueueValid[[0]] = FALSE;
    _SharedTiles[[0]] = blank;
    for tile = 0 to 1 do
        _Tiles[[tile]].allocated = FALSE;
        _Tiles[[tile]].contents_defined = FALSE;
        _TileFeatureMapDescriptors[[tile]] = blank;
    end;
    ResetTraps();
    ResetBundleControlState();
end;
