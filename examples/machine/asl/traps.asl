// A trap saves the context, and goes to address 0 in ring 0 or 1. ACRE returns from it.

type FaultCode of enumeration { Fault_None, Fault_IllegalInstruction, Fault_BundleControl, Fault_BundlePostCommit,
                                Fault_ServiceRequest, Fault_SoftwareBreakpoint, Fault_InstructionPC,
                                Fault_DataAlignment, Fault_DataPage };
var _LastFault: FaultCode;
var _FaultAddress: Word;

constant PTO_ACR_COUNT = 4;
type TrapContext of record {
    valid: boolean, source_acr: Ring, tpc: Word, core_state: Word, return_address: Word, argument: Word,
    temporaries: (Word, Word), bundle: SavedBundle
};
var _TrapContexts: array [[4]] of TrapContext;
var _ACRTrapArgument0: array [[4]] of Word;

func SetCurrentACR(ring: Ring)
begin
    _CurrentACR = ring;
    _SystemRegisters.core_state[3:0] = ring[3:0];
end;

func SetFault(fault: FaultCode, address: Word)
begin
    let handler: Ring = if _CurrentACR == 0 then 0 else 1;
    _TrapContexts[[handler]] = TrapContext {
        valid = TRUE, source_acr = _CurrentACR, tpc = _PC, core_state = _SystemRegisters.core_state,
        return_address = _ReturnAddress, argument = _CommitArgument, temporaries = (_TQueue, _UQueue),
        bundle = BundleToSave()
    };
    (_LastFault, _FaultAddress, _PC) = (fault, address, Zeros{64});
    _ACRTrapArgument0[[handler]] = address;
    SetCurrentACR(handler);
end;

readonly func TrapContextRecoverable(ring: Ring) => boolean
begin
    return _TrapContexts[[ring]].valid;
end;

func RecoverTrapContext(ring: Ring) => boolean
begin
    if !TrapContextRecoverable(ring) then return FALSE; end;
    let context = _TrapContexts[[ring]];
    (_PC, _ReturnAddress, _CommitArgument) = (context.tpc, context.return_address, context.argument);
    _SystemRegisters.core_state = context.core_state;
    SetCurrentACR(context.source_acr);
    (_TQueue, _UQueue) = context.temporaries;
    RestoreBundle(context.bundle);
    _TrapContexts[[ring]].valid = FALSE;
    return TRUE;
end;

func ResetTraps()
begin
    (_LastFault, _FaultAddress) = (Fault_None, Zeros{64});
    for ring = 0 to 3 do
        _TrapContexts[[ring]].valid = FALSE;
        _ACRTrapArgument0[[ring]] = Zeros{64};
    end;
end;

// Whether an access may go ahead. If not, it traps.
func Probed(address: Word, size: integer {1, 8}) => boolean
begin
    if UInt(address) MOD size != 0 then
        SetFault(Fault_DataAlignment, address);
    elsif !DataAccessPermitted(address, size, FALSE) then
        SetFault(Fault_DataPage, address);
    end;
    return _LastFault == Fault_None;
end;
