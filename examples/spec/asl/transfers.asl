// Ops between a tile and memory. Each element of the valid region is a lane, whose address is the base
// plus its element of the index tile. All lanes are probed first, so an op that faults has done nothing.

readonly func SameValidRegion(a: Tile, b: Tile) => boolean
begin
    return a.valid_rows == b.valid_rows && a.valid_columns == b.valid_columns;
end;

func LaneAddress(base_address: Word, offsets: Tile, row: Extent, column: Extent) => Word
begin
    return base_address + Extended(Stored(offsets, row, column), offsets.data_type);
end;

// MGATHER loads each lane, and pads the rest. Null pads with a defined zero.

func TileOperandsLegal_MGATHER(destination: TileNumber, indices: TileNumber) => boolean
begin
    // A defect that PTO has, kept so that there is one to see: this should ask for Readable(indices).
    return TileDescriptorLegal(destination) && TileDescriptorLegal(indices)
        && SameValidRegion(_Tiles[[destination]], _Tiles[[indices]]);
end;

func MGATHER(destination: TileNumber, base_address: Word, indices: TileNumber, pad_value: TilePadValue)
begin
    let data = _Tiles[[destination]];
    let offsets = _Tiles[[indices]];
    let size = ElementBytes(data.data_type);
    assert offsets.contents_defined;
    for row = 0 to data.valid_rows - 1 do
        for column = 0 to data.valid_columns - 1 do
            let address = LaneAddress(base_address, offsets, row as Extent, column as Extent);
            let fault = Probe(address, size);
            - = TileLinearIndex(data, row as Extent, column as Extent);  // A lane needs a slot.
            if fault != Fault_None then Trap(fault, address); return; end;
        end;
    end;
    assert !IsPacked(data);  // Another defect of PTO's: the padding needs slots too.
    var result = data;
    for row = 0 to data.rows - 1 do
        for column = 0 to data.columns - 1 do
            result = WithElement(result, row as Extent, column as Extent, PadWord(pad_value, data.data_type), TRUE);
        end;
    end;
    for row = 0 to data.valid_rows - 1 do
        for column = 0 to data.valid_columns - 1 do
            let loaded = Load(LaneAddress(base_address, offsets, row as Extent, column as Extent), size);
            result = WithElement(result, row as Extent, column as Extent, Extended(loaded, data.data_type), TRUE);
        end;
    end;
    Deliver(destination, result);
end;

// MSCATTER stores each lane, in any order. Of lanes with one address, any may be the last.

func TileOperandsLegal_MSCATTER(source: TileNumber, indices: TileNumber) => boolean
begin
    return Readable(source) && Readable(indices) && _Tiles[[source]].layout == _Tiles[[indices]].layout
        && SameValidRegion(_Tiles[[source]], _Tiles[[indices]]);
end;

func AnyPlace(first: Slot, last: Slot) => Slot
begin
    for place = first to last do
        if ARBITRARY: boolean then return place; end;
    end;
    return first;
end;

func MSCATTER(base_address: Word, source: TileNumber, indices: TileNumber)
begin
    let data = _Tiles[[source]];
    let offsets = _Tiles[[indices]];
    let size = ElementBytes(data.data_type);
    var addresses: Slots;  // by the lane's slot in the source
    var queue: Slots;      // the slots of the lanes
    var lanes: integer {0..SLOTS} = 0;
    for row = 0 to data.valid_rows - 1 do
        for column = 0 to data.valid_columns - 1 do
            let address = LaneAddress(base_address, offsets, row as Extent, column as Extent);
            let fault = Probe(address, size);
            let slot = TileLinearIndex(data, row as Extent, column as Extent);
            if fault != Fault_None then Trap(fault, address); return; end;
            addresses[[slot]] = address;
            queue[[lanes]] = slot[63:0];
            lanes = (lanes + 1) as integer {0..SLOTS};
        end;
    end;
    StoreInAnyOrder(data, addresses, queue, lanes);
end;

// At each turn any lane that still waits moves to the head of the queue, and stores.
func StoreInAnyOrder(data: Tile, addresses: Slots, listed: Slots, lanes: integer {0..SLOTS})
begin
    let size = ElementBytes(data.data_type);
    var queue = listed;
    for turn = 0 to lanes - 1 do
        let place = AnyPlace(turn as Slot, (lanes - 1) as Slot);
        let next = queue[[place]];
        queue[[place]] = queue[[turn]];
        queue[[turn]] = next;
        let slot = UInt(next) as Slot;
        Store(addresses[[slot]], size, data.payload[[slot]]);
    end;
end;
