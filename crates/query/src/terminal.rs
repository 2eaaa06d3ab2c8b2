//! Draws sections in a terminal.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::FrontEnd;
use crate::columns::Columns;
use crate::layout::{self, wrap};
use crate::sheet::{Block, Cell, Chart, Section, Table, TableRow, Tone};
use crate::style::{BAD, FAINT, GOOD, HEADING, WARNING};

/// The width of each side of a bar that shows growth.
const GROWTH_COLUMNS: usize = 10;

impl Section {
    /// Writes an empty line and then the section.
    pub(crate) fn write(&self, out: &mut impl Write, front: FrontEnd) -> io::Result<()> {
        writeln!(out)?;
        heading(out, 0, &Cell::new(Tone::Strong, &self.title), &self.caption)?;
        self.write_body(out, front)
    }

    /// Writes all but its title.
    pub(crate) fn write_body(&self, out: &mut impl Write, front: FrontEnd) -> io::Result<()> {
        for block in &self.blocks {
            match block {
                Block::Paragraph(text) => paragraph(out, text)?,
                Block::Fact(subject, text) => heading(out, 2, subject, text)?,
                Block::Table(table) => table.write(out)?,
            }
        }
        let hints = self.hints.iter().map(|hint| Cell::new(Tone::Faint, hint.words(front)));
        hints.into_iter().try_for_each(|hint| paragraph(out, &hint))
    }
}

/// Writes `title: caption` after `indent` spaces, or only the title if there is no caption.
pub fn heading(out: &mut impl Write, indent: usize, title: &Cell, caption: &str) -> io::Result<()> {
    let (style, title) = (title.tone.style(), &title.text);
    let colon = if caption.is_empty() { "" } else { ": " };
    let caption = wrap(caption, indent + title.width() + colon.len(), &" ".repeat(indent + 2));
    writeln!(out, "{:indent$}{style}{title}{style:#}{colon}{caption}", "")
}

/// Writes an indented paragraph.
pub fn paragraph(out: &mut impl Write, text: &Cell) -> io::Result<()> {
    let style = text.tone.style();
    writeln!(out, "  {style}{}{style:#}", wrap(&text.text, 2, "  "))
}

impl Table {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut columns = Columns::new(&self.columns);
        for row in &self.rows {
            match row {
                TableRow::Cells(cells) => {
                    columns.styled_row(cells.iter().map(|cell| (cell.tone.style(), draw(cell))));
                }
                TableRow::Note(note) => columns.note(0, note.tone.style(), note.text.clone()),
            }
        }
        columns.write(out)
    }
}

fn draw(cell: &Cell) -> String {
    match cell.chart {
        Some(Chart::Bar { ref segments, outline, columns }) => {
            let solid = layout::bar(segments.iter().map(|segment| segment.share).sum(), columns);
            let light = layout::bar(outline, columns).width().saturating_sub(solid.width());
            solid + &"░".repeat(light)
        }
        Some(Chart::Growth(share)) => {
            let [fall, rise] = [-share, share].map(|share| layout::bar(share, GROWTH_COLUMNS));
            format!("{fall:>GROWTH_COLUMNS$}│{rise}")
        }
        Some(Chart::Legend(_)) | None => cell.text.clone(),
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain | Self::Code => Style::new(),
            Self::Faint => FAINT,
            Self::Strong => HEADING,
            Self::Good => GOOD,
            Self::Warning => WARNING,
            Self::Bad => BAD,
        }
    }
}
