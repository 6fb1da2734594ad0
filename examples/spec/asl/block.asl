// Three commands of 32 bits. BSTART names a tile op and B.IO its operands. The op runs when the bundle is
// committed, which BSTOP does, and so does the next BSTART.

// PTO-INSTRUCTION: {"mnemonic":"BSTART","surface":"block","catalog_records":[{"form_id":"bstart","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffffcf","match":"0x1"}],"fields":[{"name":"code","width":2,"pieces":[{"instruction_lsb":4,"value_lsb":0,"width":2}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"B.IO","surface":"block","catalog_records":[{"form_id":"b_io","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffff000f","match":"0x2"}],"fields":[{"name":"destination","width":6,"pieces":[{"instruction_lsb":4,"value_lsb":0,"width":6}]},{"name":"source","width":6,"pieces":[{"instruction_lsb":10,"value_lsb":0,"width":6}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"BSTOP","surface":"block","catalog_records":[{"form_id":"bstop","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffffff","match":"0x3"}],"fields":[]}]}

type Bundle of record { open: boolean, code: bits(12), bound: boolean, destination: TileNumber, source: TileNumber };
var _Bundle: Bundle;

func CommitBundle()
begin
    if _Bundle.open && _Bundle.bound then
        var operands = DefaultTileInstructionOperands();
        operands.destination0 = _Bundle.destination;
        operands.source0 = _Bundle.source;
        - = ExecuteTileInstruction(TileDecode_TEPL, _Bundle.code, operands);
    end;
    _Bundle.open = FALSE;
    _Bundle.bound = FALSE;
end;

func ExecuteCommandInstruction(instruction: bits(64), length_bits: integer {16, 32, 48, 64}) => boolean
begin
    _LastFault = Fault_None;
    case DecodeCommandForm(instruction, length_bits) of
        when 0 =>
            CommitBundle();
            _Bundle.open = _LastFault == Fault_None;
            _Bundle.code = ZeroExtend{12}(instruction[5:4]);
        when 1 =>
            _Bundle.bound = TRUE;
            _Bundle.destination = UInt(instruction[9:4]);
            _Bundle.source = UInt(instruction[15:10]);
        when 2 => CommitBundle();
        otherwise => Trap(Fault_IllegalInstruction, _PC);
    end;
    if _LastFault == Fault_None then _PC = _PC + 4; end;
    return _LastFault == Fault_None;
end;
