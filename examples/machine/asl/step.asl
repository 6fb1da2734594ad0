// One step of a program.

type PTOInstructionStatus of enumeration { PTOInstruction_Executed, PTOInstruction_Rejected };

func Retired(length: integer {16, 32, 48, 64}) => PTOInstructionStatus
begin
    if _LastFault != Fault_None then return PTOInstruction_Rejected; end;
    _PC = _PC + length DIV 8;
    return PTOInstruction_Executed;
end;

func ExecutePTOInstruction(word: bits(64), length: integer {16, 32, 48, 64}) => PTOInstructionStatus
begin
    if word[0] == '1' || length == 64 then return ExecuteCommandInstruction(word, length); end;
    return ExecuteScalarInstruction(word[47:0], length as integer {16, 32, 48});
end;
