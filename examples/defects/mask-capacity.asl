// PTO-TEST: {"id":"PTO-AVS-TILEPROOF-MASK-CAPACITY-001","source":"asl/tile/model/execution/comparison.asl","requirements":[],"kind":"execution","summary":"A mask of 256 elements can be used in the 128 bytes that it was allocated","pass_condition":"fails on a spec that has this defect, and passes once it is mended","related_sources":[]}
// Written by tileproof. It belongs in tests/asl/tile/model/execution/comparison/.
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
    Command(0xd8011181[31:0]);  // BSTART.TLOAD U8
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x00096213[31:0]);  // B.IOT -> tile 0 of 256 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Command(0xd8d19181[31:0]);  // BSTART.TEPL TCMP, U8
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x0008c213[31:0]);  // B.IOT tile 0, tile 0 -> tile 1 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    return 0;
end;
