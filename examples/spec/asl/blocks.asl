// Ops between a tile and a block of memory, whose rows are a stride apart. They too probe each lane first.

readonly func BlockAddress(block: Tile, corner: Word, stride: Word, y: integer, x: integer) => Word
begin
    return corner + MultiplyWord(y[63:0], stride) + MultiplyWord(x[63:0], ElementBytes(block.data_type)[63:0]);
end;

// Takes the first lane's fault, if any lane has one.
func BlockTraps(block: Tile, corner: Word, stride: Word) => boolean
begin
    for y = 0 to block.valid_rows - 1 do
        for x = 0 to block.valid_columns - 1 do
            let spot = BlockAddress(block, corner, stride, y, x);
            let code = Probe(spot, ElementBytes(block.data_type));
            if code != Fault_None then Trap(code, spot); return TRUE; end;
        end;
    end;
    return FALSE;
end;

// PTO-INSTRUCTION: {"mnemonic":"TLOAD","surface":"tile","catalog_records":[{"name":"TLOAD","semantic_handler":"LoadBlock","arguments":[{"operand":"destination0"},{"operand":"address"},{"operand":"scalar0"}]}]}

func TileOperandsLegal_LoadBlock(output: TileNumber, corner: Word, stride: Word) => boolean
begin
    return TileDescriptorLegal(output) && !IsMask(_Tiles[[output]]);
end;

func LoadBlock(output: TileNumber, corner: Word, stride: Word)
begin
    var block = _Tiles[[output]];
    if BlockTraps(block, corner, stride) then return; end;
    for y = 0 to block.valid_rows - 1 do
        for x = 0 to block.valid_columns - 1 do
            let fetched = Load(BlockAddress(block, corner, stride, y, x), ElementBytes(block.data_type));
            block = WithNumber(block, y, x, fetched);
        end;
    end;
    Deliver(output, block);
end;

// PTO-INSTRUCTION: {"mnemonic":"TSTORE","surface":"tile","catalog_records":[{"name":"TSTORE","semantic_handler":"StoreBlock","arguments":[{"operand":"address"},{"operand":"scalar0"},{"operand":"source0"}]}]}

func TileOperandsLegal_StoreBlock(corner: Word, stride: Word, input: TileNumber) => boolean
begin
    if IsMask(_Tiles[[input]]) then return FALSE; end;
    return Readable(input);
end;

func StoreBlock(corner: Word, stride: Word, input: TileNumber)
begin
    let block = _Tiles[[input]];
    let trapped = BlockTraps(block, corner, stride);
    if trapped then return; end;
    for y = 0 to block.valid_rows - 1 do
        for x = 0 to block.valid_columns - 1 do
            Store(BlockAddress(block, corner, stride, y, x), ElementBytes(block.data_type), Number(block, y, x));
        end;
    end;
end;
