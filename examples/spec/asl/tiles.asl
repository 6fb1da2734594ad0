// A tile is a matrix of rows x columns elements. Its top left corner is the valid region, on which ops
// work. The rest is padding.

type TileDataType of enumeration {
    TileDataType_U16, TileDataType_S16, TileDataType_U32, TileDataType_S32, TileDataType_U8
};
type TileLayout of enumeration {
    TileLayout_RowMajor, TileLayout_ColumnMajor, TileLayout_CUBE_M16, TileLayout_CUBE_M32
};
type TileStorageKind of enumeration { TileStorage_Numeric, TileStorage_Predicate };
type TilePadValue of enumeration { TilePad_Zero, TilePad_Max, TilePad_Min, TilePad_Null };

// Each element has a slot of one word to itself. If there are too few slots, the tile is packed: eight
// bytes share one. masks.asl and cells.asl add two more kinds of tile.
constant SLOTS = 32768;
constant PACKED_PLACES = 524288;
type Slot of integer {0..SLOTS - 1};
type Slots of array [[SLOTS]] of Word;

type Tile of record {
    allocated: boolean,
    storage_kind: TileStorageKind,
    data_type: TileDataType,
    layout: TileLayout,
    capacity_bytes: integer {0..262144},
    rows: Extent,
    columns: Extent,
    valid_rows: Extent,
    valid_columns: Extent,
    payload: Slots,
    defined_elements: bits(SLOTS),               // which slots hold a value
    packed_defined_elements: bits(PACKED_PLACES), // the same for the places of a packed tile
    defined_valid_elements: integer {0..524288}, // how many of those are in the valid region
    contents_defined: boolean                    // whether that is all of it
};

type TileNumber of integer {0..63};
var _Tiles: array [[64]] of Tile;

pure func ElementBytes(data_type: TileDataType) => integer {1, 2, 4}
begin
    if data_type == TileDataType_U8 then return 1; end;
    return if data_type IN {TileDataType_U16, TileDataType_S16} then 2 else 4;
end;

// The element in the low bits of a word, extended as its type asks.
pure func Extended(word: Word, data_type: TileDataType) => Word
begin
    case data_type of
        when TileDataType_U8 => return ZeroExtend{64}(word[7:0]);
        when TileDataType_U16 => return ZeroExtend{64}(word[15:0]);
        when TileDataType_S16 => return SignExtend{64}(word[15:0]);
        when TileDataType_U32 => return ZeroExtend{64}(word[31:0]);
        when TileDataType_S32 => return SignExtend{64}(word[31:0]);
    end;
end;

// The greatest or the least value of a type, or else zero.
func PadWord(pad: TilePadValue, data_type: TileDataType) => Word
begin
    var greatest, least: integer {0..0xFFFF_FFFF};
    case data_type of
        when TileDataType_U8 => greatest = 0xFF;
        when TileDataType_U16 => greatest = 0xFFFF;
        when TileDataType_S16 => greatest = 0x7FFF; least = 0x8000;
        when TileDataType_U32 => greatest = 0xFFFF_FFFF;
        when TileDataType_S32 => greatest = 0x7FFF_FFFF; least = 0x8000_0000;
    end;
    if pad == TilePad_Max then return greatest[63:0]; end;
    if pad == TilePad_Min then return least[63:0]; end;
    return Zeros{64};
end;

pure func IsMask(tile: Tile) => boolean
begin
    return tile.storage_kind == TileStorage_Predicate;
end;

pure func IsCube(layout: TileLayout) => boolean
begin
    return layout IN {TileLayout_CUBE_M16, TileLayout_CUBE_M32};
end;

pure func IsPacked(tile: Tile) => boolean
begin
    return tile.data_type == TileDataType_U8 && !IsCube(tile.layout) && tile.rows * tile.columns > SLOTS;
end;

// A register's next tile. Its slots keep their old bits, but none is defined.
readonly func Blank(index: TileNumber, capacity_bytes: integer {0..262144}, rows: Extent, columns: Extent,
                    valid_rows: Extent, valid_columns: Extent, data_type: TileDataType, layout: TileLayout) => Tile
begin
    assert 128 <= capacity_bytes && capacity_bytes <= 65536 && capacity_bytes MOD 128 == 0;
    assert valid_rows <= rows && valid_columns <= columns;
    return Tile {
        allocated = TRUE, storage_kind = TileStorage_Numeric, data_type = data_type, layout = layout,
        capacity_bytes = capacity_bytes, rows = rows, columns = columns,
        valid_rows = valid_rows, valid_columns = valid_columns, payload = _Tiles[[index]].payload,
        defined_elements = Zeros{SLOTS}, packed_defined_elements = Zeros{PACKED_PLACES},
        defined_valid_elements = 0, contents_defined = FALSE
    };
end;

// The tile gets as many rows as fill its capacity.
func ConfigureTile(index: TileNumber, capacity_bytes: integer {0..262144}, columns: Extent,
                   valid_rows: Extent, valid_columns: Extent, data_type: TileDataType, layout: TileLayout)
