// Ops that take a whole row or column together. Their loops carry a value from one iteration to the next.

// TCOLARGMAX says in which row each column has its greatest element.

// PTO-INSTRUCTION: {"mnemonic":"TCOLARGMAX","surface":"tile","catalog_records":[{"name":"TCOLARGMAX","semantic_handler":"FindPeaks","arguments":[{"operand":"destination0"},{"operand":"source0"}]}]}

func TileOperandsLegal_FindPeaks(output: TileNumber, input: TileNumber) => boolean
begin
    return Readable(input) && TileDescriptorLegal(output) && _Tiles[[output]].data_type == TileDataType_S32
        && _Tiles[[input]].valid_rows > 0 && _Tiles[[output]].valid_rows == 1 && !IsMask(_Tiles[[input]])
        && _Tiles[[input]].valid_columns == _Tiles[[output]].valid_columns;
end;

func FindPeaks(output: TileNumber, input: TileNumber)
begin
    var peaks = _Tiles[[output]];
    for x = 0 to peaks.valid_columns - 1 do
        var height = Number(_Tiles[[input]], 0, x);
        var peak = Zeros{64};
        for y = 1 to _Tiles[[input]].valid_rows - 1 do
            if SInt(Number(_Tiles[[input]], y, x)) > SInt(height) then
                height = Number(_Tiles[[input]], y, x);
                peak = y[63:0];
            end;
        end;
        peaks = WithNumber(peaks, 0, x, peak);
    end;
    Deliver(output, peaks);
end;

// PTO-INSTRUCTION: {"mnemonic":"TMATMUL","surface":"tile","catalog_records":[{"name":"TMATMUL","semantic_handler":"MultiplyMatrices","arguments":[{"operand":"destination0"},{"operand":"source0"},{"operand":"source1"}]}]}

pure func MultiplyWord(factor: Word, times: Word) => Word
begin
    var total = Zeros{64};
    for digit = 0 to 63 do
        if times[digit] == '1' then total = total + LSL(factor, digit); end;
    end;
    return total;
end;

func TileOperandsLegal_MultiplyMatrices(output: TileNumber, wide: TileNumber, tall: TileNumber) => boolean
begin
    return Readable(wide) && Readable(tall) && SameType(wide, output) && SameType(tall, output)
        && _Tiles[[wide]].valid_rows == _Tiles[[output]].valid_rows
        && _Tiles[[tall]].valid_columns == _Tiles[[output]].valid_columns
        && _Tiles[[wide]].valid_columns == _Tiles[[tall]].valid_rows;
end;

func MultiplyMatrices(output: TileNumber, wide: TileNumber, tall: TileNumber)
begin
    var product = _Tiles[[output]];
    for y = 0 to product.valid_rows - 1 do
        for x = 0 to product.valid_columns - 1 do
            var dot = Zeros{64};
            for k = 0 to _Tiles[[wide]].valid_columns - 1 do
                dot = dot + MultiplyWord(Number(_Tiles[[wide]], y, k), Number(_Tiles[[tall]], k, x));
            end;
            product = WithNumber(product, y, x, dot);
        end;
    end;
    Deliver(output, product);
end;

// TSORT sorts each group of a few elements in a row, and says where in its group each one was.

// PTO-INSTRUCTION: {"mnemonic":"TSORT","surface":"tile","catalog_records":[{"name":"TSORT","semantic_handler":"SortGroups","arguments":[{"operand":"destination0"},{"operand":"destination1"},{"operand":"source0"},{"operand":"sort_width"},{"operand":"flag0"}]}]}

func TileOperandsLegal_SortGroups(output: TileNumber, origins: TileNumber, input: TileNumber,
                                  group: integer {1..4}, falling: boolean) => boolean
begin
    return output != origins && Feeds(input, output) && Alike(origins, output);
end;

func SortGroups(output: TileNumber, origins: TileNumber, input: TileNumber, group: integer {1..4},
                falling: boolean)
begin
    let jumbled = _Tiles[[input]];
    var sorted = _Tiles[[output]];
    var whence = _Tiles[[origins]];
    for y = 0 to jumbled.valid_rows - 1 do
        for x = 0 to jumbled.valid_columns - 1 do
            let head: integer = x - x MOD group;
            var rank: integer = 0;
            for rival = head to Min(head + group, jumbled.valid_columns) - 1 do
                let lead = SInt(Number(jumbled, y, x)) - SInt(Number(jumbled, y, rival));
                if (lead == 0 && rival < x) || (lead != 0 && (lead < 0) == falling) then rank = rank + 1; end;
            end;
            sorted = WithNumber(sorted, y, head + rank, Number(jumbled, y, x));
            whence = WithNumber(whence, y, head + rank, (x - head)[63:0]);
        end;
    end;
    Deliver(output, sorted);
    Deliver(origins, whence);
end;
