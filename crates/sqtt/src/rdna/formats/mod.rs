//! One table for each generation from gfx10 on, each stated as changes to the one before.
//!
//! To add a generation: add its file here, a variant to [`Generation`], its header version to
//! [`Generation::detect`], and a line to [`format_of`].

mod gfx10;
mod gfx11;
mod gfx12;
mod mi400;

use super::format::Format;
use crate::Generation;

/// What the tables are written with.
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

/// The table of `generation`; `None` for gfx9, whose format is of another family.
pub(crate) fn format_of(generation: Generation) -> Option<&'static Format> {
    match generation {
        Generation::Gfx9 => None,
        Generation::Gfx10 => Some(&gfx10::GFX10),
        Generation::Gfx11 => Some(&gfx11::GFX11),
        Generation::Gfx12 => Some(&gfx12::GFX12),
        Generation::Mi400 => Some(&mi400::MI400),
    }
}
