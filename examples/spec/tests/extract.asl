// TEXTRACT takes the second row of a 2 x 2 tile, across layouts, and pads with the type's greatest value.
func main() => integer
begin
    ResetProfileState();
    ConfigureTile(0, 128, 4, 1, 2, TileDataType_S16, TileLayout_RowMajor);
    ConfigureTile(1, 128, 2, 2, 2, TileDataType_S16, TileLayout_ColumnMajor);
    for row = 0 to 1 do
        for column = 0 to 1 do
            WriteTileElement(1, row, column, Zeros{64} + (10 * row + column));
        end;
    end;
    _BundleDataAttributesPresent = TRUE;
    _BundleDataAttributes.pad_value = '01';
    let below_the_source = TileOperandsLegal_TEXTRACT(0, 1, 2, 0);
    let legal = TileOperandsLegal_TEXTRACT(0, 1, 1, 0);
    assert legal && !below_the_source;
    TEXTRACT(0, 1, 1, 0);
    assert UInt(ReadTileElement(0, 0, 0)) == 10;
    assert UInt(ReadTileElement(0, 0, 1)) == 11;
    assert UInt(ReadTileElement(0, 0, 2)) == 0x7FFF;
    return 0;
end;
