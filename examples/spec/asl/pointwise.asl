// Ops whose result at a row and a column comes from a few operands. tileproof has no model of them, and gives
// each the properties of its family, which it tells by the mnemonic and the record's operands.

// An element as a number.
readonly func Number(tile: Tile, y: integer, x: integer) => Word
begin
    return Extended(Element(tile, y as Extent, x as Extent), tile.data_type);
end;

func WithNumber(tile: Tile, y: integer, x: integer, number: Word) => Tile
begin
    return WithElement(tile, y as Extent, x as Extent, Extended(number, tile.data_type), TRUE);
end;

// Whether an op may read the one tile to fill the other, element by element.
readonly func Feeds(input: TileNumber, output: TileNumber) => boolean
begin
    return Readable(input) && Alike(input, output);
end;

// PTO-INSTRUCTION: {"mnemonic":"TSUB","surface":"tile","catalog_records":[{"name":"TSUB","semantic_handler":"Subtract","arguments":[{"operand":"destination0"},{"operand":"source0"},{"operand":"source1"}]}]}

func TileOperandsLegal_Subtract(output: TileNumber, minuend: TileNumber, subtrahend: TileNumber) => boolean
begin
    return Feeds(minuend, output) && Feeds(subtrahend, output);
end;

func Subtract(output: TileNumber, minuend: TileNumber, subtrahend: TileNumber)
begin
    var difference = _Tiles[[output]];
    for y = 0 to difference.valid_rows - 1 do
        for x = 0 to difference.valid_columns - 1 do
            let taken = Number(_Tiles[[subtrahend]], y, x);
            difference = WithNumber(difference, y, x, Number(_Tiles[[minuend]], y, x) - taken);
        end;
    end;
    Deliver(output, difference);
end;

// PTO-INSTRUCTION: {"mnemonic":"TMAXS","surface":"tile","catalog_records":[{"name":"TMAXS","semantic_handler":"AtLeast","arguments":[{"operand":"destination0"},{"operand":"source0"},{"operand":"scalar0"}]}]}

func TileOperandsLegal_AtLeast(output: TileNumber, input: TileNumber, floor: Word) => boolean
begin
    return Feeds(input, output);
end;

func AtLeast(output: TileNumber, input: TileNumber, floor: Word)
begin
    var raised = _Tiles[[output]];
    let lowest = Extended(floor, raised.data_type);
    for y = 0 to raised.valid_rows - 1 do
        for x = 0 to raised.valid_columns - 1 do
            let given = Number(_Tiles[[input]], y, x);
            raised = WithNumber(raised, y, x, if SInt(given) < SInt(lowest) then lowest else given);
        end;
    end;
    Deliver(output, raised);
end;

// TCMP gives 1 where the comparison holds and 0 elsewhere. TSELS chooses by such a tile.

// PTO-INSTRUCTION: {"mnemonic":"TCMP","surface":"tile","catalog_records":[{"name":"TCMP","semantic_handler":"Compare","arguments":[{"operand":"destination0"},{"operand":"source0"},{"operand":"source1"},{"operand":"comparison"}]}]}

type TileComparison of enumeration {
    TileComparison_EQ, TileComparison_NE, TileComparison_LT, TileComparison_LE, TileComparison_GT, TileComparison_GE
};

func TileOperandsLegal_Compare(output: TileNumber, this: TileNumber, that: TileNumber,
                               how: TileComparison) => boolean
begin
    return Feeds(this, output) && Feeds(that, output);
end;

readonly func Holds(how: TileComparison, gap: integer) => boolean
begin
    if gap < 0 then return how IN {TileComparison_NE, TileComparison_LT, TileComparison_LE}; end;
    if gap > 0 then return how IN {TileComparison_NE, TileComparison_GT, TileComparison_GE}; end;
    return how IN {TileComparison_EQ, TileComparison_LE, TileComparison_GE};
end;

func Compare(output: TileNumber, this: TileNumber, that: TileNumber, how: TileComparison)
begin
    var answers = _Tiles[[output]];
    for y = 0 to answers.valid_rows - 1 do
        for x = 0 to answers.valid_columns - 1 do
            let gap = SInt(Number(_Tiles[[this]], y, x)) - SInt(Number(_Tiles[[that]], y, x));
            answers = WithNumber(answers, y, x, if Holds(how, gap) then Zeros{64} + 1 else Zeros{64});
        end;
    end;
    Deliver(output, answers);
end;

// PTO-INSTRUCTION: {"mnemonic":"TSELS","surface":"tile","catalog_records":[{"name":"TSELS","semantic_handler":"Choose","arguments":[{"operand":"destination0"},{"operand":"source0"},{"operand":"source1"},{"operand":"scalar0"}]}]}

func TileOperandsLegal_Choose(output: TileNumber, chooser: TileNumber, preferred: TileNumber,
                              fallback: Word) => boolean
begin
    return Feeds(chooser, output) && Feeds(preferred, output);
end;

