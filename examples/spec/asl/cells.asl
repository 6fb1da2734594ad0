// A CUBE tile is a line of 128-byte cells, each 16 or 32 rows high. These ops see a row as a string of bytes.

pure func CellHeight(layout: TileLayout) => integer {16, 32}
begin
    return if layout == TileLayout_CUBE_M32 then 32 else 16;
end;

// The bytes that one cell has of each row.
pure func CellSpan(layout: TileLayout) => integer {4, 8}
begin
    return if layout == TileLayout_CUBE_M32 then 4 else 8;
end;

pure func CellColumns(layout: TileLayout, data_type: TileDataType) => integer {1..8}
begin
    return CellSpan(layout) DIVRM ElementBytes(data_type);
end;

// The tile gets as many cells as its valid columns need.
func ConfigureCubeTile(index: TileNumber, capacity_bytes: integer {0..262144}, valid_rows: Extent,
                       valid_columns: Extent, data_type: TileDataType, layout: TileLayout)
begin
    assert IsCube(layout) && valid_rows > 0 && valid_columns > 0;
    let across = CellColumns(layout, data_type);
    let columns = (((valid_columns - 1) DIVRM across + 1) * across) as Extent;
    let elements: integer = CellHeight(layout) * columns;
    assert elements <= SLOTS && elements * ElementBytes(data_type) <= capacity_bytes;
    _Tiles[[index]] = Blank(index, capacity_bytes, CellHeight(layout), columns, valid_rows, valid_columns,
                            data_type, layout);
end;

readonly func TileCubeDescriptorLegal(tile: Tile) => boolean
begin
    return tile.allocated && IsCube(tile.layout);
end;

// Cell follows cell, and each goes by rows.
readonly func TileCubePayloadIndex(tile: Tile, row: Extent, column: Extent) => Slot
begin
    assert IsCube(tile.layout) && row < tile.rows && column < tile.columns;
    let across: integer = CellColumns(tile.layout, tile.data_type);
    let cell = column DIVRM across;
    return (cell * (CellHeight(tile.layout) * across) + row * across + column MOD across) as Slot;
end;

readonly func RowBytes(tile: Tile) => integer
begin
    return tile.valid_columns * ElementBytes(tile.data_type);
end;

readonly func RowWords(tile: Tile) => integer
begin
    return (RowBytes(tile) + 3) DIVRM 4;
end;

readonly func ByteAt(tile: Tile, y: integer, offset: integer) => bits(8)
begin
    let width = ElementBytes(tile.data_type);
    return Element(tile, y as Extent, (offset DIVRM width) as Extent)[8 * (offset MOD width) +: 8];
end;

// A defect that PTO has: the bits of the slot above its element stay as they were.
func WithByte(tile: Tile, y: integer, offset: integer, byte: bits(8)) => Tile
begin
    let width = ElementBytes(tile.data_type);
    let x = (offset DIVRM width) as Extent;
    var held = Element(tile, y as Extent, x);
    held[8 * (offset MOD width) +: 8] = byte;
    return WithElement(tile, y as Extent, x, held, TRUE);
end;

// How an op delivers a result that it has put together byte by byte.
func DeliverBytes(index: TileNumber, result: Tile)
begin
    var complete = result;
    for y = 0 to result.valid_rows - 1 do
        for x = 0 to result.valid_columns - 1 do
            let whole_element = Element(complete, y as Extent, x as Extent);
            complete = WithElement(complete, y as Extent, x as Extent, whole_element, TRUE);
        end;
    end;
    Deliver(index, WithoutPadding(complete));
end;

// Whether an operand lies cell for cell beside the destination, and has this type and width.
readonly func Beside(operand: TileNumber, destination: TileNumber, data_type: TileDataType, columns: integer) => boolean
begin
    let given = _Tiles[[operand]];
    return TileCubeDescriptorLegal(given) && TileCubeDescriptorLegal(_Tiles[[destination]])
        && given.layout == _Tiles[[destination]].layout && given.valid_rows == _Tiles[[destination]].valid_rows
        && given.data_type == data_type && given.valid_columns == columns;
end;

readonly func Twin(source: TileNumber, destination: TileNumber) => boolean
begin
    return source != destination
        && Beside(source, destination, _Tiles[[destination]].data_type, _Tiles[[destination]].valid_columns);
