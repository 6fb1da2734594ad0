// The built-in claims about the PTO machine. The comment above a claim is its sentence and its clause.
//
// tileproof generates the helpers that are declared nowhere: MachineState, CurrentState, SetState, AssertState
// and AnyIndex from the spec's globals, and from its records Is_<mnemonic>, IsCommand, IsReserved,
// FormsAccepting, RecordedForm, SourceField, DestinationField, NeedsRootRing and NeedsSystemBlock.

// Only a test turns on the capture of memory events.
readonly func Invariant_NoCapture() => boolean
begin
    return !_MemoryEventCaptureEnabled;
end;

// A body is the body of some bundle. Clause: PTO-REQ-BUNDLE-STATE-001.
readonly func Invariant_BodiesAreInBundles() => boolean
begin
    return _BundleActive || !_BundleBodyActive;
end;

readonly func Faulted() => boolean
begin
    return _LastFault != Fault_None;
end;

// Encodings.

// No word is accepted by two encodings. Clause: PTO-ARCH-ENCODING-OWNERSHIP-001.
func Claim_DecodesOnce(word: bits(64), length: integer {16, 32, 48, 64})
begin
    assert FormsAccepting(word, length) <= 1;
end;

// A word that is reserved, has a reserved value in a field, or is no instruction is refused.
// Clause: PTO-ARCH-ENCODING-OWNERSHIP-001.
func Claim_ReservedIsRefused(word: bits(64), length: integer {16, 32, 48, 64})
begin
    if FormsAccepting(word, length) > 0 && !IsReserved(word, length) then return; end;
    - = ExecutePTOInstruction(word, length);
    assert _LastFault IN {Fault_IllegalInstruction, Fault_BundleControl};
end;

// Faults.

// The state as it was, but for the clock and for what a trap writes.
readonly func WithTrap(before: MachineState) => MachineState
begin
    var state = before;
    state._PC = _PC;
    state._LastFault = _LastFault;
    state._FaultAddress = _FaultAddress;
    state._CurrentACR = _CurrentACR;
    state._SystemRegisters.core_state[3:0] = _SystemRegisters.core_state[3:0];
    state._SystemRegisters.cycle = _SystemRegisters.cycle;
    state._TrapContexts = _TrapContexts;
    state._ACRTrapAsynchronous = _ACRTrapAsynchronous;
    state._ACRTrapArgumentValid = _ACRTrapArgumentValid;
    state._ACRTrapCause = _ACRTrapCause;
    state._ACRTrapNumber = _ACRTrapNumber;
    state._ACRTrapArgument0 = _ACRTrapArgument0;
    let register = AnyIndex(65536);
    if (register MOD 4096) IN {0xf00, 0xf40..0xf4e} then
        state._ExtendedSystemRegisters[[register]] = _ExtendedSystemRegisters[[register]];
    end;
    return state;
end;

pure func IsFrameCommand(word: bits(64), length: integer {16, 32, 48, 64}) => boolean
begin
    return Is_FENTRY(word, length) || Is_FEXIT(word, length) || Is_FRET_RA(word, length) ||
           Is_FRET_STK(word, length);
end;

// An instruction that is refused or faults changes only the trap state. Clause: PTO-REQ-FAULT-001.
func Claim_FaultsArePrecise(word: bits(64), length: integer {16, 32, 48, 64})
begin
    // With no bundle open a header means nothing, and the trace form of B.HINT clears it first.
    if Is_B_HINT(word, length) && !_BundleActive then ClearBundleHeaderState(); end;
    let before = CurrentState();
    - = ExecutePTOInstruction(word, length);
    // These two traps are what a bundle or ACRC asks for, once it has done its work: PTO-ACRC-DECISION-BINDING-001.
    if _LastFault IN {Fault_None, Fault_BundlePostCommit, Fault_ServiceRequest} then return; end;
    var expected = WithTrap(before);
    // The steps that a restartable command has finished stand: PTO-FENTRY-RESTARTABLE-FRAME-001, PTO-MCOPY-RESTART-001.
    if _LastFault IN {Fault_DataAlignment, Fault_DataPage, Fault_InstructionPC} &&
       (IsFrameCommand(word, length) || Is_MCOPY(word, length)) then
        expected._FrameTemplate = _FrameTemplate;
        expected._MemoryCopyTemplate = _MemoryCopyTemplate;
        expected._PEGPRs = _PEGPRs;
        expected._ReturnAddress = _ReturnAddress;
        expected._Memory = _Memory;
        expected._ReservationValid = _ReservationValid;
    end;
    // The record of each conditional store says that it gives up the reservation before it can trap.
    if Is_SC_B(word, length) || Is_SC_H(word, length) || Is_SC_W(word, length) || Is_SC_D(word, length) then
        expected._ReservationValid = before._ReservationValid && !(_LastFault IN {Fault_DataAlignment, Fault_DataPage});
    end;
    AssertState(expected);
