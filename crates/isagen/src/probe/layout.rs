//! Where each format keeps its operands. What an opcode does with them is learned from LLVM.

use wavesight_isa::generator_support::{Encoding, Extension, Field, Format};
use wavesight_sqtt::Generation::{Gfx9, Gfx10, Gfx11, Gfx12, Mi400};

/// A value that changes the layout, such as the one that turns a scalar address off.
#[derive(Clone, Copy)]
pub struct Case {
    pub field: Field,
    pub equals: u64,
    /// An ordinary value.
    pub otherwise: u64,
}

#[derive(Default)]
pub struct Layout {
    /// Fields that hold a register or a constant.
    pub sources: Vec<Field>,
    /// Fields that hold a register.
    pub registers: Vec<Field>,
    /// Fields that hold a register for some opcodes, and flags or a number for others.
    pub overlays: Vec<Field>,
    /// Values that some opcodes insist on. Some combination of them makes each opcode valid.
    pub seeds: Vec<(Field, &'static [u64])>,
    pub cases: Vec<Case>,
}

const VECTOR_OR_SCALAR: &[u64] = &[256, 0];
const CLEAR_OR_SET: &[u64] = &[0, 1];
const SET_OR_CLEAR: &[u64] = &[1, 0];
/// LLVM mistakes some constants from 128 to 255 for operand codes. Changing one bit of this value
/// never gives such a constant.
pub const LARGE_CONSTANT: u64 = 0x12_3400;
const NULL: u64 = 0x7c;
pub const BARRIER_OPCODES: [usize; 6] = [0x4e, 0x4f, 0x50, 0x51, 0x52, 0x57];

impl Layout {
    pub fn of(encoding: &Encoding) -> Self {
        let layout = match encoding.format {
            Format::Sop1
            | Format::Sop2
            | Format::Sopc
            | Format::Sopk
            | Format::Sopp
            | Format::Smem => Self::scalar(encoding),
            Format::Ds | Format::Flat | Format::Scratch | Format::Global => Self::memory(encoding),
            Format::Buffer | Format::TypedBuffer | Format::Image | Format::Sample => {
                Self::resource(encoding)
            }
            _ => Self::vector(encoding),
        };
        layout.extended(encoding)
    }

    /// Every field that holds an operand for all opcodes that use it.
    pub fn operands(&self) -> impl Iterator<Item = Field> {
        self.sources.iter().chain(&self.registers).copied()
    }

    fn scalar(encoding: &Encoding) -> Self {
        let new = Self::default();
        let smem = || Self::default().registers(6, &[0]).registers(7, &[6, 57]);
        match (encoding.format, encoding.generation) {
            // Barrier operations have a separate spelling for `m0`.
            (Format::Sop1, Gfx12 | Mi400) if BARRIER_OPCODES.contains(&encoding.opcode) => {
                new.sources(8, &[0]).registers(7, &[16]).case(0, 8, 0x7d, 24)
            }
            (Format::Sop1, _) => new.sources(8, &[0]).registers(7, &[16]),
            (Format::Sop2, _) => new.sources(8, &[0, 8]).registers(7, &[16]),
            (Format::Sopc, _) => new.sources(8, &[0, 8]),
            (Format::Sopk, _) => new.registers(7, &[16]),
            (Format::Smem, Gfx9) => smem().overlay(32, 7).case(17, 1, 1, 0).case(14, 1, 1, 0),
            (Format::Smem, Gfx10) => smem().case(57, 7, 0x7d, 24).case(32, 21, 0, 24),
            (Format::Smem, Gfx11) => smem().case(57, 7, NULL, 24).case(32, 21, 0, 24),
            (Format::Smem, _) => smem().case(57, 7, NULL, 24).case(32, 24, 0, 24),
            _ => new,
        }
    }

    fn vector(encoding: &Encoding) -> Self {
        let new = Self::default();
        let high_halves = |layout: Self, at: u8| {
            [14, 59, 60].iter().fold(layout, |layout, bit| layout.seed(at + bit, 1, SET_OR_CLEAR))
        };
        match encoding.format {
            Format::Vop1 => new.sources(9, &[0]).registers(8, &[17]),
            Format::Vop2 => new.sources(9, &[0]).registers(8, &[9, 17]),
            Format::Vopc => new.sources(9, &[0]).registers(8, &[9]),
            Format::Vop3 => new.sources(9, &[32, 41, 50]).registers(8, &[0]).overlay(8, 7).seed(
                0,
                8,
                &[0, 0x7e],
            ),
            Format::Vop3p => high_halves(new.sources(9, &[32, 41, 50]).registers(8, &[0]), 0),
            Format::Scaled => {
                high_halves(new.sources(9, &[32, 41, 50, 96, 105, 114]).registers(8, &[64]), 64)
                    .seed(75, 1, CLEAR_OR_SET)
            }
            Format::Vinterp => new.sources(9, &[32, 41, 50]).registers(8, &[0]),
            Format::Vopd => new.sources(9, &[0, 32]).registers(8, &[9, 41, 56]).registers(7, &[49]),
            Format::Vopd3 => new.sources(9, &[0, 32]).registers(8, &[48, 56, 64, 72, 80, 88]),
            Format::Vintrp => new.registers(8, &[0, 18]),
            Format::LdsDirect => new.registers(8, &[0]),
            Format::Export => new.registers(8, &[32, 40, 48, 56]).seed(0, 4, &[0xf]),
            _ => new,
        }
    }

