// TCONCAT sets two sources side by side.

func TileOperandsLegal_TCONCAT(destination: TileNumber, source_left: TileNumber, source_right: TileNumber) => boolean
begin
    let both = _Tiles[[destination]];
    return Readable(source_left) && Readable(source_right)
        && SameType(source_left, destination) && SameType(source_right, destination) && both.valid_rows > 0
        && _Tiles[[source_left]].valid_rows == both.valid_rows && _Tiles[[source_right]].valid_rows == both.valid_rows
        && _Tiles[[source_left]].valid_columns + _Tiles[[source_right]].valid_columns == both.valid_columns;
end;

func TCONCAT(destination: TileNumber, source_left: TileNumber, source_right: TileNumber)
begin
    let seam = _Tiles[[source_left]].valid_columns;
    var joined = _Tiles[[destination]];
    for y = 0 to joined.valid_rows - 1 do
        for x = 0 to joined.valid_columns - 1 do
            let piece = if x < seam then Element(_Tiles[[source_left]], y as Extent, x as Extent)
                        else Element(_Tiles[[source_right]], y as Extent, (x - seam) as Extent);
            joined = WithElement(joined, y as Extent, x as Extent, piece, TRUE);
        end;
    end;
    Deliver(destination, WithoutPadding(joined));
end;