end;

// The bytes that one access of this instruction has, or else the most that any has.
readonly func AccessSize(word: bits(64), length: integer {16, 32, 48, 64}) => integer {1..64}
begin
    if IsCommand(word, length) || length == 64 then return if Is_MSET(word, length) then 63 else 8; end;
    let form = DecodeScalarForm(word[47:0], length as integer {16, 32, 48});
    if form == PTO_SCALAR_FORM_COUNT then return 8; end;
    let known = form as integer {0..PTO_SCALAR_FORM_COUNT - 1};
    if ScalarFamilyOfForm(known) == ScalarSemantic_AGU then return ScalarAGUSizeOfForm(known); end;
    return if Is_DMA(word, length) then 64 else 8;
end;

// A fault is reported by the status, with the address that faulted and the place to resume at.
// Clauses: PTO-REQ-FAULT-001, PTO-REQ-EXECUTION-STATUS-001.
func Claim_FaultsAreReported(word: bits(64), length: integer {16, 32, 48, 64})
begin
    let (pc, ring, sequential) = (_PC, _CurrentACR, _BundleSequentialPC);
    let status = ExecutePTOInstruction(word, length);
    assert (status == PTOInstruction_Rejected) == Faulted();
    if _LastFault IN {Fault_None, Fault_BundlePostCommit, Fault_ServiceRequest} then return; end;
    let (context, reported) = (_TrapContexts[[_CurrentACR]], _ACRTrapArgument0[[_CurrentACR]]);
    assert reported == _FaultAddress;
    // ACRE keeps the context that it could not recover: PTO-ACRE-IMPLICIT-STOP-001.
    assert Is_ACRE(word, length) || (context.valid && context.tpc == pc && context.source_acr == ring);
    _CurrentACR = ring;
    let size = AccessSize(word, length);
    // A TLB operation faults on an address that is not canonical, whatever its ring may access.
    let is_refused = !DataAccessPermitted(reported, size, FALSE) || !DataAccessPermitted(reported, size, TRUE);
    assert _LastFault != Fault_DataPage || is_refused;
    assert _LastFault != Fault_DataAlignment || UInt(reported) MOD size != 0;
    assert _LastFault != Fault_InstructionPC || reported[0] == '1' || pc[0] == '1' ||
           (Is_ACRE(word, length) && sequential[0] == '1');
    assert _LastFault IN {Fault_DataPage, Fault_DataAlignment, Fault_InstructionPC} || reported == pc;
end;

// Operands.

// An instruction gives the same whether or not a source is also a destination.
// Clause: PTO-REQ-SCALAR-OPERAND-001.
func Claim_SourcesAreReadFirst(word: bits(64), length: integer {16, 32, 48, 64})
begin
    let form = RecordedForm(word, length);
    // B.IOR only notes the registers that its bundle is to use.
    if SourceField(form, 0) < 0 || DestinationField(form, 0) < 0 || Is_B_IOR(word, length) then return; end;
    // The second run takes its sources from copies in registers 20 to 23, which the word does not name.
    for number = 0 to 3 do
        let (source, destination) = (SourceField(form, number), DestinationField(form, number));
        if source >= 0 && (UInt(word[source +: 5]) IN {20..23} || !ScalarSourceSelectorLegal(UInt(word[source +: 5]))) then return; end;
        if destination >= 0 && UInt(word[destination +: 5]) IN {20..23} then return; end;
    end;
    let before = CurrentState();
    - = ExecutePTOInstruction(word, length);
    if Faulted() then return; end;
    let expected = CurrentState();
    SetState(before);
    var apart = word;
    var copies: array [[4]] of Word;
    for number = 0 to 3 do
        let source = SourceField(form, number);
        if source >= 0 then copies[[number]] = ReadScalarRegisterOperand(UInt(word[source +: 5])); end;
    end;
    for number = 0 to 3 do
        let source = SourceField(form, number);
        if source >= 0 then
            WriteGPR(20 + number, copies[[number]]);
            apart[source +: 5] = (20 + number)[4:0];
        end;
    end;
    - = ExecutePTOInstruction(apart, length);
    for number = 0 to 3 do
        WriteGPR(20 + number, before._PEGPRs[[_CurrentMemoryAgent]][[20 + number]]);
    end;
    AssertState(expected);
