// A small machine with tile registers and a flat memory. Read this file first, then tiles.asl and memory.asl.
// The twelve ops that have models are in moves.asl, joins.asl, cells.asl, transfers.asl, masks.asl and
// prefetch.asl. The encoded instructions are in scalar.asl, block.asl and decoders.asl.

type Word of bits(64);

// A row or column number, or how many of them there are.
type Extent of integer {0..65535};

// The privilege ring. Rings 0 and 1 are privileged.
var _CurrentACR: integer {0..15};

// The processing element that runs the op.
type Agent of integer {0..3};
var _CurrentMemoryAgent: Agent;

// An op runs inside a bundle, which may ask for a memory order and for a pad value.
type Ordering of record { acquire: boolean, release: boolean };
var _BundleControlAttributes: Ordering;

type Padding of record { pad_value: bits(2) };
var _BundleDataAttributes: Padding;
var _BundleDataAttributesPresent: boolean;

type FaultCode of enumeration { Fault_None, Fault_DataAlignment, Fault_DataPage,
                                Fault_IllegalInstruction, Fault_TileLegality };
var _LastFault: FaultCode;
var _FaultAddress: Word;

// A fault is handled in a privileged ring.
func Trap(fault: FaultCode, address: Word)
begin
    _LastFault = fault;
    _FaultAddress = address;
    if _CurrentACR > 1 then _CurrentACR = 1; end;
end;

// Every other global starts at zero and needs no reset.
func ResetProfileState()
begin
    _CurrentACR = 0;
    _LastFault = Fault_None;
    _ReservationValid = FALSE;
    _MemoryEventCount = 0;
end;
