// A mask is a tile of single bits, eight to a slot. The masked transfers skip each lane whose bit is clear.

func ConfigurePredicateTile(index: TileNumber, capacity_bytes: integer {0..262144}, rows: Extent, columns: Extent,
                            valid_rows: Extent, valid_columns: Extent)
begin
    assert 0 < rows * columns && rows * columns <= SLOTS && rows * columns <= 8 * capacity_bytes;
    _Tiles[[index]] = Blank(index, capacity_bytes, rows, columns, valid_rows, valid_columns,
                            TileDataType_U8, TileLayout_RowMajor);
    _Tiles[[index]].storage_kind = TileStorage_Predicate;
end;

// A defect that PTO has: only half the bits of the largest mask have an index.
readonly func TilePredicateLogicalIndex(tile: Tile, row: Extent, column: Extent) => Slot
begin
    assert IsMask(tile) && row < tile.rows && column < tile.columns;
    return (row * tile.columns + column) as integer {0..16383};
end;

readonly func TilePredicateBitDefined(index: TileNumber, row: Extent, column: Extent) => boolean
begin
    return _Tiles[[index]].defined_elements[TilePredicateLogicalIndex(_Tiles[[index]], row, column)] == '1';
end;

readonly func ReadTilePredicateBit(index: TileNumber, row: Extent, column: Extent) => boolean
begin
    assert TilePredicateBitDefined(index, row, column);
    let place = TilePredicateLogicalIndex(_Tiles[[index]], row, column);
    return _Tiles[[index]].payload[[place DIVRM 8]][place MOD 8] == '1';
end;

func WriteTilePredicateBit(index: TileNumber, row: Extent, column: Extent, value: boolean)
begin
    var flags = _Tiles[[index]];
    assert IsValid(flags, row, column);
    let place = TilePredicateLogicalIndex(flags, row, column);
    if flags.defined_elements[place] == '0' then
        flags.defined_valid_elements = (flags.defined_valid_elements + 1) as integer {0..524288};
    end;
    flags.payload[[place DIVRM 8]][place MOD 8] = if value then '1' else '0';
    flags.defined_elements[place] = '1';
    flags.contents_defined = flags.defined_valid_elements == flags.valid_rows * flags.valid_columns;
    _Tiles[[index]] = flags;
end;

// Whether the indices and the mask have something to say of each lane of the data.
readonly func Steers(indices: TileNumber, mask: TileNumber, lanes: Tile) => boolean
begin
    return Readable(indices) && Readable(mask) && IsMask(_Tiles[[mask]])
        && SameValidRegion(_Tiles[[indices]], lanes) && _Tiles[[indices]].layout == lanes.layout
        && SameValidRegion(_Tiles[[mask]], lanes) && _Tiles[[mask]].layout == lanes.layout;
end;

func TileOperandsLegal_MGATHER_MASK(destination: TileNumber, indices: TileNumber, mask: TileNumber) => boolean
begin
    return TileDescriptorLegal(destination) && Steers(indices, mask, _Tiles[[destination]]);
end;

func MGATHER_MASK(destination: TileNumber, base_address: Word, indices: TileNumber, mask: TileNumber,
                  pad_value: TilePadValue)
begin
    let lanes = _Tiles[[destination]];
    let width = ElementBytes(lanes.data_type);
    var targets: Slots;
    var chosen: bits(SLOTS);
    for y = 0 to lanes.valid_rows - 1 do
        for x = 0 to lanes.valid_columns - 1 do
            let lane = TileLinearIndex(lanes, y as Extent, x as Extent);
            let target = LaneAddress(base_address, _Tiles[[indices]], y as Extent, x as Extent);
            if ReadTilePredicateBit(mask, y as Extent, x as Extent) then
                let refusal = Probe(target, width);
                if refusal != Fault_None then Trap(refusal, target); return; end;
                targets[[lane]] = target;
                chosen[lane] = '1';
            end;
        end;
    end;
    var filled = lanes;
    for y = 0 to lanes.rows - 1 do
        for x = 0 to lanes.columns - 1 do
            let lane = TileLinearIndex(lanes, y as Extent, x as Extent);
            filled.payload[[lane]] = PadWord(pad_value, lanes.data_type);
            filled.defined_elements[lane] = '1';
        end;
    end;
    for y = 0 to lanes.valid_rows - 1 do
        for x = 0 to lanes.valid_columns - 1 do
            let lane = TileLinearIndex(lanes, y as Extent, x as Extent);
            if chosen[lane] == '1' then
                filled.payload[[lane]] = Extended(Load(targets[[lane]], width), lanes.data_type);
            end;
        end;
    end;
    Deliver(destination, filled);
end;

func TileOperandsLegal_MSCATTER_MASK(source: TileNumber, indices: TileNumber, mask: TileNumber) => boolean
begin
    return Readable(source) && Steers(indices, mask, _Tiles[[source]]);
end;

func MSCATTER_MASK(base_address: Word, source: TileNumber, indices: TileNumber, mask: TileNumber)
begin
    let lanes = _Tiles[[source]];
    let width = ElementBytes(lanes.data_type);
    var targets, waiting: Slots;
    var total: integer {0..SLOTS} = 0;
    for y = 0 to lanes.valid_rows - 1 do
        for x = 0 to lanes.valid_columns - 1 do
            let lane = TileLinearIndex(lanes, y as Extent, x as Extent);
            let target = LaneAddress(base_address, _Tiles[[indices]], y as Extent, x as Extent);
            if ReadTilePredicateBit(mask, y as Extent, x as Extent) then
                let refusal = Probe(target, width);
                if refusal != Fault_None then Trap(refusal, target); return; end;
                targets[[lane]] = target;
                waiting[[total]] = lane[63:0];
                total = (total + 1) as integer {0..SLOTS};
            end;
        end;
    end;
    StoreInAnyOrder(lanes, targets, waiting, total);
end;
