// Claims for `tileproof prove machine --claims`. They fit the example machine and pto-spec alike.

// An instruction that does not fault leaves the ring as it is. This is false of a return from a trap.
func Claim_RingIsKept(word: bits(64), length: integer {16, 32, 48, 64})
begin
    let ring = _CurrentACR;
    - = ExecutePTOInstruction(word, length);
    if _LastFault == Fault_None then assert _CurrentACR == ring; end;
end;

// CORE_STATE always shows the ring.
readonly func Invariant_RingIsShown() => boolean
begin
    return UInt(_SystemRegisters.core_state[3:0]) == _CurrentACR;
end;
