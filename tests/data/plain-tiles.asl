// Stands in for the example's tiles.asl: one element to a slot, with no bytes, masks or CUBE layouts.

type TileDataType of enumeration { TileDataType_U16, TileDataType_S16, TileDataType_U32, TileDataType_S32 };
type TileLayout of enumeration { TileLayout_RowMajor, TileLayout_ColumnMajor };
type TilePadValue of enumeration { TilePad_Zero, TilePad_Max, TilePad_Min, TilePad_Null };

// Each element has a slot of one word to itself.
constant SLOTS = 32768;
type Slot of integer {0..SLOTS - 1};
type Slots of array [[SLOTS]] of Word;

type Tile of record {
    allocated: boolean,
    data_type: TileDataType,
    layout: TileLayout,
    capacity_bytes: integer {0..262144},
    rows: Extent,
    columns: Extent,
    valid_rows: Extent,
    valid_columns: Extent,
    payload: Slots,
    defined_elements: bits(SLOTS),               // which slots hold a value
    defined_valid_elements: integer {0..524288}, // how many of those are in the valid region
    contents_defined: boolean                    // whether that is all of it
};

type TileNumber of integer {0..63};
var _Tiles: array [[64]] of Tile;

pure func ElementBytes(data_type: TileDataType) => integer {2, 4}
begin
    return if data_type IN {TileDataType_U16, TileDataType_S16} then 2 else 4;
end;

// The element in the low bits of a word, extended as its type asks.
pure func Extended(word: Word, data_type: TileDataType) => Word
begin
    case data_type of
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
        when TileDataType_U16 => greatest = 0xFFFF;
        when TileDataType_S16 => greatest = 0x7FFF; least = 0x8000;
        when TileDataType_U32 => greatest = 0xFFFF_FFFF;
        when TileDataType_S32 => greatest = 0x7FFF_FFFF; least = 0x8000_0000;
    end;
    if pad == TilePad_Max then return greatest[63:0]; end;
    if pad == TilePad_Min then return least[63:0]; end;
    return Zeros{64};
end;

// The tile gets as many rows as fill its capacity. Its slots keep their old bits, but none is defined.
func ConfigureTile(index: TileNumber, capacity_bytes: integer {0..262144}, columns: Extent,
                   valid_rows: Extent, valid_columns: Extent, data_type: TileDataType, layout: TileLayout)
begin
    assert 128 <= capacity_bytes && capacity_bytes <= 65536 && capacity_bytes MOD 128 == 0;
    assert columns IN {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    let row_bytes: integer = columns * ElementBytes(data_type);
    assert capacity_bytes MOD row_bytes == 0;
    let rows = (capacity_bytes DIVRM row_bytes) as Extent;
    assert valid_rows <= rows && valid_columns <= columns;
    _Tiles[[index]] = Tile {
        allocated = TRUE, data_type = data_type, layout = layout, capacity_bytes = capacity_bytes,
        rows = rows, columns = columns, valid_rows = valid_rows, valid_columns = valid_columns,
        payload = _Tiles[[index]].payload, defined_elements = Zeros{SLOTS},
        defined_valid_elements = 0, contents_defined = FALSE
    };
end;

readonly func TileDescriptorLegal(index: TileNumber) => boolean
begin
    return _Tiles[[index]].allocated;
end;

pure func IsMask(tile: Tile) => boolean begin return FALSE; end;
pure func IsPacked(tile: Tile) => boolean begin return FALSE; end;

// Whether an op may read the tile.
readonly func Readable(index: TileNumber) => boolean
begin
    return TileDescriptorLegal(index) && _Tiles[[index]].contents_defined;
end;

readonly func TileLinearIndex(tile: Tile, row: Extent, column: Extent) => Slot
begin
    assert row < tile.rows && column < tile.columns;
    if tile.layout == TileLayout_RowMajor then
        return (row * tile.columns + column) as Slot;
    end;
    return (column * tile.rows + row) as Slot;
end;

readonly func IsValid(tile: Tile, row: Extent, column: Extent) => boolean
begin
    return row < tile.valid_rows && column < tile.valid_columns;
end;

readonly func Element(tile: Tile, row: Extent, column: Extent) => Word
begin
    return tile.payload[[TileLinearIndex(tile, row, column)]];
end;

// A slot as it is stored. Like PTO's, the transfers go by these, whatever the tile keeps in them.
readonly func Stored(tile: Tile, row: Extent, column: Extent) => Word
begin
    return tile.payload[[TileLinearIndex(tile, row, column)]];
end;

// A copy of the tile in which one slot has a new value and a new flag.
func WithElement(tile: Tile, row: Extent, column: Extent, value: Word, defined: boolean) => Tile
begin
    var result = tile;
    let slot = TileLinearIndex(tile, row, column);
    result.payload[[slot]] = value;
    result.defined_elements[slot] = if defined then '1' else '0';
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
    return _Tiles[[index]].defined_elements[TileLinearIndex(_Tiles[[index]], row, column)] == '1';
end;

readonly func ReadTileElement(index: TileNumber, row: Extent, column: Extent) => Word
begin
    assert TileElementDefined(index, row, column);
    return Element(_Tiles[[index]], row, column);
end;

func WriteTileElement(index: TileNumber, row: Extent, column: Extent, value: Word)
begin
    var tile = WithElement(_Tiles[[index]], row, column, value, TRUE);
    if IsValid(tile, row, column) && !TileElementDefined(index, row, column) then
        tile.defined_valid_elements = (tile.defined_valid_elements + 1) as integer {0..524288};
    end;
    tile.contents_defined = tile.defined_valid_elements == tile.valid_rows * tile.valid_columns;
    _Tiles[[index]] = tile;
end;
