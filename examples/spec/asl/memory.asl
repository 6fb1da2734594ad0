// Little-endian memory, of which the last quarter is for privileged rings only.

constant MEMORY_BYTES = 4096;
constant UNPRIVILEGED_BYTES = 3072;
var _Memory: array [[MEMORY_BYTES]] of bits(8);

// A store into the 64-byte granule of a reserved address ends the reservation.
var _ReservationValid: boolean;
var _ReservationAddress: Word;

// The fault that an access would take. Asking changes nothing.
func Probe(address: Word, size: integer {1, 2, 4}) => FaultCode
begin
    let limit = if _CurrentACR <= 1 then MEMORY_BYTES else UNPRIVILEGED_BYTES;
    if UInt(address) MOD size != 0 then return Fault_DataAlignment; end;
    if UInt(address) + size > limit then return Fault_DataPage; end;
    return Fault_None;
end;

func Load(address: Word, size: integer {1, 2, 4}) => Word
begin
    return LoadFor(_CurrentMemoryAgent, address, size);
end;

func LoadFor(agent: Agent, address: Word, size: integer {1, 2, 4}) => Word
begin
    var value = Zeros{64};
    for byte = 0 to size - 1 do
        value[8 * byte +: 8] = _Memory[[UInt(address + byte)]];
    end;
    RecordLoadEventForAgent(agent, address, size, value, BundleOrder());
    return value;
end;

func Store(address: Word, size: integer {1, 2, 4}, value: Word)
begin
    for byte = 0 to size - 1 do
        _Memory[[UInt(address + byte)]] = value[8 * byte +: 8];
    end;
    if address[63:6] == _ReservationAddress[63:6] then _ReservationValid = FALSE; end;
    RecordStoreEventForAgent(_CurrentMemoryAgent, address, size, value, BundleOrder());
end;
