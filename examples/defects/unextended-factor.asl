// PTO-TEST: {"id":"PTO-AVS-TILEPROOF-UNEXTENDED-FACTOR-001","source":"asl/tile/model/execution/cube.asl","requirements":[],"kind":"execution","summary":"In S4X2, 1 times -8 is -8","pass_condition":"fails on a spec that has this defect, and passes once it is mended","related_sources":[]}
// Written by tileproof. It belongs in tests/asl/tile/model/execution/cube/.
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
    // Memory at 0x0 gets 0x1, 0x8.
    Scalar(0x00100115[31:0]);  // ADDI R2 = 0x1
    Scalar(0x00010059[31:0]);  // SBI R2 to 0x0
    Scalar(0x00800115[31:0]);  // ADDI R2 = 0x8
    Scalar(0x02010059[31:0]);  // SBI R2 to 0x1
    Scalar(0x00000195[31:0]);  // ADDI R3 = 0x0
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0xa0011181[31:0]);  // BSTART.TLOAD S4X2
    Command(0x01f01b23[31:0]);  // B.DATR CUBE_M16
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x0008e213[31:0]);  // B.IOT -> tile 0 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Scalar(0x00100195[31:0]);  // ADDI R3 = 0x1
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0xa0011181[31:0]);  // BSTART.TLOAD S4X2
    Command(0x01f01ba3[31:0]);  // B.DATR CUBE_N8
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x0008e213[31:0]);  // B.IOT -> tile 1 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Command(0xa1031181[31:0]);  // BSTART.TGEMV S4X2
    Command(0x00002023[31:0]);  // B.FPATR with no post-processing
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00102043[31:0]);  // B.DIM LB2 = 1
    Command(0x0408c213[31:0]);  // B.IOT tile 0, tile 1 -> tile 2 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    assert SInt(ReadTileElement(2, 0, 0)[31:0]) == -8;
    return 0;
end;