end;

// Status and privilege.

// Any ring may write CORE_STATE, whose low bits are the ring, and so make itself the root ring.
var _Known_ring_write: boolean;

pure func WritesSystemRegister(word: bits(64), length: integer {16, 32, 48, 64}) => boolean
begin
    return Is_SSRSET(word, length) || Is_SSRSWAP(word, length) || Is_HL_SSRSET(word, length);
end;

// No instruction clears a numeric status flag, but for a write of the register or a return from a trap.
// Clause: PTO-NUMERIC-STATUS-STICKY-001.
func Claim_FlagsAreSticky(word: bits(64), length: integer {16, 32, 48, 64})
begin
    if WritesSystemRegister(word, length) || Is_ACRE(word, length) then return; end;
    let flags = _SystemRegisters.core_state[36:32];
    - = ExecutePTOInstruction(word, length);
    assert (_SystemRegisters.core_state[36:32] AND flags) == flags;
end;

// The ring changes only by a trap, or by a return from one, which consumes its context.
// Clauses: PTO-REQ-SCALAR-SSR-001, PTO-ACRE-IMPLICIT-STOP-001.
func Claim_RingChangesByTraps(word: bits(64), length: integer {16, 32, 48, 64})
begin
    let ring = _CurrentACR;
    let could_return = _TrapContexts[[ring]].valid;
    - = ExecutePTOInstruction(word, length);
    if Faulted() then
        assert _CurrentACR <= 1 && _CurrentACR <= ring;
    elsif Is_ACRE(word, length) then
        assert could_return && !_TrapContexts[[ring]].valid;
    elsif !(_Known_ring_write && WritesSystemRegister(word, length) && _CurrentACR == UInt(_SystemRegisters.core_state[3:0])) then
        assert _CurrentACR == ring;
    end;
end;

// What needs the root ring or a system block is refused without it.
// Clauses: PTO-REQ-SCALAR-SSR-001, and each instruction's ADR-CONTRACT.
func Claim_PrivilegeIsChecked(word: bits(64), length: integer {16, 32, 48, 64})
begin
    let before = CurrentState();
    - = ExecutePTOInstruction(word, length);
    if Faulted() then return; end;
    let in_system_block = before._BundleBodyActive && before._BARG.block_type == BundleKind_System;
    assert in_system_block || !NeedsSystemBlock(word, length);
    if before._CurrentACR == 0 then return; end;
    assert !NeedsRootRing(word, length) && _TLBEpoch == before._TLBEpoch;
    assert _CurrentACR >= before._CurrentACR || Is_ACRE(word, length) ||
           (_Known_ring_write && WritesSystemRegister(word, length));
    // These registers are the root ring's. ACRE marks its own ring's context as used there.
    let register = AnyIndex(65536);
    assert _ExtendedSystemRegisters[[register]] == before._ExtendedSystemRegisters[[register]] ||
           (Is_ACRE(word, length) && register == before._CurrentACR * 4096 + 0xf40);
end;

// Bundles and commands.

// The state as it is now, with what is no part of one bundle as it was: that lasts from one to the next.
readonly func WithLastingState(earlier: MachineState) => MachineState
begin
    var state = CurrentState();
    state._TrapContexts = earlier._TrapContexts;
    state._FrameDepth = earlier._FrameDepth;
    state._TileDataLayoutCapabilities = earlier._TileDataLayoutCapabilities;
    state._LastFrameBegin = earlier._LastFrameBegin;
    state._LastFrameEnd = earlier._LastFrameEnd;
    state._LastFrameSize = earlier._LastFrameSize;
    state._LastQueueLeft = earlier._LastQueueLeft;
    state._LastQueueRight = earlier._LastQueueRight;
    state._LastQueueFlags = earlier._LastQueueFlags;
    state._LastMemoryCommandAddress = earlier._LastMemoryCommandAddress;
    state._LastMemoryCommandSize = earlier._LastMemoryCommandSize;
    state._LastCrossBlockACR = earlier._LastCrossBlockACR;
    state._LastCrossBlockID = earlier._LastCrossBlockID;
    state._LastBundleHintPayload = earlier._LastBundleHintPayload;
    return state;
end;

// A trap notes in bit 4 of the saved CORE_STATE whether a body is active, and the return leaves that bit there.
var _Known_body_flag_leaks: boolean;

