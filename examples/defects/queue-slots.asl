// PTO-TEST: {"id":"PTO-AVS-TILEPROOF-QUEUE-SLOTS-001","source":"asl/arch/programming-model/general-queue-management.asl","requirements":[],"kind":"execution","summary":"Setting up a fifth queue trips no check","pass_condition":"fails on a spec that has this defect, and passes once it is mended","related_sources":[]}
// Written by tileproof. It belongs in tests/asl/arch/programming-model/general-queue-management/.
func Scalar(word: bits(32))
begin
    let status = ExecuteScalarInstruction(ZeroExtend{48}(word), 32);
    assert status == ScalarExecution_Executed;
end;

func Command(word: bits(32))
begin
    let status = ExecuteCommandInstruction(ZeroExtend{64}(word), 32);
    assert status == CommandExecution_Executed;
end;

func main() => integer
begin
    ResetProfileState();
    Scalar(0x10000115[31:0]);  // ADDI R2 = 0x100
    - = ExecuteCommandInstruction(0x1001007d000e[63:0], 48);  // HL.QMT.I R2
    Scalar(0x20000115[31:0]);  // ADDI R2 = 0x200
    - = ExecuteCommandInstruction(0x1001007d000e[63:0], 48);  // HL.QMT.I R2
    Scalar(0x30000115[31:0]);  // ADDI R2 = 0x300
    - = ExecuteCommandInstruction(0x1001007d000e[63:0], 48);  // HL.QMT.I R2
    Scalar(0x40000115[31:0]);  // ADDI R2 = 0x400
    - = ExecuteCommandInstruction(0x1001007d000e[63:0], 48);  // HL.QMT.I R2
    Scalar(0x50000115[31:0]);  // ADDI R2 = 0x500
    - = ExecuteCommandInstruction(0x1001007d000e[63:0], 48);  // HL.QMT.I R2
    return 0;
end;
