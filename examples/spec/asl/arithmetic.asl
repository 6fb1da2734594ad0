// Ops that tileproof has no model of. Each is a record, a legality predicate and a handler: that is all it
// takes for `list`, `run` and `generate` to know it. A record says which operand of the instruction, or
// which constant, each argument of the handler is.

// TMINMAX puts the lesser of each pair of elements in one destination and the greater in the other. It
// returns how many pairs it had to swap.

// PTO-INSTRUCTION: {"mnemonic":"TMINMAX","surface":"tile","catalog_records":[{"name":"TMINMAX","semantic_handler":"OrderPairs","arguments":[{"operand":"destination0"},{"operand":"destination1"},{"operand":"source0"},{"operand":"source1"}]}]}

readonly func Alike(a: TileNumber, b: TileNumber) => boolean
begin
    return TileDescriptorLegal(a) && TileDescriptorLegal(b) && !IsMask(_Tiles[[a]]) && !IsMask(_Tiles[[b]])
        && _Tiles[[a]].data_type == _Tiles[[b]].data_type && SameValidRegion(_Tiles[[a]], _Tiles[[b]]);
end;

func TileOperandsLegal_OrderPairs(lesser: TileNumber, greater: TileNumber,
                                  left: TileNumber, right: TileNumber) => boolean
begin
    return lesser != greater && Readable(left) && Readable(right)
        && Alike(left, right) && Alike(lesser, left) && Alike(greater, left);
end;

func OrderPairs(lesser: TileNumber, greater: TileNumber, left: TileNumber, right: TileNumber) => integer
begin
    var low = _Tiles[[lesser]];
    var high = _Tiles[[greater]];
    var swaps: integer = 0;
    for down = 0 to low.valid_rows - 1 do
        for across = 0 to low.valid_columns - 1 do
            let first = Extended(Element(_Tiles[[left]], down as Extent, across as Extent), low.data_type);
            let second = Extended(Element(_Tiles[[right]], down as Extent, across as Extent), low.data_type);
            let swap = SInt(second) < SInt(first);
            low = WithElement(low, down as Extent, across as Extent, if swap then second else first, TRUE);
            high = WithElement(high, down as Extent, across as Extent, if swap then first else second, TRUE);
            if swap then swaps = swaps + 1; end;
        end;
    end;
    Deliver(lesser, low);
    Deliver(greater, high);
    return swaps;
end;

// TROWOR and TROWXOR share a handler. Each folds the rows of a source into one column.

// PTO-INSTRUCTION: {"mnemonic":"TROWOR","surface":"tile","catalog_records":[{"name":"TROWOR","family":"TEPL","function":1,"semantic_handler":"FoldRows","arguments":[{"constant":"Fold_OR"},{"operand":"destination0"},{"operand":"source0"}]}]}
// PTO-INSTRUCTION: {"mnemonic":"TROWXOR","surface":"tile","catalog_records":[{"name":"TROWXOR","family":"TEPL","function":2,"semantic_handler":"FoldRows","arguments":[{"constant":"Fold_XOR"},{"operand":"destination0"},{"operand":"source0"}]}]}

type Fold of enumeration { Fold_OR, Fold_XOR };

func TileOperandsLegal_FoldRows(fold: Fold, destination: TileNumber, source: TileNumber) => boolean
begin
    let folded = _Tiles[[destination]];
    return Readable(source) && TileDescriptorLegal(destination) && folded.data_type == TileDataType_U32
        && _Tiles[[source]].data_type == TileDataType_U32
        && folded.valid_rows == _Tiles[[source]].valid_rows && folded.valid_columns == 1;
end;

func FoldRows(fold: Fold, destination: TileNumber, source: TileNumber)
begin
    var folded = _Tiles[[destination]];
    for down = 0 to folded.valid_rows - 1 do
        var sum = Zeros{64};
        for across = 0 to _Tiles[[source]].valid_columns - 1 do
            let next = Element(_Tiles[[source]], down as Extent, across as Extent);
            sum = if fold == Fold_OR then sum OR next else sum XOR next;
        end;
        folded = WithElement(folded, down as Extent, 0, Extended(sum, folded.data_type), TRUE);
    end;
    Deliver(destination, folded);
end;