func Choose(output: TileNumber, chooser: TileNumber, preferred: TileNumber, fallback: Word)
begin
    var chosen = _Tiles[[output]];
    for y = 0 to chosen.valid_rows - 1 do
        for x = 0 to chosen.valid_columns - 1 do
            let wanted = Number(_Tiles[[chooser]], y, x)[0] == '1';
            chosen = WithNumber(chosen, y, x, if wanted then Number(_Tiles[[preferred]], y, x) else fallback);
        end;
    end;
    Deliver(output, chosen);
end;

// TCOLEXPAND copies the source's first row into each row.

// PTO-INSTRUCTION: {"mnemonic":"TCOLEXPAND","surface":"tile","catalog_records":[{"name":"TCOLEXPAND","semantic_handler":"RepeatRow","arguments":[{"operand":"destination0"},{"operand":"source0"}]}]}

func TileOperandsLegal_RepeatRow(output: TileNumber, pattern: TileNumber) => boolean
begin
    return Readable(pattern) && SameType(pattern, output) && _Tiles[[pattern]].valid_rows > 0
        && _Tiles[[pattern]].valid_columns == _Tiles[[output]].valid_columns;
end;

readonly func SameType(input: TileNumber, output: TileNumber) => boolean
begin
    return TileDescriptorLegal(output) && _Tiles[[input]].data_type == _Tiles[[output]].data_type
        && !IsMask(_Tiles[[input]]) && !IsMask(_Tiles[[output]]);
end;

func RepeatRow(output: TileNumber, pattern: TileNumber)
begin
    var repeated = _Tiles[[output]];
    for y = 0 to repeated.valid_rows - 1 do
        for x = 0 to repeated.valid_columns - 1 do
            repeated = WithNumber(repeated, y, x, Number(_Tiles[[pattern]], 0, x));
        end;
    end;
    Deliver(output, repeated);
end;

// TEXPANDS fills the valid region with a scalar. Its record says that the bundle's pad value fills the rest.

// PTO-INSTRUCTION: {"mnemonic":"TEXPANDS","surface":"tile","catalog_records":[{"name":"TEXPANDS","semantic_handler":"Flood","arguments":[{"operand":"destination0"},{"operand":"scalar0"}],"datr_contract":{"pad_union":"pad-value"}}]}

func TileOperandsLegal_Flood(output: TileNumber, filler: Word) => boolean
begin
    return TileDescriptorLegal(output) && !IsMask(_Tiles[[output]]);
end;

func Flood(output: TileNumber, filler: Word)
begin
    var flooded = _Tiles[[output]];
    let border = BundlePad();
    for y = 0 to flooded.rows - 1 do
        for x = 0 to flooded.columns - 1 do
            if IsValid(flooded, y as Extent, x as Extent) then
                flooded = WithNumber(flooded, y, x, filler);
            else
                flooded = WithElement(flooded, y as Extent, x as Extent,
                                      PadWord(border, flooded.data_type), border != TilePad_Null);
            end;
        end;
    end;
    Deliver(output, flooded);
end;

// TCI counts along each row, up or down. Its record says that it leaves the padding undefined.

// PTO-INSTRUCTION: {"mnemonic":"TCI","surface":"tile","catalog_records":[{"name":"TCI","semantic_handler":"Count","arguments":[{"operand":"destination0"},{"operand":"scalar0"},{"operand":"flag0"}],"state_effects":["runtime:TilePad_Null:physical-padding"]}]}

func TileOperandsLegal_Count(output: TileNumber, origin: Word, downwards: boolean) => boolean
begin
    return TileDescriptorLegal(output) && !IsMask(_Tiles[[output]]);
end;

func Count(output: TileNumber, origin: Word, downwards: boolean)
begin
    var counted = _Tiles[[output]];
    counted.defined_elements = Zeros{SLOTS};
    counted.packed_defined_elements = Zeros{PACKED_PLACES};
    for y = 0 to counted.valid_rows - 1 do
        for x = 0 to counted.valid_columns - 1 do
            counted = WithNumber(counted, y, x, if downwards then origin - x else origin + x);
        end;
    end;
    Deliver(output, counted);
end;

// PTO-INSTRUCTION: {"mnemonic":"TTRANS","surface":"tile","catalog_records":[{"name":"TTRANS","semantic_handler":"Transpose","arguments":[{"operand":"destination0"},{"operand":"source0"}]}]}

func TileOperandsLegal_Transpose(output: TileNumber, input: TileNumber) => boolean
begin
    return Readable(input) && SameType(input, output)
        && _Tiles[[input]].valid_rows == _Tiles[[output]].valid_columns
        && _Tiles[[input]].valid_columns == _Tiles[[output]].valid_rows;
end;

func Transpose(output: TileNumber, input: TileNumber)
begin
    var turned = _Tiles[[output]];
    for y = 0 to turned.valid_rows - 1 do
        for x = 0 to turned.valid_columns - 1 do
            turned = WithNumber(turned, y, x, Number(_Tiles[[input]], x, y));
        end;
    end;
    Deliver(output, turned);
end;
