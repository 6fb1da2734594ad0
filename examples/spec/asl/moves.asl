// Ops that copy a window between tiles. An op is two functions: TileOperandsLegal_X says whether its
// operands are allowed, and X, which may rely on that, does the work.

readonly func WindowFits(window: Tile, whole: Tile, row_offset: Extent, column_offset: Extent) => boolean
begin
    return window.data_type == whole.data_type && !IsMask(window) && !IsMask(whole)
        && row_offset + window.valid_rows <= whole.valid_rows
        && column_offset + window.valid_columns <= whole.valid_columns;
end;

func BundlePad() => TilePadValue
begin
    if !_BundleDataAttributesPresent then return TilePad_Null; end;
    case _BundleDataAttributes.pad_value of
        when '00' => return TilePad_Zero;
        when '01' => return TilePad_Max;
        when '10' => return TilePad_Min;
        when '11' => return TilePad_Null;
    end;
end;

// TEXTRACT fills the destination from a window of the source. Null leaves the padding undefined.

func TileOperandsLegal_TEXTRACT(destination: TileNumber, source: TileNumber,
                                row_offset: Extent, column_offset: Extent) => boolean
begin
    return TileDescriptorLegal(destination) && Readable(source)
        && WindowFits(_Tiles[[destination]], _Tiles[[source]], row_offset, column_offset);
end;

func TEXTRACT(destination: TileNumber, source: TileNumber, row_offset: Extent, column_offset: Extent)
begin
    let whole = _Tiles[[source]];
    let window = _Tiles[[destination]];
    let pad = BundlePad();
    var result = window;
    for row = 0 to window.rows - 1 do
        for column = 0 to window.columns - 1 do
            result = WithElement(result, row as Extent, column as Extent,
                                 PadWord(pad, window.data_type), pad != TilePad_Null);
        end;
    end;
    for row = 0 to window.valid_rows - 1 do
        for column = 0 to window.valid_columns - 1 do
            let value = Element(whole, (row + row_offset) as Extent, (column + column_offset) as Extent);
            result = WithElement(result, row as Extent, column as Extent, value, TRUE);
        end;
    end;
    Deliver(destination, result);
end;

// TINSERT makes the destination a copy of the old destination, with the source in a window of it.

func TileOperandsLegal_TINSERT(destination: TileNumber, old_destination: TileNumber, source: TileNumber,
                               row_offset: Extent, column_offset: Extent) => boolean
begin
    let new = _Tiles[[destination]];
    let old = _Tiles[[old_destination]];
    return TileDescriptorLegal(destination) && Readable(old_destination) && Readable(source)
        && new.data_type == old.data_type && new.layout == old.layout
        && new.rows == old.rows && new.columns == old.columns
        && new.valid_rows == old.valid_rows && new.valid_columns == old.valid_columns
        && !IsMask(old) && WindowFits(_Tiles[[source]], new, row_offset, column_offset);
end;

func TINSERT(destination: TileNumber, old_destination: TileNumber, source: TileNumber,
             row_offset: Extent, column_offset: Extent)
begin
    let window = _Tiles[[source]];
    var result = _Tiles[[destination]];
    result.payload = _Tiles[[old_destination]].payload;
    result.defined_elements = _Tiles[[old_destination]].defined_elements;
    result.packed_defined_elements = _Tiles[[old_destination]].packed_defined_elements;
    for row = 0 to window.valid_rows - 1 do
        for column = 0 to window.valid_columns - 1 do
            let value = Element(window, row as Extent, column as Extent);
            result = WithElement(result, (row + row_offset) as Extent, (column + column_offset) as Extent, value, TRUE);
        end;
    end;
    Deliver(destination, result);
end;
