// A scatter whose second lane is misaligned does not store its first lane either.
func main() => integer
begin
    ResetProfileState();
    ConfigureTile(0, 128, 2, 1, 2, TileDataType_U32, TileLayout_RowMajor);
    ConfigureTile(1, 128, 2, 1, 2, TileDataType_U16, TileLayout_RowMajor);
    for column = 0 to 1 do
        WriteTileElement(0, 0, column, Ones{64});
        WriteTileElement(1, 0, column, Zeros{64} + 6 * column);
    end;
    let legal = TileOperandsLegal_MSCATTER(0, 1);
    assert legal;
    MSCATTER(Zeros{64} + 0x100, 0, 1);
    assert _LastFault == Fault_DataAlignment && UInt(_FaultAddress) == 0x106;
    assert IsZero(_Memory[[0x100]]);
    return 0;
end;
