// What a generator would make of the records, written by hand. The last number of each decoder is no form.

func DecodeScalarForm(instruction: bits(48), length_bits: integer {16, 32, 48}) => integer {0..6}
begin
    if length_bits != 16 then return 6; end;
    if instruction[6:0] == '0000101' then return 5; end;
    if instruction[15:13] == '000' && instruction[3:0] == '0001' then return 0; end;
    if instruction[15:13] == '000' && instruction[3:0] == '0010' then return 1; end;
    if instruction[15:13] == '000' && instruction[3:0] == '0011' then return 2; end;
    if instruction[3:0] == '0100' then return 3; end;
    if instruction[3:0] == '0101' then return 4; end;
    return 6;
end;

func DecodeCommandForm(instruction: bits(64), length_bits: integer {16, 32, 48, 64}) => integer {0..3}
begin
    if length_bits != 32 then return 3; end;
    if IsZero(instruction[31:6]) && instruction[3:0] == '0001' then return 0; end;
    if IsZero(instruction[31:16]) && instruction[3:0] == '0010' then return 1; end;
    if IsZero(instruction[31:4]) && instruction[3:0] == '0011' then return 2; end;
    return 3;
end;

type TileDecodeFamily of enumeration { TileDecode_TEPL };

type TileInstructionOperands of record { destination0: TileNumber, source0: TileNumber };

func DefaultTileInstructionOperands() => TileInstructionOperands
begin
    return TileInstructionOperands { destination0 = 0, source0 = 0 };
end;

func DecodeTileOperation(family: TileDecodeFamily, code: bits(12)) => integer {0..2}
begin
    if UInt(code) == 1 then return 0; end;
    if UInt(code) == 2 then return 1; end;
    return 2;
end;

func ExecuteTileInstruction(family: TileDecodeFamily, code: bits(12), operands: TileInstructionOperands) => boolean
begin
    _LastFault = Fault_None;
    case DecodeTileOperation(family, code) of
        when 0 => FoldIfLegal(Fold_OR, operands);
        when 1 => FoldIfLegal(Fold_XOR, operands);
        otherwise => Trap(Fault_IllegalInstruction, _PC);
    end;
    return _LastFault == Fault_None;
end;

func FoldIfLegal(fold: Fold, operands: TileInstructionOperands)
begin
    if TileOperandsLegal_FoldRows(fold, operands.destination0, operands.source0) then
        FoldRows(fold, operands.destination0, operands.source0);
    else
        Trap(Fault_TileLegality, _PC);
    end;
end;