end;

// A control word has a field in each of its low bytes.
pure func Setting(control: Word, which: integer {0..2}) => integer {0..255}
begin
    return UInt(control[8 * which +: 8]);
end;

// TPERMUTE picks each byte by an index, which counts through the same cell's row of both sources.

pure func CellStart(layout: TileLayout, offset: integer) => integer
begin
    return (offset DIVRM CellSpan(layout)) * CellSpan(layout);
end;

readonly func HasByte(tile: Tile, y: integer, offset: integer) => boolean
begin
    let x = offset DIVRM ElementBytes(tile.data_type);
    return x < tile.valid_columns && IsDefined(tile, y as Extent, x as Extent);
end;

readonly func AllDefined(tile: Tile) => boolean
begin
    for y = 0 to tile.valid_rows - 1 do
        for x = 0 to tile.valid_columns - 1 do
            if !IsDefined(tile, y as Extent, x as Extent) then return FALSE; end;
        end;
    end;
    return TRUE;
end;

func TileOperandsLegal_TPERMUTE(destination: TileNumber, source0: TileNumber, source1: TileNumber,
                                indices: TileNumber) => boolean
begin
    let mixed = _Tiles[[destination]];
    let shaped = Twin(source0, destination) && Twin(source1, destination)
        && indices != source0 && indices != source1
        && Beside(indices, destination, TileDataType_U8, RowBytes(mixed));
    if !shaped || !AllDefined(_Tiles[[indices]]) then return FALSE; end;
    let span = CellSpan(mixed.layout);
    for y = 0 to mixed.valid_rows - 1 do
        for offset = 0 to RowBytes(mixed) - 1 do
            let pick = UInt(Element(_Tiles[[indices]], y as Extent, offset as Extent));
            let origin = CellStart(mixed.layout, offset) + pick MOD span;
            let known = pick < 2 * span && (if pick < span then HasByte(_Tiles[[source0]], y, origin)
                                            else HasByte(_Tiles[[source1]], y, origin));
            if !known then return FALSE; end;
        end;
    end;
    return TRUE;
end;

func TPERMUTE(destination: TileNumber, source0: TileNumber, source1: TileNumber, indices: TileNumber)
begin
    var mixed = _Tiles[[destination]];
    let layout = mixed.layout;
    for y = 0 to mixed.valid_rows - 1 do
        for offset = 0 to RowBytes(mixed) - 1 do
            let pick = UInt(ByteAt(_Tiles[[indices]], y, offset));
            assert pick < 2 * CellSpan(layout);
            let start = CellStart(layout, offset);
            let byte = if pick < CellSpan(layout) then ByteAt(_Tiles[[source0]], y, start + pick MOD CellSpan(layout))
                       else ByteAt(_Tiles[[source1]], y, start + pick MOD CellSpan(layout));
            mixed = WithByte(mixed, y, offset, byte);
        end;
    end;
    DeliverBytes(destination, mixed);
end;

// TSHUF moves 32-bit words between the rows of a segment. Its settings are the mode, the segment's height, and
// whether a word with nowhere to come from is cleared.

func TileOperandsLegal_TSHUF(destination: TileNumber, source: TileNumber, controls: TileNumber,
                             control: Word) => boolean
begin
    return Twin(source, destination) && controls != destination
        && Beside(controls, destination, TileDataType_U32, RowWords(_Tiles[[destination]]))
        && Setting(control, 0) <= 3 && Setting(control, 2) <= 1 && IsZero(control[63:32])
        && Setting(control, 1) <= (if CellHeight(_Tiles[[destination]].layout) == 32 then 4 else 3)
        && AllDefined(_Tiles[[source]]) && AllDefined(_Tiles[[controls]]);
end;

pure func SegmentHeight(control: Word) => integer
begin
    return 2 << (Setting(control, 1) as integer {0..4});
end;

// The row that `y` takes from, which may lie outside the segment that starts at `top`.
pure func Donor(control: Word, top: integer, y: integer, step: bits(5)) => integer
begin
    case Setting(control, 0) of
        when 0 => return y - UInt(step);
        when 1 => return y + UInt(step);
        // A defect that PTO has: a row that is far outside should be as harmless as any other outside.
        when 2 => return (top + UInt((y - top)[4:0] XOR step)) as integer {0..31};
        otherwise => return top + UInt(step) MOD SegmentHeight(control);
    end;