begin
    assert !IsCube(layout);
    assert columns IN {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    let row_bytes: integer = columns * ElementBytes(data_type);
    assert capacity_bytes MOD row_bytes == 0;
    let rows = (capacity_bytes DIVRM row_bytes) as Extent;
    _Tiles[[index]] = Blank(index, capacity_bytes, rows, columns, valid_rows, valid_columns, data_type, layout);
end;

// Whether the tile goes by rows or by columns. A defect that PTO has: a mask is charged a byte for each bit.
readonly func TileDescriptorLegal(index: TileNumber) => boolean
begin
    let tile = _Tiles[[index]];
    if IsMask(tile) && tile.rows * tile.columns > tile.capacity_bytes then return FALSE; end;
    return _Tiles[[index]].allocated && !IsCube(tile.layout);
end;

// Whether an op may read the tile.
readonly func Readable(index: TileNumber) => boolean
begin
    return TileDescriptorLegal(index) && _Tiles[[index]].contents_defined;
end;

readonly func Ordinal(tile: Tile, row: Extent, column: Extent) => integer
begin
    assert row < tile.rows && column < tile.columns && !IsCube(tile.layout);
    if tile.layout == TileLayout_RowMajor then
        return row * tile.columns + column;
    end;
    return column * tile.rows + row;
end;

readonly func TileLinearIndex(tile: Tile, row: Extent, column: Extent) => Slot
begin
    return Ordinal(tile, row, column) as Slot;
end;

readonly func TilePackedLinearIndex(tile: Tile, row: Extent, column: Extent) => integer {0..PACKED_PLACES - 1}
begin
    let place = Ordinal(tile, row, column);
    assert place < tile.capacity_bytes DIVRM ElementBytes(tile.data_type);
    return place as integer {0..PACKED_PLACES - 1};
end;

readonly func TileLogicalLinearIndex(tile: Tile, row: Extent, column: Extent) => integer {0..PACKED_PLACES - 1}
begin
    if IsPacked(tile) then return TilePackedLinearIndex(tile, row, column); end;
    if IsCube(tile.layout) then return TileCubePayloadIndex(tile, row, column); end;
    return TileLinearIndex(tile, row, column);
end;

readonly func IsValid(tile: Tile, row: Extent, column: Extent) => boolean
begin
    return row < tile.valid_rows && column < tile.valid_columns;
end;

readonly func Element(tile: Tile, row: Extent, column: Extent) => Word
begin
    let place = TileLogicalLinearIndex(tile, row, column);
    if IsPacked(tile) then return ZeroExtend{64}(tile.payload[[place DIVRM 8]][8 * (place MOD 8) +: 8]); end;
    return tile.payload[[place]];
end;

readonly func IsDefined(tile: Tile, row: Extent, column: Extent) => boolean
begin
    let place = TileLogicalLinearIndex(tile, row, column);
    return (if IsPacked(tile) then tile.packed_defined_elements[place] else tile.defined_elements[place]) == '1';
end;

// A slot as it is stored. Like PTO's, the transfers go by these, whatever the tile keeps in them.
readonly func Stored(tile: Tile, row: Extent, column: Extent) => Word
begin
    return tile.payload[[TileLinearIndex(tile, row, column)]];
end;

// A copy of the tile in which one element has a new value and a new flag.
func WithElement(tile: Tile, row: Extent, column: Extent, value: Word, defined: boolean) => Tile
begin
    var result = tile;
    let slot = TileLogicalLinearIndex(tile, row, column);
    if IsPacked(tile) then
        result.payload[[slot DIVRM 8]][8 * (slot MOD 8) +: 8] = value[7:0];
        result.packed_defined_elements[slot] = if defined then '1' else '0';
    else
        result.payload[[slot]] = value;
        result.defined_elements[slot] = if defined then '1' else '0';
    end;
    return result;
end;

// A copy in which the padding is undefined.
func WithoutPadding(tile: Tile) => Tile
begin
    var result = tile;
    for row = 0 to tile.rows - 1 do
        for column = 0 to tile.columns - 1 do
            if !IsValid(tile, row as Extent, column as Extent) then
                result = WithElement(result, row as Extent, column as Extent, Zeros{64}, FALSE);
            end;
        end;
    end;
    return result;
end;

// How an op delivers a result whose valid region it has filled.
func Deliver(index: TileNumber, result: Tile)
begin
    _Tiles[[index]] = result;
    _Tiles[[index]].defined_valid_elements = (result.valid_rows * result.valid_columns) as integer {0..524288};
    _Tiles[[index]].contents_defined = TRUE;
end;

// Tests, and tileproof's cases, reach single elements through these three.

readonly func TileElementDefined(index: TileNumber, row: Extent, column: Extent) => boolean
begin
    return IsDefined(_Tiles[[index]], row, column);
end;

readonly func ReadTileElement(index: TileNumber, row: Extent, column: Extent) => Word
begin
    assert TileElementDefined(index, row, column);
    return Element(_Tiles[[index]], row, column);
end;

func WriteTileElement(index: TileNumber, row: Extent, column: Extent, value: Word)
begin
    assert !IsMask(_Tiles[[index]]);
    var tile = WithElement(_Tiles[[index]], row, column, value, TRUE);
    if IsValid(tile, row, column) && !TileElementDefined(index, row, column) then
        tile.defined_valid_elements = (tile.defined_valid_elements + 1) as integer {0..524288};
    end;
    tile.contents_defined = tile.defined_valid_elements == tile.valid_rows * tile.valid_columns;
    _Tiles[[index]] = tile;
end;
