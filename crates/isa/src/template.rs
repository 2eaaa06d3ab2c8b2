//! The vocabulary of the generated tables: how to size and print one opcode.

use serde::Deserialize;

use crate::word::Field;

/// An index into a table's pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct PieceId(pub u16);

/// An index into a table's shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct ShapeId(pub u16);

/// Everything about an instruction but the stem of its mnemonic. Many opcodes share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Shape {
    Form(Form),
    /// A choice between shapes, by a field that changes the size or the list of operands. `None`
    /// means that the word is no instruction.
    If {
        field: Field,
        equals: u64,
        then: Option<ShapeId>,
        otherwise: Option<ShapeId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Form {
    /// The size in bytes, unless one of `literal_sources` asks for a literal.
    pub size: u32,
    pub literal_sources: Box<[Field]>,
    /// The text after the stem.
    pub pieces: Box<[PieceId]>,
}

/// A stretch of an instruction's text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Piece {
    Text(Box<str>),
    Operand(Operand),
    Number(Number),
    Sequence(Box<[PieceId]>),
    /// The option whose index is the value of the `selector` fields, first field lowest.
    Choice {
        selector: Box<[Field]>,
        options: Box<[PieceId]>,
    },
    /// An option that no valid instruction has.
    Invalid,
}

/// A register or a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Operand {
    /// The text before it, such as `", "`.
    pub lead: Box<str>,
    pub field: Field,
    /// `field × scale + offset` is the operand's code, as a full 9-bit source field would hold it.
    pub scale: u16,
    pub offset: u16,
    pub dwords: u16,
    pub bank: Bank,
    pub constants: Type,
    pub modifier: Modifier,
}

/// What the codes from 256 up name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Bank {
    Vector,
    Accumulator,
    LowHalf,
    HighHalf,
    /// The first 128 vector registers, with bit 7 choosing the high half.
    Halves,
}

/// The type of an operand, as far as it changes how a constant prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Type {
    B32,
    I16,
    /// As `I16`, but an inline float has its name and not its bits.
    NamedI16,
    F16,
    /// As `F16`, but a literal shows its unused half too.
    PaddedF16,
    Bf16,
    PackedF16,
    PackedBf16,
    /// Two halves that an inline float fills both of.
    SplatF16,
    /// Two halves that take no inline floats.
    PackedBits,
    /// As `B32`, for a literal that another operand needs anyway and so takes no `lit(…)`.
    SharedB32,
    I64,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Modifier {
    None,
    Neg,
    Abs,
    NegAbs,
    Sext,
}

/// A field that is printed as a number, or unpacked into named parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Number {
    /// The text before it, such as `" offset:"`.
    pub lead: Box<str>,
    pub field: Field,
    pub style: Style,
    /// Whether zero prints nothing, not even `lead`.
    pub hide_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Style {
    Decimal,
    Signed,
    Hex,
    SignedHex,
    /// Decimal up to 64, then hexadecimal.
    Small,
    /// As an operand of this type would show the value.
    Constant(Type),
    /// The 64-bit constant of a double's multiply-add.
    WideConstant,
    /// The eight lanes of DPP8.
    Lanes,
    Swizzle,
    WaitCounts,
    Dependencies {
        has_hold_count: bool,
    },
    Delay,
    /// What follows the register's name in `hwreg(…)`.
    BitRange,
    /// A message without a name.
    RawMessage,
    IndexMode,
    Version,
}