// A return from a trap restores the context, whatever the handler did to it, and consumes it.
// Clause: PTO-ACRE-IMPLICIT-STOP-001.
func Claim_TrapsReturn(fault: FaultCode, address: Word, other: Word)
begin
    if fault == Fault_None || _PC[0] == '1' || _BPC[0] == '1' then return; end;
    if _Known_body_flag_leaks && (_SystemRegisters.core_state[4] == '1') != _BundleBodyActive then return; end;
    SetCurrentACR(_CurrentACR);
    let before = CurrentState();
    SetFault(fault, address);
    let (handler, entered) = (_CurrentACR, CurrentState());
    ResetBundleControlState();
    SetState(WithLastingState(entered));
    (_PC, _BPC, _ReturnAddress, _CommitArgument) = (other, other, other, other);
    _SystemRegisters.core_state = other;
    PushTemporaryQueue(FALSE, other);
    PushTemporaryQueue(TRUE, other);
    let has_returned = RecoverTrapContext(handler);
    assert has_returned && _PC == before._PC && _CurrentACR == before._CurrentACR;
    let could_again = TrapContextRecoverable(handler);
    assert !_TrapContexts[[handler]].valid && !could_again;
    AssertState(WithTrap(before));
end;

// A bundle that has been committed leaves nothing behind, and a new one starts with nothing of another.
// Clauses: PTO-REQ-BUNDLE-STATE-001, PTO-BARG-CONTINUATION-001.
func Claim_BundlesLeaveNothing(word: bits(64), length: integer {16, 32, 48, 64})
begin
    let form = DecodeCommandForm(word, length);
    if form == PTO_COMMAND_FORM_COUNT then return; end;
    let handler = CommandHandlerOfForm(form as integer {0..PTO_COMMAND_FORM_COUNT - 1});
    if !(handler IN {CommandHandler_ExecuteBundleStart, CommandHandler_ExecuteBundleStop}) then return; end;
    - = ExecutePTOInstruction(word, length);
    if Faulted() then return; end;
    let left = CurrentState();
    ResetBundleControlState();
    var expected = WithLastingState(left);
    SetState(left);
    expected._FrameTemplate = _FrameTemplate;
    expected._MemoryCopyTemplate = _MemoryCopyTemplate;
    if handler == CommandHandler_ExecuteBundleStart then
        expected._BundleActive = TRUE;
        expected._BARG = _BARG;
        expected._BundleSequentialPC = _BundleSequentialPC;
        expected._FrameStackReturnTarget = _FrameStackReturnTarget;
        expected._BundleOperation = _BundleOperation;
        if _BundleOperation.data_type_valid then
            expected._BundleDataAttributes.data_type = _BundleOperation.data_type;
        end;
    end;
    // The rest of a binding that is not valid means nothing.
    let (scalar, tile) = (AnyIndex(PTO_BUNDLE_SCALAR_BINDING_COUNT), AnyIndex(PTO_BUNDLE_TILE_BINDING_COUNT));
    assert !_BundleScalarBindings[[scalar]].valid && !_BundleTileBindings[[tile]].valid;
    expected._BundleScalarBindings = _BundleScalarBindings;
    expected._BundleTileBindings = _BundleTileBindings;
    AssertState(expected);
end;

// A command of several steps does not depend on what an earlier one left, and leaves none unfinished.
// Clauses: PTO-FENTRY-RESTARTABLE-FRAME-001, PTO-MCOPY-RESTART-001.
func Claim_CommandsStartAfresh(word: bits(64), length: integer {16, 32, 48, 64})
begin
    if !(IsFrameCommand(word, length) || Is_MCOPY(word, length)) then return; end;
    if _FrameTemplate.active || _MemoryCopyTemplate.active then return; end;
    _FrameTemplate.active = FALSE;
    _MemoryCopyTemplate.active = FALSE;
    let before = CurrentState();
    - = ExecutePTOInstruction(word, length);
    assert Faulted() || !(_FrameTemplate.active || _MemoryCopyTemplate.active);
    var expected = CurrentState();
    SetState(before);
    var frame: FrameTemplateState;
    var copy: MemoryCopyTemplateState;
    (_FrameTemplate, _MemoryCopyTemplate) = (frame, copy);
    - = ExecutePTOInstruction(word, length);
    expected._FrameTemplate = _FrameTemplate;
    expected._MemoryCopyTemplate = _MemoryCopyTemplate;
    expected._TrapContexts = _TrapContexts;
    AssertState(expected);
