//! One table for each generation from gfx10 on, each stated as changes to the one before.
//!
//! To add a generation: add its file here, a variant to [`Generation`], its header version to
//! [`Generation::detect`], and an element to the two lists below.

mod gfx10;
mod gfx11;
mod gfx12;
mod mi400;

use super::format::Format;
use crate::Generation;

/// The names that the table of each generation imports.
mod vocabulary {
    pub(super) use crate::Category::*;
    pub(super) use crate::Generation;
    pub(super) use crate::bits::{Field, field, flag};
    pub(super) use crate::rdna::codes::*;
    pub(super) use crate::rdna::fields::*;
    pub(super) use crate::rdna::format::*;
    pub(super) use crate::rdna::shuffles::Shuffles;
    pub(super) use crate::registers::ResourceUnits;

    pub(super) const NO_DELTA: Field = Field::ABSENT;
}

pub(super) const FORMATS: [&Format; 4] =
    [&gfx10::GFX10, &gfx11::GFX11, &gfx12::GFX12, &mi400::MI400];

/// The vector path, compiled for each of [`FORMATS`] so that its shifts and masks are constants.
#[cfg(target_arch = "x86_64")]
pub(super) const SIMD_DECODERS: [super::simd_decode::SimdDecoder; FORMATS.len()] = {
    use super::simd_decode::SimdDecoder;
    [SimdDecoder::of::<0>(), SimdDecoder::of::<1>(), SimdDecoder::of::<2>(), SimdDecoder::of::<3>()]
};

/// The table of `generation`; `None` for gfx9, whose format is of another family.
pub(crate) fn format_of(generation: Generation) -> Option<&'static Format> {
    FORMATS.into_iter().find(|format| format.generation == generation)
}