end;

// The last word of a row may be short.
readonly func WordAt(tile: Tile, y: integer, word: integer) => bits(32)
begin
    var gathered: bits(32);
    for part = 0 to 3 do
        if 4 * word + part < RowBytes(tile) then gathered[8 * part +: 8] = ByteAt(tile, y, 4 * word + part); end;
    end;
    return gathered;
end;

func WithWord(tile: Tile, y: integer, word: integer, value: bits(32)) => Tile
begin
    var patched = tile;
    for part = 0 to 3 do
        let offset = 4 * word + part;
        if offset < RowBytes(tile) then patched = WithByte(patched, y, offset, value[8 * part +: 8]); end;
    end;
    return patched;
end;

func TSHUF(destination: TileNumber, source: TileNumber, controls: TileNumber, control: Word)
begin
    let deck = _Tiles[[source]];
    let height = SegmentHeight(control);
    var dealt = _Tiles[[destination]];
    for y = 0 to deck.valid_rows - 1 do
        for word = 0 to RowWords(deck) - 1 do
            let top: integer = (y DIVRM height) * height;
            let donor = Donor(control, top, y, WordAt(_Tiles[[controls]], y, word)[4:0]);
            let card = if top <= donor && donor <= (top + height) - 1 && donor < deck.valid_rows
                       then WordAt(deck, donor, word)
                       else if Setting(control, 2) == 0 then WordAt(deck, y, word) else Zeros{32};
            dealt = WithWord(dealt, y, word, card);
        end;
    end;
    DeliverBytes(destination, dealt);
end;

// TPACK joins the low bytes of two words, and TUNPACK takes a run of bytes out of one.

readonly func HasWords(source: TileNumber, destination: TileNumber) => boolean
begin
    return Twin(source, destination) && _Tiles[[source]].data_type == TileDataType_U32
        && AllDefined(_Tiles[[source]]);
end;

pure func FirstBytes(word: Word, count: integer {0..255}) => Word
begin
    return word AND NOT LSL(Ones{64}, 8 * count);
end;

func TileOperandsLegal_TPACK(destination: TileNumber, source0: TileNumber, source1: TileNumber,
                             control: Word) => boolean
begin
    return HasWords(source0, destination) && HasWords(source1, destination) && IsZero(control[63:32])
        && Setting(control, 0) > 0 && Setting(control, 1) > 0 && Setting(control, 0) + Setting(control, 1) <= 4;
end;

func TPACK(destination: TileNumber, source0: TileNumber, source1: TileNumber, control: Word)
begin
    var parcels = _Tiles[[destination]];
    for y = 0 to parcels.valid_rows - 1 do
        for x = 0 to parcels.valid_columns - 1 do
            let under = FirstBytes(Element(_Tiles[[source0]], y as Extent, x as Extent), Setting(control, 0));
            let over = FirstBytes(Element(_Tiles[[source1]], y as Extent, x as Extent), Setting(control, 1));
            parcels = WithElement(parcels, y as Extent, x as Extent, under OR LSL(over, 8 * Setting(control, 0)), TRUE);
        end;
    end;
    Deliver(destination, WithoutPadding(parcels));
end;

func TileOperandsLegal_TUNPACK(destination: TileNumber, source: TileNumber, control: Word) => boolean
begin
    return HasWords(source, destination) && IsZero(control[63:32])
        && Setting(control, 1) > 0 && Setting(control, 0) + Setting(control, 1) <= 4;
end;

func TUNPACK(destination: TileNumber, source: TileNumber, control: Word)
begin
    var runs = _Tiles[[destination]];
    for y = 0 to runs.valid_rows - 1 do
        for x = 0 to runs.valid_columns - 1 do
            let rest = LSR(Element(_Tiles[[source]], y as Extent, x as Extent), 8 * Setting(control, 0));
            runs = WithElement(runs, y as Extent, x as Extent, FirstBytes(rest, Setting(control, 1)), TRUE);
        end;
    end;
    Deliver(destination, WithoutPadding(runs));
end;
