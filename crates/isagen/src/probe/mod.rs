//! Finding out what LLVM makes of the words of one opcode.

mod layout;
mod oracle;
mod site;

pub use layout::{Case, Layout};
pub use oracle::{AcceptedWord, Oracle};
pub use site::{Flip, Path, Site};
use wavesight_isa::generator_support::{Encoding, Extension, Field, Format, Word};
use wavesight_sqtt::Generation;

use crate::bits::{Bits, width};

/// Every opcode that the formats of `generation` have room for, with a word that has it.
pub fn opcode_space(generation: Generation) -> Vec<(Encoding, Word)> {
    let mut space = Vec::new();
    for (format, skeleton) in skeletons(generation) {
        let fields = format.opcode_fields(generation);
        for opcode in 0..1 << width(fields) {
            let word = skeleton.scatter(fields, opcode);
            let encoding = Encoding { generation, format, opcode, extension: Extension::None };
            if Encoding::of(&word, generation) == encoding {
                space.push((encoding, word));
            }
        }
    }
    space
}

/// The field of a DPP word that says which lanes to read.
pub fn dpp_control(encoding: &Encoding, word: &Word) -> Option<u64> {
    let control = || word.get(Field::new(encoding.bare_size(word) as u8 * 8 - 24, 9));
    (encoding.extension == Extension::Dpp).then(control)
}

/// A word of each format.
fn skeletons(generation: Generation) -> Vec<(Format, Word)> {
    let first = |dword| Word::ZERO.with(Field::new(0, 32), dword);
    let segments = [0, 1 << 14, 2 << 14, 1 << 16, 2 << 16];
    let scaled = [(0xd3ac, 0xd3ad), (0xcc35, 0xcc33)]
        .map(|(scales, product)| first(scales << 16).with(Field::new(80, 16), product));
    let words = (0..1 << 9).flat_map(|top| segments.map(|segment| first(top << 23 | segment)));
    let mut skeletons: Vec<_> =
        words.chain(scaled).map(|word| (Format::of(&word, generation), word)).collect();
    skeletons.sort_by_key(|&(format, _)| format);
    skeletons.dedup_by_key(|&mut (format, _)| format);
    skeletons.retain(|&(format, _)| format != Format::Unknown);
    skeletons
}

/// `plain` and its forms with an extension word, in the order of `Extension`.
pub fn with_extensions(plain: Encoding) -> impl Iterator<Item = Encoding> {
    let count = match (plain.format, plain.generation) {
        (Format::Vop1 | Format::Vop2 | Format::Vopc, Generation::Gfx9 | Generation::Gfx10) => 4,
        (_, Generation::Gfx9 | Generation::Gfx10) => 1,
        (Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p, _) => 3,
        _ => 1,
    };
    let extensions = [Extension::None, Extension::Dpp, Extension::Dpp8, Extension::Sdwa];
    extensions.into_iter().take(count).map(move |extension| Encoding { extension, ..plain })
}