end;

// The reset.

// The reset gives the same state whatever the state before it. Clause: PTO-ARCH-STATE-CLOSURE-001.
func Claim_ResetIsComplete()
begin
    let before = CurrentState();
    var blank: MachineState;
    SetState(blank);
    ResetProfileState();
    var expected = CurrentState();
    SetState(before);
    ResetProfileState();
    let queue = AnyIndex(PTO_MODEL_GQM_QUEUE_SLOTS);
    assert !_GQMQueueValid[[queue]];
    expected._GQMQueueEntries = _GQMQueueEntries;
    // The rest of what is marked as not valid, or not allocated, means nothing.
    let (context, tile) = (AnyIndex(PTO_ACR_COUNT), AnyIndex(PTO_TILE_REGISTER_COUNT));
    let shared = AnyIndex(PTO_SHARED_TILE_COUNT);
    assert !_TrapContexts[[context]].valid && !_TileFeatureMapDescriptors[[tile]].valid;
    assert !_Tiles[[tile]].allocated && !_Tiles[[tile]].contents_defined && !_SharedTiles[[shared]].descriptor_valid;
    expected._TrapContexts = _TrapContexts;
    expected._TileFeatureMapDescriptors = _TileFeatureMapDescriptors;
    expected._Tiles = _Tiles;
    expected._SharedTiles = _SharedTiles;
    assert _MemoryEventCount == 0;
    expected._MemoryEvents = _MemoryEvents;
    // No instruction can name another system register.
    let register = AnyIndex(65536);
    if SystemRegisterAccessOf(register[23:0]) == SystemRegisterAccess_Unknown || IsBaseSystemRegisterAddress(register[23:0]) then
        expected._ExtendedSystemRegisters = _ExtendedSystemRegisters;
    end;
    AssertState(expected);
end;

// What tileproof's own checks are stated with.

// No proof enters a tile op. It takes this of one, once that is proved of each call below it that could break it.
type TileOpStart of record { faulted: boolean, flags: bits(5), ring: integer {0..15}, register: bits(64) };

readonly func BeforeTileOp() => TileOpStart
begin
    return TileOpStart {
        faulted = Faulted(), flags = _SystemRegisters.core_state[36:32], ring = _CurrentACR,
        register = _ExtendedSystemRegisters[[AnyIndex(65536)]]
    };
end;

readonly func TileOpKeeps(start: TileOpStart) => boolean
begin
    if (_SystemRegisters.core_state[36:32] AND start.flags) != start.flags then return FALSE; end;
    if start.faulted then return TRUE; end;
    if Faulted() then return _CurrentACR <= 1 && _CurrentACR <= start.ring; end;
    return _CurrentACR == start.ring && _ExtendedSystemRegisters[[AnyIndex(65536)]] == start.register;
end;

// The value has gone where a destination's selector says: to a register, to the front of a queue, or nowhere.
readonly func HasWritten(selector: integer {0..31}, value: bits(64)) => boolean
begin
    if selector IN {1..23} then return ReadScalarRegisterOperand(selector) == value; end;
    return selector < 30 || ReadScalarRegisterOperand(if selector == 31 then 24 else 28) == value;
end;

// SETRET extends its offset with zeros, where its clause says that the offset is signed.
var _Known_unsigned_return_offset: boolean;

readonly func Excused_SETRET(word: bits(64), length: integer {16, 32, 48, 64}) => boolean
begin
    return _Known_unsigned_return_offset && word[31] == '1';
end;

// No instruction enters the body of a bundle, so none that needs a body can complete in any program.
var _Known_never_BundleBodyActive: boolean;

// `completes` is refuted by a proof of this. The two traps are what EBREAK and ACRC are for.
func NeverCompletes(word: bits(64), length: integer {16, 32, 48, 64})
begin
    - = ExecutePTOInstruction(word, length);
    assert !(_LastFault IN {Fault_None, Fault_SoftwareBreakpoint, Fault_ServiceRequest});
end;

// `bits-matter` is refuted by a proof of this, for one bit.
var _InertBit: integer {0..63};

func BitIsInert(word: bits(64), length: integer {16, 32, 48, 64})
begin
    let before = CurrentState();
    - = ExecutePTOInstruction(word, length);
    let expected = CurrentState();
    SetState(before);
    var other = word;
    other[_InertBit] = NOT word[_InertBit];
    - = ExecutePTOInstruction(other, length);
    AssertState(expected);
end;
