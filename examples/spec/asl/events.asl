// A log of loads and stores, which a test can switch on. It holds sixteen.

type MemoryOrder of enumeration {
    MemoryOrder_Relaxed, MemoryOrder_Acquire, MemoryOrder_Release, MemoryOrder_AcquireRelease
};
type EventKind of enumeration { MemoryEvent_Load, MemoryEvent_Store };
type AccessSize of integer {1, 2, 4, 8};

type Event of record {
    kind: EventKind,
    agent: Agent,
    address: Word,
    size_bytes: AccessSize,
    read_value: Word,
    write_value: Word,
    order: MemoryOrder
};

var _MemoryEventCaptureEnabled: boolean;
var _MemoryEvents: array [[16]] of Event;
var _MemoryEventCount: integer {0..16};

func BundleOrder() => MemoryOrder
begin
    let asked = _BundleControlAttributes;
    if asked.acquire then
        return if asked.release then MemoryOrder_AcquireRelease else MemoryOrder_Acquire;
    end;
    return if asked.release then MemoryOrder_Release else MemoryOrder_Relaxed;
end;

func LowBytes(value: Word, size: AccessSize) => Word
begin
    case size of
        when 1 => return ZeroExtend{64}(value[7:0]);
        when 2 => return ZeroExtend{64}(value[15:0]);
        when 4 => return ZeroExtend{64}(value[31:0]);
        when 8 => return value;
    end;
end;

func Log(event: Event)
begin
    if !_MemoryEventCaptureEnabled then return; end;
    _MemoryEvents[[_MemoryEventCount]] = event;
    _MemoryEventCount = (_MemoryEventCount + 1) as integer {0..16};
end;

func RecordLoadEventForAgent(agent: Agent, address: Word, size_bytes: AccessSize, value: Word, order: MemoryOrder)
begin
    Log(Event {
        kind = MemoryEvent_Load, agent = agent, address = address, size_bytes = size_bytes, order = order,
        read_value = LowBytes(value, size_bytes), write_value = Zeros{64}
    });
end;

func RecordStoreEventForAgent(agent: Agent, address: Word, size_bytes: AccessSize, value: Word, order: MemoryOrder)
begin
    Log(Event {
        kind = MemoryEvent_Store, agent = agent, address = address, size_bytes = size_bytes, order = order,
        read_value = Zeros{64}, write_value = LowBytes(value, size_bytes)
    });
end;
