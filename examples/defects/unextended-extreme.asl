// PTO-TEST: {"id":"PTO-AVS-TILEPROOF-UNEXTENDED-EXTREME-001","source":"asl/tile/model/execution/reduction.asl","requirements":[],"kind":"execution","summary":"Of -32768 and -32767 an arg-max names the second","pass_condition":"fails on a spec that has this defect, and passes once it is mended","related_sources":[]}
// Written by tileproof. It belongs in tests/asl/tile/model/execution/reduction/.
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
    // Count up from -32768.
    Scalar(0x00008197[31:0]);  // LUI R3 = 0x8000
    Command(0x96619181[31:0]);  // BSTART.TEPL TCI, S16
    Command(0x00200043[31:0]);  // B.DIM LB0 = 2
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00018013[31:0]);  // B.IOR R3
    Command(0x0008e213[31:0]);  // B.IOT -> tile 0 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Command(0x94c19181[31:0]);  // BSTART.TEPL TROWARGMAX, S16
    Command(0x00200043[31:0]);  // B.DIM LB0 = 2
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x0008d213[31:0]);  // B.IOT tile 0 -> tile 1 of 128 bytes
    Command(0x00000001[31:0]);  // BSTOP
    Scalar(0x20000195[31:0]);  // ADDI R3 = 0x200
    Scalar(0x00800215[31:0]);  // ADDI R4 = 0x8
    Command(0xc8111181[31:0]);  // BSTART.TSTORE U32
    Command(0x00100043[31:0]);  // B.DIM LB0 = 1
    Command(0x00101043[31:0]);  // B.DIM LB1 = 1
    Command(0x00418013[31:0]);  // B.IOR R3, R4
    Command(0x00185213[31:0]);  // B.IOT tile 1
    Command(0x00000001[31:0]);  // BSTOP
    assert _Memory[[0x200]] == 0x01[7:0];
    return 0;
end;
