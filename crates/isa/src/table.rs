//! The generated instruction tables. A target's table is read the first time that it is used.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::IgnoredAny;
use wavesight_sqtt::Class;

use crate::Target;
use crate::encoding::Encoding;
use crate::format::Format;
use crate::template::{Form, Piece, Shape, ShapeId};
use crate::word::Word;

/// One file of `tables/`, which serves the targets of a generation that one LLVM knows.
#[derive(Deserialize)]
struct TableFile<'a, Pieces = Vec<Piece>, Shapes = Vec<Shape>> {
    #[serde(borrow)]
    targets: Vec<&'a str>,
    pieces: Pieces,
    shapes: Shapes,
    opcodes: Vec<(Format, Vec<OpcodeRow<'a>>)>,
}

impl<Pieces: Deserialize<'static>, Shapes: Deserialize<'static>>
    TableFile<'static, Pieces, Shapes>
{
    fn read(target: Target) -> Self {
        let text = match target.table() {
            "gfx9" => include_str!("../tables/gfx9.json"),
            "gfx10" => include_str!("../tables/gfx10.json"),
            "gfx11" => include_str!("../tables/gfx11.json"),
            "gfx11-7" => include_str!("../tables/gfx11-7.json"),
            "gfx12" => include_str!("../tables/gfx12.json"),
            _ => include_str!("../tables/mi400.json"),
        };
        serde_json::from_str(text).expect("the built-in tables are well formed")
    }

    /// The bit of [`OpcodeRow::targets`] that stands for `target`.
    fn column(&self, target: Target) -> usize {
        let column = self.targets.iter().position(|&cpu| cpu == target.llvm_cpu());
        column.expect("the built-in tables cover every target")
    }
}

/// Which targets of one file have each mnemonic. It is read without the rest of the tables.
pub(crate) struct Mnemonics {
    /// By stem, a bit for the index of each target.
    targets: HashMap<&'static str, u64>,
}

impl Mnemonics {
    pub fn of(member: Target) -> &'static Self {
        static ALL: [OnceLock<Mnemonics>; Target::COUNT] = [const { OnceLock::new() }; _];
        let members = Target::all().filter(|target| target.table() == member.table());
        // A file takes the slot of its first target.
        ALL[members.clone().next().map_or(0, Target::index)].get_or_init(|| {
            let file = TableFile::<IgnoredAny, IgnoredAny>::read(member);
            let columns = Vec::from_iter(members.map(|it| (file.column(it), it.index())));
            let mut targets = HashMap::new();
            for row in file.opcodes.iter().flat_map(|(_, rows)| rows) {
                let bits =
                    columns.iter().map(|(from, to)| u64::from(row.targets >> from & 1) << to);
                *targets.entry(stem(row.stem)).or_default() |= bits.sum::<u64>();
            }
            Self { targets }
        })
    }

    /// A bit for the index of each target that has `mnemonic`.
    pub fn targets_with(&self, mnemonic: &str) -> u64 {
        self.targets.get(stem(mnemonic)).copied().unwrap_or(0)
    }
}

/// `mnemonic` without the suffixes that name its encoding.
fn stem(mnemonic: &str) -> &str {
    let suffixes = ["_dpp", "_sdwa", "_e32", "_e64"];
    suffixes.iter().fold(mnemonic, |name, suffix| name.strip_suffix(suffix).unwrap_or(name))
}

#[derive(Deserialize)]
struct OpcodeRow<'a> {
    opcode: usize,
    /// Bit `n` is set if the row holds for the file's target `n`.
    targets: u32,
    stem: &'a str,
    shapes: Vec<Option<ShapeId>>,
}

pub(crate) struct Opcode {
    /// The mnemonic without a suffix such as `_e32`.
    pub stem: &'static str,
    pub class: Class,
    /// The shape for each `Extension`.
    shapes: Vec<Option<ShapeId>>,
}

pub(crate) struct Table {
    pub pieces: Vec<Piece>,
    shapes: Vec<Shape>,
    /// By format, then by opcode.
    opcodes: [Vec<Option<Opcode>>; Format::COUNT],
}

impl Table {
    #[inline]
    pub fn of(target: Target) -> &'static Self {
        static TABLES: [OnceLock<Box<Table>>; Target::COUNT] = [const { OnceLock::new() }; _];
        TABLES[target.index()].get_or_init(|| Box::new(Self::read(target)))
    }

    fn read(target: Target) -> Self {
        let generation = target.generation();
        let file: TableFile = TableFile::read(target);
        let column = file.column(target);

        let mut opcodes = [const { Vec::new() }; Format::COUNT];
        for (format, rows) in file.opcodes {
            let opcodes = &mut opcodes[format as usize];
            // Rows are in order of opcode.
            for row in rows.into_iter().filter(|row| row.targets >> column & 1 == 1) {
                let class = Class::of_mnemonic(row.stem, generation);
                opcodes.resize_with(row.opcode, || None);
                opcodes.push(Some(Opcode { stem: row.stem, class, shapes: row.shapes }));
            }
        }
        Self { pieces: file.pieces, shapes: file.shapes, opcodes }
    }

    #[inline]
    pub fn find(&self, encoding: &Encoding, word: &Word) -> Option<(&Opcode, &Form)> {
        let opcode = self.opcodes[encoding.format as usize].get(encoding.opcode)?.as_ref()?;
        let mut shape = *opcode.shapes.get(encoding.extension as usize)?;
        loop {
            shape = match self.shapes[usize::from(shape?.0)] {
                Shape::Form(ref form) => return Some((opcode, form)),
                Shape::If { field, equals, then, .. } if word.get(field) == equals => then,
                Shape::If { otherwise, .. } => otherwise,
            };
        }
    }
}
