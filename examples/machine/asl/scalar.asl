// Scalar instructions. Their words are even.

// PTO-INSTRUCTION: {"mnemonic":"ADD","surface":"scalar","catalog_records":[{"form_id":"add","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xff8000ff","match":"0x0"}],"fields":[{"name":"RegDst","width":5,"pieces":[{"instruction_lsb":8,"value_lsb":0,"width":5}]},{"name":"SrcL","width":5,"pieces":[{"instruction_lsb":13,"value_lsb":0,"width":5}]},{"name":"SrcR","width":5,"pieces":[{"instruction_lsb":18,"value_lsb":0,"width":5}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"ADD.C","surface":"scalar","catalog_records":[{"form_id":"add_c","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xff8000ff","match":"0x2"}],"fields":[{"name":"RegDst","width":5,"pieces":[{"instruction_lsb":8,"value_lsb":0,"width":5}]},{"name":"SrcL","width":5,"pieces":[{"instruction_lsb":13,"value_lsb":0,"width":5}]},{"name":"SrcR","width":5,"pieces":[{"instruction_lsb":18,"value_lsb":0,"width":5}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"LDP","surface":"scalar","catalog_records":[{"form_id":"ldp","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xff8000ff","match":"0x4"}],"fields":[{"name":"RegDst0","width":5,"pieces":[{"instruction_lsb":8,"value_lsb":0,"width":5}]},{"name":"SrcL","width":5,"pieces":[{"instruction_lsb":13,"value_lsb":0,"width":5}]},{"name":"RegDst1","width":5,"pieces":[{"instruction_lsb":18,"value_lsb":0,"width":5}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"SBI","surface":"scalar","catalog_records":[{"form_id":"sbi","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xff801fff","match":"0x6"}],"fields":[{"name":"SrcL","width":5,"pieces":[{"instruction_lsb":13,"value_lsb":0,"width":5}]},{"name":"SrcR","width":5,"pieces":[{"instruction_lsb":18,"value_lsb":0,"width":5}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"TLB.IALL","surface":"scalar","catalog_records":[{"form_id":"tlb_iall","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffffff","match":"0x8"}],"fields":[]}]}
// PTO-INSTRUCTION: {"mnemonic":"ACRE","surface":"scalar","catalog_records":[{"form_id":"acre","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffffff","match":"0xa"}],"fields":[]}]}
// PTO-INSTRUCTION: {"mnemonic":"HL.LIU","surface":"scalar","catalog_records":[{"form_id":"hl_liu","length_bits":48,"encoding":[{"index":0,"width_bits":48,"mask":"0xe0ff","match":"0xc"}],"fields":[{"name":"RegDst","width":5,"pieces":[{"instruction_lsb":8,"value_lsb":0,"width":5}]},{"name":"uimm32","width":32,"pieces":[{"instruction_lsb":16,"value_lsb":0,"width":32}],"signedness":"unsigned"}]}]}

constant PTO_SCALAR_FORM_COUNT = 7;

pure func DecodeScalarForm(word: bits(48), length: integer {16, 32, 48}) => integer {0..7}
begin
    if length == 48 then return if UInt(word[7:0]) == 12 && IsZero(word[15:13]) then 6 else 7; end;
    if length != 32 || !IsZero(word[31:23]) then return 7; end;
    case UInt(word[7:0]) of
        when 0 => return 0;
        when 2 => return 1;
        when 4 => return 2;
        when 6 => return if IsZero(word[12:8]) then 3 else 7;
        when 8 => return if IsZero(word[22:8]) then 4 else 7;
        when 10 => return if IsZero(word[22:8]) then 5 else 7;
        otherwise => return 7;
    end;
end;

type ScalarFamily of enumeration { ScalarSemantic_AGU, ScalarSemantic_Other };

pure func ScalarFamilyOfForm(form: integer {0..6}) => ScalarFamily
begin
    return if form IN {2, 3} then ScalarSemantic_AGU else ScalarSemantic_Other;
end;

pure func ScalarAGUSizeOfForm(form: integer {0..6}) => integer {1, 8}
begin
    return if form == 2 then 8 else 1;
end;

pure func InstructionContractResult_ADD(left: Word, right: Word) => Word
begin
    return right + left;
end;

pure func InstructionContractMaintenanceRequiresRootRing_TLB_IALL() => boolean begin return TRUE; end;
pure func InstructionContractRequiresSystemBlock_TLB_IALL() => boolean begin return TRUE; end;

readonly func LoadWord(address: Word) => Word
begin
    var value: Word;
    for byte = 0 to 7 do value[8 * byte +: 8] = _Memory[[UInt(address[7:0] + byte)]]; end;
    return value;
end;

func LoadPair(first: Register, second: Register, address: Word)
begin
    if !Probed(address, 8) then return; end;
    if !Probed(address + 8, 8) then return; end;
    WriteGPR(first, LoadWord(address));
    WriteGPR(second, LoadWord(address + 8));
end;

func ExecuteScalarInstruction(word: bits(48), length: integer {16, 32, 48}) => PTOInstructionStatus
begin
    _LastFault = Fault_None;
    let destination = UInt(word[12:8]);
    let left = ReadScalarRegisterOperand(UInt(word[17:13]));
    let right = ReadScalarRegisterOperand(UInt(word[22:18]));
    case DecodeScalarForm(word, length) of
        when 0 => WriteGPR(destination, left + right);
        when 1 =>
            WriteGPR(destination, left + right);
            if UInt(left + right) < UInt(left) then _SystemRegisters.core_state[32] = '1'; end;
        when 2 => LoadPair(destination, UInt(word[22:18]), left);
        when 3 =>
            if Probed(right, 1) then _Memory[[UInt(right[7:0])]] = left[7:0]; end;
        when 4 =>
            if !_BundleBodyActive || _BARG.block_type != BundleKind_System then
                SetFault(Fault_BundleControl, _PC);
            elsif _CurrentACR != 0 then
                SetFault(Fault_IllegalInstruction, _PC);
            else
                _TLBEpoch = _TLBEpoch + 1;
            end;
        when 5 =>
            let has_returned = RecoverTrapContext(_CurrentACR);
            if has_returned then return PTOInstruction_Executed; end;
            SetFault(Fault_IllegalInstruction, _PC);
        when 6 => WriteGPR(destination, ZeroExtend{64}(word[47:16]));
        otherwise => SetFault(Fault_IllegalInstruction, _PC);
    end;
    return Retired(length);
end;
