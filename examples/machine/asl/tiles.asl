// Two tiles of one word each. TLOAD fills one from address 0, and TNOT inverts one into the other.

// PTO-INSTRUCTION: {"mnemonic":"TLOAD","surface":"tile","catalog_records":[{"name":"TLOAD","semantic_handler":"LoadTile","family":"TEPL","function":0,"arguments":[{"operand":"destination0"}],"operands":[{"field":"destination0"}]}]}
// PTO-INSTRUCTION: {"mnemonic":"TNOT","surface":"tile","catalog_records":[{"name":"TNOT","semantic_handler":"NotTile","family":"TEPL","function":1,"arguments":[{"operand":"destination0"},{"operand":"source0"}],"operands":[{"field":"destination0"},{"field":"source0"}]}]}

constant PTO_TILE_REGISTER_COUNT = 2;
type TileNumber of integer {0..1};
type Tile of record { allocated: boolean, contents_defined: boolean, element: Word };
var _Tiles: array [[2]] of Tile;

type TileDecodeFamily of enumeration { TileDecode_TEPL };

pure func DecodeTileOperation(family: TileDecodeFamily, code: bits(12)) => integer {0..2}
begin
    return if UInt(code) < 2 then UInt(code[0]) else 2;
end;

readonly func TileOperandsLegal_LoadTile(destination: TileNumber) => boolean
begin
    return TRUE;
end;

func LoadTile(destination: TileNumber)
begin
    _Tiles[[destination]] = Tile { allocated = TRUE, contents_defined = TRUE, element = LoadWord(Zeros{64}) };
end;

readonly func TileOperandsLegal_NotTile(destination: TileNumber, source: TileNumber) => boolean
begin
    return _Tiles[[source]].contents_defined && source != destination;
end;

func NotTile(destination: TileNumber, source: TileNumber)
begin
    _Tiles[[destination]] = _Tiles[[source]];
    _Tiles[[destination]].element = NOT _Tiles[[source]].element;
end;

// Whether the bundle's op was legal.
func RunTileOp(code: bits(12), binding: Binding) => boolean
begin
    let operation = DecodeTileOperation(TileDecode_TEPL, code);
    if binding.valid && operation == 0 && TileOperandsLegal_LoadTile(binding.destination) then
        LoadTile(binding.destination);
    elsif binding.valid && operation == 1 && TileOperandsLegal_NotTile(binding.destination, binding.source) then
        NotTile(binding.destination, binding.source);
    else
        return FALSE;
    end;
    return TRUE;
end;
