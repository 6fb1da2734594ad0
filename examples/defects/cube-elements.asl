// PTO-TEST: {"id":"PTO-AVS-TILEPROOF-CUBE-ELEMENTS-001","source":"asl/tile/model/memory/load-store.asl","requirements":[],"kind":"execution","summary":"A load into a CUBE tile of 1 by 1025 four-bit elements trips no check","pass_condition":"fails on a spec that has this defect, and passes once it is mended","related_sources":[]}
// Written by tileproof. It belongs in tests/asl/tile/model/memory/load-store/.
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
    Scalar(0x00000195[31:0]);  // ADDI R3 = 0x0
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0xe0011181[31:0]);  // BSTART.TLOAD U4X2
    Command(0x01f01b23[31:0]);  // B.DATR CUBE_M16
    Command(0x40100043[31:0]);  // B.DIM LB0 = 1025
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x000c6213[31:0]);  // B.IOT -> tile 0 of 16384 bytes
    Command(0x00000001[31:0]);  // BSTOP
    return 0;
end;
