// PTO-TEST: {"id":"PTO-AVS-TILEPROOF-PACKED-OPERAND-001","source":"asl/tile/model/memory/atomics.asl","requirements":[],"kind":"execution","summary":"The second lane of a compare-and-swap uses the second four-bit index","pass_condition":"fails on a spec that has this defect, and passes once it is mended","related_sources":[]}
// Written by tileproof. It belongs in tests/asl/tile/model/memory/atomics/.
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
    // Memory at 0x0 gets 0x51.
    Scalar(0x05100115[31:0]);  // ADDI R2 = 0x51
    Scalar(0x00010059[31:0]);  // SBI R2 to 0x0
    // Memory at 0x105 gets 0xbb.
    Scalar(0x0bb00115[31:0]);  // ADDI R2 = 0xbb
    Scalar(0x0a010159[31:0]);  // SBI R2 to 0x105
    Scalar(0x00000195[31:0]);  // ADDI R3 = 0x0
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0xe0011181[31:0]);  // BSTART.TLOAD U4X2
    Command(0x00200043[31:0]);  // B.DIM LB0 = 2
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x0008e213[31:0]);  // B.IOT -> tile 0 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Scalar(0x08000195[31:0]);  // ADDI R3 = 0x80
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0xd8011181[31:0]);  // BSTART.TLOAD U8
    Command(0x00200043[31:0]);  // B.DIM LB0 = 2
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x0008e213[31:0]);  // B.IOT -> tile 1 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Scalar(0x10000195[31:0]);  // ADDI R3 = 0x100
    Command(0xd8811181[31:0]);  // BSTART.MGATHER.CAS U8
    Command(0x00200043[31:0]);  // B.DIM LB0 = 2
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00018013[31:0]);  // B.IOR R3
    Command(0x04004213[31:0]);  // B.IOT tile 0, tile 1
    Command(0x0018d213[31:0]);  // B.IOT tile 1 -> tile 2 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Scalar(0x20000195[31:0]);  // ADDI R3 = 0x200
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0xd8111181[31:0]);  // BSTART.TSTORE U8
    Command(0x00200043[31:0]);  // B.DIM LB0 = 2
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x00285213[31:0]);  // B.IOT tile 2
    Command(0x00000001[31:0]);  // BSTOP
    assert _Memory[[0x201]] == 0xbb[7:0];
    return 0;
end;