    fn memory(encoding: &Encoding) -> Self {
        let new = Self::default();
        let flat = || Self::default().registers(8, &[32, 40, 56]).registers(7, &[48]);
        match (encoding.format, encoding.generation) {
            (Format::Ds, Gfx9) => new.registers(8, &[32, 40, 48, 56]).seed(16, 1, CLEAR_OR_SET),
            (Format::Ds, _) => new.registers(8, &[32, 40, 48, 56]).seed(17, 1, CLEAR_OR_SET),
            (_, Gfx9) => flat()
                .case(48, 7, 0x7f, 24)
                .seed(48, 7, &[0, 24])
                .seed(13, 1, CLEAR_OR_SET)
                .seed(16, 1, CLEAR_OR_SET),
            (_, Gfx10) => {
                flat().case(48, 7, 0x7d, 24).case(48, 7, 0x7f, 24).seed(16, 1, CLEAR_OR_SET)
            }
            (_, Gfx11) => flat().case(48, 7, NULL, 24).seed(14, 1, CLEAR_OR_SET),
            _ => new.registers(7, &[0]).registers(8, &[32, 55, 64]).case(0, 7, NULL, 24).seed(
                52,
                1,
                CLEAR_OR_SET,
            ),
        }
    }

    fn resource(encoding: &Encoding) -> Self {
        let new = Self::default();
        let old = || Self::default().registers(8, &[32, 40]).registers(5, &[48]);
        // Ray tracing fixes the channel mask, `unorm` and `r128`.
        let old_image =
            |unorm| old().seed(8, 4, &[0xf]).seed(unorm, 1, CLEAR_OR_SET).seed(15, 1, CLEAR_OR_SET);
        match (encoding.format, encoding.generation) {
            (Format::Image, Gfx9) => old_image(12).registers(5, &[53]),
            (Format::Image, Gfx10) => {
                let addresses: Vec<u8> = (64..160).step_by(8).collect();
                old_image(12)
                    .registers(5, &[53])
                    .registers(8, &addresses)
                    .case(1, 1, 1, 0)
                    .case(2, 1, 1, 0)
            }
            (Format::Image, Gfx11) => {
                old_image(7).registers(5, &[58]).registers(8, &[64, 72, 80, 88]).case(0, 1, 1, 0)
            }
            (Format::Image, Gfx12) => new
                .registers(8, &[32, 64, 72, 80, 88, 56])
                .registers(9, &[41])
                .seed(22, 4, &[0xf])
                .seed(4, 1, CLEAR_OR_SET),
            // Tensor transfers: the addresses are scalar descriptors, and the last two are optional.
            (Format::Image, _) => new
                .registers(8, &[64, 72, 80, 88])
                .case(80, 16, NULL << 8 | NULL, 0x1818)
                .seed(0, 3, CLEAR_OR_SET)
                .seed(22, 4, &[1, 0])
                .seed(56, 8, &[NULL, 0]),
            (Format::Sample, _) => {
                new.registers(8, &[32, 64, 72, 80, 88]).registers(9, &[41, 55]).seed(22, 4, &[0xf])
            }
            (_, Gfx12 | Mi400) => new
                .registers(7, &[0])
                .registers(9, &[41])
                .registers(8, &[32, 64])
                .seed(55, 7, &[0, 1])
                .seed(0, 7, &[0, NULL])
                .seed(52, 1, CLEAR_OR_SET),
            _ => old().sources(8, &[56]).seed(14, 1, CLEAR_OR_SET).seed(16, 1, CLEAR_OR_SET),
        }
    }

    /// Moves the first source into the extension word.
    fn extended(mut self, encoding: &Encoding) -> Self {
        let marker: &'static [u64] = match encoding.extension {
            Extension::None => return self,
            Extension::Dpp => &[250],
            Extension::Dpp8 => &[233],
            Extension::Sdwa => &[249],
        };
        let source = self.sources.remove(0);
        let at = source.low + 32;
        self.seeds.retain(|&(field, _)| field != source);
        self.seeds.push((source, marker));
        match (encoding.extension, encoding.format) {
            // 64-bit operations allow only the first control, and early targets only the second.
            (Extension::Dpp, _) => self.registers(8, &[at]).seed(at + 8, 9, &[0x151, 0]),
            (Extension::Dpp8, _) => self.registers(8, &[at]).seed(at + 8, 24, &[LARGE_CONSTANT]),
            (_, Format::Vop1) => self.sources(8, &[32]).seed(55, 1, SET_OR_CLEAR),
            (_, format) => {
                self.registers.retain(|field| field.low != 9);
                let layout =
                    self.sources(8, &[32, 9]).seed(55, 1, SET_OR_CLEAR).seed(63, 1, SET_OR_CLEAR);
                if format == Format::Vopc {
                    layout.registers(7, &[40]).seed(47, 1, SET_OR_CLEAR)
                } else {
                    layout
                }
            }
        }
    }

    fn sources(mut self, width: u8, lows: &[u8]) -> Self {
        for field in lows.iter().map(|&low| Field::new(low, width)) {
            self.sources.push(field);
            self.seeds.extend((width == 9).then_some((field, VECTOR_OR_SCALAR)));
        }
        self
    }

    fn registers(mut self, width: u8, lows: &[u8]) -> Self {
        self.registers.extend(lows.iter().map(|&low| Field::new(low, width)));
        self
    }

    fn overlay(mut self, low: u8, width: u8) -> Self {
        self.overlays.push(Field::new(low, width));
        self
    }

    fn seed(mut self, low: u8, width: u8, values: &'static [u64]) -> Self {
        self.seeds.push((Field::new(low, width), values));
        self
    }

    fn case(mut self, low: u8, width: u8, equals: u64, otherwise: u64) -> Self {
        self.cases.push(Case { field: Field::new(low, width), equals, otherwise });
        self
    }
}
