// PTO-TEST: {"id":"PTO-AVS-TILEPROOF-BUNDLE-CODES-001","source":"asl/tile/model/execution/cube.asl","requirements":[],"kind":"execution","summary":"A matrix bundle whose attributes name no data type trips no check","pass_condition":"fails on a spec that has this defect, and passes once it is mended","related_sources":[]}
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
    Scalar(0x00000195[31:0]);  // ADDI R3 = 0x0
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0x98011181[31:0]);  // BSTART.TLOAD S8
    Command(0x01f01b23[31:0]);  // B.DATR CUBE_M16
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x0008e213[31:0]);  // B.IOT -> tile 0 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Scalar(0x00100195[31:0]);  // ADDI R3 = 0x1
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0x98011181[31:0]);  // BSTART.TLOAD S8
    Command(0x01f01ba3[31:0]);  // B.DATR CUBE_N8
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x0008e213[31:0]);  // B.IOT -> tile 1 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Command(0x99031181[31:0]);  // BSTART.TGEMV S8
    Command(0x01f01023[31:0]);  // B.DATR with no data type
    Command(0x00002023[31:0]);  // B.FPATR with no post-processing
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00102043[31:0]);  // B.DIM LB2 = 1
    Command(0x0408c213[31:0]);  // B.IOT tile 0, tile 1 -> tile 2 of 128 bytes
    - = ExecuteCommandInstruction(Zeros{64} + 1, 32);  // BSTOP, which may refuse the bundle
    return 0;
end;
