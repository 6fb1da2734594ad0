// Commands. Their words are odd. A bundle has a header, then perhaps a body, and runs its tile op at BSTOP.

// PTO-INSTRUCTION: {"mnemonic":"BSTART.SYS","surface":"block","catalog_records":[{"form_id":"bstart_sys","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffffff","match":"0x1"}],"fields":[]}]}
// PTO-INSTRUCTION: {"mnemonic":"BSTART.TEPL","surface":"block","catalog_records":[{"form_id":"bstart_tepl","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffc0ff","match":"0x3"}],"fields":[{"name":"DataType","width":5,"pieces":[{"instruction_lsb":8,"value_lsb":0,"width":5}]},{"name":"Function","width":1,"pieces":[{"instruction_lsb":13,"value_lsb":0,"width":1}]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"B.IOT","surface":"block","catalog_records":[{"form_id":"b_iot","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xfffe00ff","match":"0x5"}],"fields":[{"name":"PEMode","width":3,"pieces":[{"instruction_lsb":8,"value_lsb":0,"width":3}]},{"name":"L","width":1,"pieces":[{"instruction_lsb":11,"value_lsb":0,"width":1}]},{"name":"SizeCode","width":3,"pieces":[{"instruction_lsb":12,"value_lsb":0,"width":3}]},{"name":"DstTile","width":1,"pieces":[{"instruction_lsb":15,"value_lsb":0,"width":1}]},{"name":"SrcTile0","width":1,"pieces":[{"instruction_lsb":16,"value_lsb":0,"width":1}]}],"constraints":[{"field":"SizeCode","values":[1,4]}]}]}
// PTO-INSTRUCTION: {"mnemonic":"B.TEXT","surface":"block","catalog_records":[{"form_id":"b_text","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffffff","match":"0x7"}],"fields":[]}]}
// PTO-INSTRUCTION: {"mnemonic":"BSTOP","surface":"block","catalog_records":[{"form_id":"bstop","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xffffffff","match":"0x9"}],"fields":[]}]}
// PTO-INSTRUCTION: {"mnemonic":"MCOPY","surface":"block","catalog_records":[{"form_id":"mcopy","length_bits":32,"encoding":[{"index":0,"width_bits":32,"mask":"0xff8000ff","match":"0xb"}],"fields":[{"name":"RegSrc0","width":5,"pieces":[{"instruction_lsb":8,"value_lsb":0,"width":5}]},{"name":"RegSrc1","width":5,"pieces":[{"instruction_lsb":13,"value_lsb":0,"width":5}]},{"name":"count","width":5,"pieces":[{"instruction_lsb":18,"value_lsb":0,"width":5}]}]}]}

type BundleKind of enumeration { BundleKind_Standard, BundleKind_System };
type BundleArguments of record { block_type: BundleKind };
type BundleOperation of record { data_type_valid: boolean, data_type: bits(5), code: bits(12) };
type DataAttributes of record { data_type: bits(5) };
type Binding of record { valid: boolean, flags: bits(7), destination: TileNumber, source: TileNumber };
type FrameTemplateState of record { active: boolean };
type MemoryCopyTemplateState of record { active: boolean, done: integer {0..31} };

constant PTO_BUNDLE_SCALAR_BINDING_COUNT = 1;
constant PTO_BUNDLE_TILE_BINDING_COUNT = 1;
var _BundleActive: boolean;
var _BundleBodyActive: boolean;
var _BARG: BundleArguments;
var _BundleSequentialPC: Word;
var _BundleOperation: BundleOperation;
var _BundleDataAttributes: DataAttributes;
var _BundleScalarBindings: array [[1]] of Unused;
var _BundleTileBindings: array [[1]] of Binding;
var _FrameTemplate: FrameTemplateState;
var _MemoryCopyTemplate: MemoryCopyTemplateState;

type SavedBundle of record {
    active: boolean, in_body: boolean, start: Word, next: Word, arguments: BundleArguments,
    operation: BundleOperation, attributes: DataAttributes, scalars: Unused, binding: Binding,
    frame: FrameTemplateState, copy: MemoryCopyTemplateState
};

readonly func BundleToSave() => SavedBundle
begin
    return SavedBundle {
        active = _BundleActive, in_body = _BundleBodyActive, start = _BPC, next = _BundleSequentialPC,
        arguments = _BARG, operation = _BundleOperation, attributes = _BundleDataAttributes,
        scalars = _BundleScalarBindings[[0]], binding = _BundleTileBindings[[0]],
        frame = _FrameTemplate, copy = _MemoryCopyTemplate
    };
end;

func RestoreBundle(saved: SavedBundle)
begin
    (_BundleActive, _BundleBodyActive) = (saved.active, saved.active && saved.in_body);
    (_BPC, _BundleSequentialPC, _BARG) = (saved.start, saved.next, saved.arguments);
    (_BundleOperation, _BundleDataAttributes) = (saved.operation, saved.attributes);
    _BundleScalarBindings[[0]] = saved.scalars;
    _BundleTileBindings[[0]] = saved.binding;
    (_FrameTemplate, _MemoryCopyTemplate) = (saved.frame, saved.copy);
