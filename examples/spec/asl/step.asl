// One step of a program. A word of 32 bits or more is a command, and a shorter one is a scalar instruction.

func ExecutePTOInstruction(instruction: bits(64), length_bits: integer {16, 32, 48, 64}) => boolean
begin
    if length_bits == 16 then return ExecuteScalarInstruction(instruction[47:0], 16); end;
    return ExecuteCommandInstruction(instruction, length_bits);
end;
