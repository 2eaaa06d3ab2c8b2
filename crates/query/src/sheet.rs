//! Sections, tables and bars whose words and figures are final. The terminal and the page both
//! draw these, so they cannot disagree.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_analysis::{Address, InstructionRef};

use crate::Hint;
use crate::columns::Align;

/// A titled part of a result. The page draws it as a card.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Section {
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) blocks: Vec<Block>,
    /// The page has its own controls, so only the terminal shows these.
    #[serde(skip)]
    pub(crate) hints: Vec<Hint>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Block {
    Paragraph(Cell),
    /// A sentence or two after their subject.
    Fact(Cell, String),
    Table(Table),
}

/// A column in which no row has anything is left out, and so is a row of empty titles.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Table {
    pub columns: Vec<(&'static str, Align)>,
    pub rows: Vec<TableRow>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TableRow {
    Cells(Vec<Cell>),
    /// A line that runs across all columns.
    Note(Cell),
}

/// A piece of text, with how it looks and where it leads.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Cell {
    pub(crate) text: String,
    pub(crate) tone: Tone,
    pub(crate) link: Option<Link>,
    pub(crate) chart: Option<Chart>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tone {
    #[default]
    Plain,
    Code,
    Faint,
    Strong,
    Good,
    Warning,
    Bad,
}

/// What the page shows when a cell is clicked.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Link {
    Instruction {
        code_object: u64,
        address: u64,
    },
    /// A wait, where it waits for the instruction at `load` in the same code object.
    Wait {
        code_object: u64,
        address: u64,
        load: u64,
    },
    Line {
        file: String,
        line: u32,
    },
    /// The header of a loop, with the line of its statement, which need not be the header's.
    Loop {
        code_object: u64,
        address: u64,
        file: String,
        line: u32,
    },
    /// An index into the dispatches of the report; in a diff, into those of A.
    Dispatch(usize),
    /// A line of the two listings of a diff.
    Compared {
        in_a: Option<ComparedPlace>,
        in_b: Option<ComparedPlace>,
    },
    /// The lines of those listings that match this text.
    DiffSearch(String),
}

/// An instruction on one side of a diff. That of a loop is known only by its address.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub(crate) struct ComparedPlace {
    pub code_object: Option<u64>,
    pub address: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Chart {
    /// Segments side by side, within an outline. In a terminal, a share of 1 is `columns` wide.
    Bar {
        segments: Vec<Segment>,
        outline: f64,
        #[serde(skip)]
        columns: usize,
    },
    /// A bar to the left of an axis for a fall down to -1, and to its right for a rise up to 1.
    Growth(f64),
    /// The page shows each segment's title beside its colour, in place of the cell's text.
    Legend(Vec<Segment>),
}

/// A part of a bar.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Segment {
    /// Its length, as a fraction of the column.
    pub share: f64,
    pub hue: Hue,
    pub state: Fill,
    pub title: String,
}

/// The colour of a unit, or of what a wave waits for.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is named after what it colours")]
pub enum Hue {
    Matrix,
    Valu,
    Vmem,
    Lds,
    Salu,
    Smem,
    Barrier,
    Other,
    Idle,
    Accent,
}

/// How a segment is filled, which shows what the waves were doing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fill {
    Issuing,
    Stalled,
    Waiting,
    Idle,
}

impl From<Address> for Link {
    fn from(place: Address) -> Self {
        Self::Instruction { code_object: place.code_object, address: place.address }
    }
}

impl Hue {
    /// The hue of a part of the time split or an entry of the ledger, by its name.
    pub fn of(name: &str) -> Self {
        match name.trim_end_matches(" issue").trim_end_matches(" wait") {
            "matrix" => Self::Matrix,
            "VALU" => Self::Valu,
            "vector memory" | "store drain" => Self::Vmem,
            "LDS" => Self::Lds,
            "SALU" | "scalar" => Self::Salu,
            "scalar memory" => Self::Smem,
            "barrier" => Self::Barrier,
            "between instructions" => Self::Idle,
            _ => Self::Other,
        }
    }
}

impl Section {
    pub(crate) fn new(title: impl Into<String>, caption: impl Into<String>) -> Self {
        Self { title: title.into(), caption: caption.into(), ..Self::default() }
    }

    pub(crate) fn table(mut self, table: Table) -> Self {
        self.blocks.push(Block::Table(table));
        self
    }

    pub(crate) fn paragraphs(mut self, all: impl IntoIterator<Item = impl Into<Cell>>) -> Self {
        self.blocks.extend(all.into_iter().map(|text| Block::Paragraph(text.into())));
        self
    }

    pub(crate) fn facts(mut self, all: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        self.blocks.extend(
            all.into_iter()
                .map(|(subject, text)| Block::Fact(Cell::new(Tone::Strong, subject), text)),
        );
        self
    }

    pub(crate) fn hints(mut self, hints: impl IntoIterator<Item = Hint>) -> Self {
        self.hints.extend(hints);
        self
    }
}

impl Table {
    /// A table whose first columns are `figures`, which are aligned to the right.
    pub fn new(figures: &[&'static str], others: &[(&'static str, Align)]) -> Self {
        let figures = figures.iter().map(|&title| (title, Align::Right));
        Self { columns: figures.chain(others.iter().copied()).collect(), rows: Vec::new() }
    }

    pub fn note(&mut self, note: Cell) {
        self.rows.push(TableRow::Note(note));
    }
}

/// Adds a row of cells or texts to a [`Table`].
macro_rules! row {
    ($table:expr, $($cell:expr),+ $(,)?) => {
        $table.rows.push($crate::sheet::TableRow::Cells(vec![$($crate::sheet::Cell::from($cell)),+]))
    };
}
pub(crate) use row;

impl Cell {
    pub(crate) fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { text: text.into(), tone, ..Self::default() }
    }

    /// `text` as a link to the instruction at `place`.
    pub(crate) fn at(place: Address, text: impl Into<String>) -> Self {
        Self::new(Tone::Code, text).link(place.into())
    }

    /// An instruction's text as a link to it.
    pub(crate) fn instruction(instruction: &InstructionRef) -> Self {
        Self::at(instruction.place, &instruction.text)
    }

    /// A bar of one colour.
    pub(crate) fn bar(share: f64, hue: Hue, columns: usize) -> Self {
        let segment = Segment { share, hue, state: Fill::Issuing, title: String::new() };
        Self::default().chart(Chart::Bar { segments: vec![segment], outline: 0.0, columns })
    }

    pub(crate) fn link(self, link: Link) -> Self {
        Self { link: Some(link), ..self }
    }

    pub(crate) fn chart(self, chart: Chart) -> Self {
        Self { chart: Some(chart), ..self }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::new(Tone::Plain, text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::new(Tone::Plain, text)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(cell: Option<T>) -> Self {
        cell.map(Into::into).unwrap_or_default()
    }
}
