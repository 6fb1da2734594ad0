// Six scalar instructions of 16 bits for the example machine. SETLINK is carved out of MOVI's encodings.

// PTO-INSTRUCTION: {"mnemonic":"ADD","surface":"scalar","catalog_records":[{"form_id":"add","length_bits":16,"encoding":[{"index":0,"width_bits":16,"mask":"0xe00f","match":"0x1"}],"fields":[{"name":"to","width":3,"pieces":[{"instruction_lsb":4,"value_lsb":0,"width":3}]},{"name":"left","width":3,"pieces":[{"instruction_lsb":7,"value_lsb":0,"width":3}]},{"name":"right","width":3,"pieces":[{"instruction_lsb":10,"value_lsb":0,"width":3}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"SRA","surface":"scalar","catalog_records":[{"form_id":"sra","length_bits":16,"encoding":[{"index":0,"width_bits":16,"mask":"0xe00f","match":"0x2"}],"fields":[{"name":"to","width":3,"pieces":[{"instruction_lsb":4,"value_lsb":0,"width":3}]},{"name":"left","width":3,"pieces":[{"instruction_lsb":7,"value_lsb":0,"width":3}]},{"name":"right","width":3,"pieces":[{"instruction_lsb":10,"value_lsb":0,"width":3}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"DIVU","surface":"scalar","catalog_records":[{"form_id":"divu","length_bits":16,"encoding":[{"index":0,"width_bits":16,"mask":"0xe00f","match":"0x3"}],"fields":[{"name":"to","width":3,"pieces":[{"instruction_lsb":4,"value_lsb":0,"width":3}]},{"name":"left","width":3,"pieces":[{"instruction_lsb":7,"value_lsb":0,"width":3}]},{"name":"right","width":3,"pieces":[{"instruction_lsb":10,"value_lsb":0,"width":3}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"LOAD","surface":"scalar","catalog_records":[{"form_id":"load","length_bits":16,"encoding":[{"index":0,"width_bits":16,"mask":"0xf","match":"0x4"}],"fields":[{"name":"to","width":3,"pieces":[{"instruction_lsb":4,"value_lsb":0,"width":3}]},{"name":"left","width":3,"pieces":[{"instruction_lsb":7,"value_lsb":0,"width":3}]},{"name":"offset","width":6,"pieces":[{"instruction_lsb":10,"value_lsb":0,"width":6}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"MOVI","surface":"scalar","catalog_records":[{"form_id":"movi","length_bits":16,"encoding":[{"index":0,"width_bits":16,"mask":"0xf","match":"0x5"}],"fields":[{"name":"to","width":3,"pieces":[{"instruction_lsb":4,"value_lsb":0,"width":3}]},{"name":"value","width":9,"pieces":[{"instruction_lsb":7,"value_lsb":0,"width":9}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"SETLINK","surface":"scalar","catalog_records":[{"form_id":"setlink","length_bits":16,"encoding":[{"index":0,"width_bits":16,"mask":"0x7f","match":"0x5"}],"fields":[{"name":"value","width":9,"pieces":[{"instruction_lsb":7,"value_lsb":0,"width":9}]}]}]}

type Register of integer {0..7};
var _Registers: array [[8]] of Word;
var _PC: Word;
var _Link: Word;

// Register 0 is always zero.
func ReadRegister(register: Register) => Word
begin
    return if register == 0 then Zeros{64} else _Registers[[register]];
end;

func WriteRegister(register: Register, value: Word)
begin
    if register != 0 then _Registers[[register]] = value; end;
end;

type Arithmetic of enumeration { Arithmetic_ADD, Arithmetic_SRA, Arithmetic_DIVU };

func Quotient(dividend: Word, divisor: Word) => Word
begin
    if IsZero(divisor) then return Ones{64}; end;
    let quotient: integer = UInt(dividend) DIVRM UInt(divisor);
    return quotient[63:0];
end;

func Calculate(operation: Arithmetic, left: Word, right: Word) => Word
begin
    case operation of
        when Arithmetic_ADD =>
            return left + right;
        when Arithmetic_SRA =>
            return ASR(left, UInt(right[5:0]));
        when Arithmetic_DIVU =>
            return Quotient(left, right);
    end;
end;

func ExecuteArithmetic(operation: Arithmetic, instruction: bits(48))
begin
    let left = ReadRegister(UInt(instruction[9:7]));
    let right = ReadRegister(UInt(instruction[12:10]));
    WriteRegister(UInt(instruction[6:4]), Calculate(operation, left, right));
end;

func ExecuteLoad(instruction: bits(48))
begin
    let address = ReadRegister(UInt(instruction[9:7])) + 4 * UInt(instruction[15:10]);
    let refusal = Probe(address, 4);
    if refusal != Fault_None then
        Trap(refusal, address);
        return;
    end;
    WriteRegister(UInt(instruction[6:4]), Load(address, 4));
end;

func Immediate(instruction: bits(48)) => Word
begin
    return SignExtend{64}(instruction[15:7]);
end;

func ExecuteScalarInstruction(instruction: bits(48), length_bits: integer {16, 32, 48}) => boolean
begin
    _LastFault = Fault_None;
    case DecodeScalarForm(instruction, length_bits) of
        when 0 => ExecuteArithmetic(Arithmetic_ADD, instruction);
        when 1 => ExecuteArithmetic(Arithmetic_SRA, instruction);
        when 2 => ExecuteArithmetic(Arithmetic_DIVU, instruction);
        when 3 => ExecuteLoad(instruction);
        when 4 => WriteRegister(UInt(instruction[6:4]), Immediate(instruction));
        when 5 => _Link = _PC + Immediate(instruction);
        otherwise => Trap(Fault_IllegalInstruction, _PC);
    end;
    if _LastFault == Fault_None then _PC = _PC + 2; end;
    return _LastFault == Fault_None;
end;