end;

func ResetBundleControlState()
begin
    var blank: SavedBundle;
    RestoreBundle(blank);
end;

// A copy that a trap has interrupted is no part of a header.
func ClearBundleHeaderState()
begin
    let (frame, copy) = (_FrameTemplate, _MemoryCopyTemplate);
    ResetBundleControlState();
    (_FrameTemplate, _MemoryCopyTemplate) = (frame, copy);
end;

constant PTO_COMMAND_FORM_COUNT = 6;

pure func DecodeCommandForm(word: bits(64), length: integer {16, 32, 48, 64}) => integer {0..6}
begin
    if length != 32 then return 6; end;
    case UInt(word[7:0]) of
        when 1 => return if IsZero(word[31:8]) then 0 else 6;
        when 3 => return if IsZero(word[31:14]) then 1 else 6;
        when 5 => return if IsZero(word[31:17]) then 2 else 6;
        when 7 => return if IsZero(word[31:8]) then 3 else 6;
        when 9 => return if IsZero(word[31:8]) then 4 else 6;
        when 11 => return if IsZero(word[31:23]) then 5 else 6;
        otherwise => return 6;
    end;
end;

type CommandHandler of enumeration {
    CommandHandler_ExecuteBundleStart, CommandHandler_ExecuteBundleStop, CommandHandler_Other
};

pure func CommandHandlerOfForm(form: integer {0..5}) => CommandHandler
begin
    if form <= 1 then return CommandHandler_ExecuteBundleStart; end;
    return if form == 4 then CommandHandler_ExecuteBundleStop else CommandHandler_Other;
end;

func OpenBundle(kind: BundleKind)
begin
    ClearBundleHeaderState();
    _BundleActive = TRUE;
    _BARG.block_type = kind;
end;

func OpenTileBundle(data_type: bits(5), code: bits(12))
begin
    assert DecodeTileOperation(TileDecode_TEPL, code) < 2;
    OpenBundle(BundleKind_Standard);
    _BundleOperation = BundleOperation { data_type_valid = TRUE, data_type = data_type, code = code };
    _BundleDataAttributes.data_type = data_type;
end;

func Commit()
begin
    if _BundleOperation.data_type_valid then
        let has_run = RunTileOp(_BundleOperation.code, _BundleTileBindings[[0]]);
        if !has_run then
            SetFault(Fault_BundleControl, _PC);
            return;
        end;
    end;
    ClearBundleHeaderState();
end;

// It copies a word a step. After a trap it goes on from the word that faulted.
func CopyWords(destination: Word, source: Word, count: integer {0..31})
begin
    if !_MemoryCopyTemplate.active then
        _MemoryCopyTemplate.active = TRUE;
        _MemoryCopyTemplate.done = 0;
    end;
    for step = 1 to 31 do
        if _LastFault == Fault_None && _MemoryCopyTemplate.done < count then
            CopyWord(destination + 8 * _MemoryCopyTemplate.done, source + 8 * _MemoryCopyTemplate.done);
        end;
    end;
    if _LastFault == Fault_None then _MemoryCopyTemplate.active = FALSE; end;
end;

func CopyWord(destination: Word, source: Word)
begin
    if !Probed(source, 8) then return; end;
    if !Probed(destination, 8) then return; end;
    let value = LoadWord(source);
    for byte = 0 to 7 do _Memory[[UInt(destination[7:0] + byte)]] = value[8 * byte +: 8]; end;
    _MemoryCopyTemplate.done = Min(_MemoryCopyTemplate.done + 1, 31) as integer {0..31};
end;

func ExecuteCommandInstruction(word: bits(64), length: integer {16, 32, 48, 64}) => PTOInstructionStatus
begin
    _LastFault = Fault_None;
    let form = DecodeCommandForm(word, length);
    if form == 6 || (form == 2 && !(UInt(word[14:12]) IN {1, 4})) then
        SetFault(Fault_IllegalInstruction, _PC);
    elsif form != 5 && _BundleActive != (form >= 2) then
        SetFault(Fault_BundleControl, _PC);
    elsif form == 0 then
        OpenBundle(BundleKind_System);
    elsif form == 1 then
        OpenTileBundle(word[12:8], ZeroExtend{12}(word[13]));
    elsif form == 2 then
        _BundleTileBindings[[0]] = Binding {
            valid = TRUE, flags = word[14:8], destination = UInt(word[15]), source = UInt(word[16])
        };
    elsif form == 3 then
        _BundleBodyActive = TRUE;
    elsif form == 4 then
        Commit();
    else
        CopyWords(ReadScalarRegisterOperand(UInt(word[12:8])), ReadScalarRegisterOperand(UInt(word[17:13])),
                  UInt(word[22:18]));
    end;
    return Retired(length);
end;
