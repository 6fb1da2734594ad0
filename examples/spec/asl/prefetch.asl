// TPREFETCH has each of four processing elements load a block of its own, and keeps nothing. A stride counts
// elements. Every block is probed before any is loaded.

type WordForEachAgent of array [[4]] of Word;
type Side of integer {1..65535};

func TileOperandsLegal_TPREFETCH(valid_columns: Side, valid_rows: Side, columns: Side) => boolean
begin
    return columns IN {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768}
        && valid_columns <= columns && valid_rows * valid_columns <= SLOTS;
end;

pure func PrefetchAddress(corner: Word, stride: Word, y: integer, x: integer, width: integer {1, 2, 4}) => Word
begin
    return corner + MultiplyWord(MultiplyWord(y[63:0], stride) + x[63:0], width[63:0]);
end;

func TPREFETCHCore(base_addresses: WordForEachAgent, row_stride_elements: WordForEachAgent,
                   valid_columns: Side, valid_rows: Side, data_type: TileDataType)
begin
    let width = ElementBytes(data_type);
    for who = 0 to 3 do
        for y = 0 to valid_rows - 1 do
            for x = 0 to valid_columns - 1 do
                let ahead = PrefetchAddress(base_addresses[[who]], row_stride_elements[[who]], y, x, width);
                let refusal = Probe(ahead, width);
                if refusal != Fault_None then Trap(refusal, ahead); return; end;
            end;
        end;
    end;
    for who = 0 to 3 do
        for y = 0 to valid_rows - 1 do
            for x = 0 to valid_columns - 1 do
                let ahead = PrefetchAddress(base_addresses[[who]], row_stride_elements[[who]], y, x, width);
                - = LoadFor(who, ahead, width);
            end;
        end;
    end;
end;

// The instruction gives all four the same block.
func TPREFETCH(base_address: Word, row_stride_elements: Word, valid_columns: Side, valid_rows: Side,
               columns: Side, data_type: TileDataType)
begin
    var corners, strides: WordForEachAgent;
    for who = 0 to 3 do
        corners[[who]] = base_address;
        strides[[who]] = row_stride_elements;
    end;
    TPREFETCHCore(corners, strides, valid_columns, valid_rows, data_type);
end;
