//! Rows of cells in aligned columns, with lines of free text between them.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::layout::{self, WIDTH};
use crate::style::FAINT;

pub(crate) const GAP: usize = 2;
/// The elastic column keeps this many characters, even if the row then overflows.
const LEAST_ELASTIC: usize = 24;

/// Where a cell lies in its column.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Align {
    /// To the left.
    Left,
    /// To the right.
    Right,
    /// To the left, and cut to what the other columns leave of the width.
    Elastic,
}

/// A table for the terminal.
pub struct Columns {
    aligns: Vec<Align>,
    lines: Vec<Line>,
    width: usize,
}

enum Line {
    Cells(Vec<(Style, String)>),
    /// Free text that starts in the given column.
    Note(usize, Style, String),
}

impl Columns {
    /// A column in which no row has anything is left out, with its title. Without any
    /// title, there is no line of titles.
    pub fn new(columns: &[(&str, Align)]) -> Self {
        let titles = columns.iter().map(|(title, _)| (FAINT, title.to_string())).collect();
        let aligns = columns.iter().map(|&(_, align)| align).collect();
        Self { aligns, lines: vec![Line::Cells(titles)], width: WIDTH }
    }

    /// Cuts nothing, if `wide`.
    pub fn wide(self, wide: bool) -> Self {
        Self { width: if wide { usize::MAX } else { self.width }, ..self }
    }

    /// Adds a row of plain cells.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.styled_row(cells.into_iter().map(|cell| (Style::new(), cell)));
    }

    /// Adds a row of cells that each have a style.
    pub fn styled_row(&mut self, cells: impl IntoIterator<Item = (Style, String)>) {
        let safe = cells.into_iter().map(|(style, text)| (style, layout::clip(&text, usize::MAX)));
        self.lines.push(Line::Cells(safe.collect()));
    }

    /// Adds a line of free text that starts in `column`.
    pub fn note(&mut self, column: usize, style: Style, text: String) {
        self.lines.push(Line::Note(column, style, text));
    }

    fn widths(&self) -> Vec<usize> {
        let rows = self.lines.iter().filter_map(|line| match line {
            Line::Cells(cells) => Some(cells),
            Line::Note(..) => None,
        });
        let mut widths = Vec::from_iter((0..self.aligns.len()).map(|column| {
            let mut cells =
                rows.clone().map(|row| row.get(column).map_or(0, |cell| cell.1.width()));
            let title = cells.next().unwrap_or(0);
            cells.max().filter(|&widest| widest > 0).map_or(0, |widest| widest.max(title))
        }));
        let total: usize = widths.iter().map(|&width| taken(width)).sum();
        if let Some(elastic) = self.aligns.iter().position(|&align| align == Align::Elastic) {
            let room = self.width.saturating_sub(total - widths[elastic]);
            widths[elastic] = widths[elastic].min(room.max(LEAST_ELASTIC));
        }
        widths
    }

    /// Writes the titles and all lines.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let widths = self.widths();
        let start =
            |column: usize| GAP + widths[..column].iter().map(|&width| taken(width)).sum::<usize>();
        let has_titles = matches!(&self.lines[0], Line::Cells(titles) if titles.iter().any(|title| !title.1.is_empty()));
        for line in &self.lines[usize::from(!has_titles)..] {
            // Padding is written before a cell, so that no line ends in spaces.
            let mut at = 0;
            let mut put = |column: usize, style: Style, text: &str| {
                let padding = column.saturating_sub(at);
                at += padding + text.width();
                write!(out, "{:padding$}{style}{text}{style:#}", "")
            };
            match line {
                Line::Note(column, style, text) => {
                    let room = self.width.saturating_sub(start(*column)).max(LEAST_ELASTIC);
                    put(start(*column), *style, &layout::clip(text, room))?;
                }
                Line::Cells(cells) => {
                    for (column, (style, text)) in cells.iter().enumerate() {
                        let text = layout::clip(text, widths[column]);
                        let spare = widths[column].saturating_sub(text.width());
                        let indent = if self.aligns[column] == Align::Right { spare } else { 0 };
                        if widths[column] > 0 && !text.trim_end().is_empty() {
                            put(start(column) + indent, *style, text.trim_end())?;
                        }
                    }
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

fn taken(width: usize) -> usize {
    if width == 0 { 0 } else { width + GAP }
}

#[cfg(test)]
mod tests {
    use super::Align::*;
    use super::*;

    #[test]
    fn the_elastic_column_gives_way_and_an_empty_one_vanishes() {
        let mut table =
            Columns::new(&[("n", Right), ("unused", Left), ("text", Elastic), ("end", Left)]);
        table.row(["12", "", &"x".repeat(200), "a\x07"].map(String::from));
        table.row(["3", "", "y", ""].map(String::from));
        let mut out = anstream::StripStream::new(Vec::new());
        table.write(&mut out).unwrap();
        let text = String::from_utf8(out.into_inner()).unwrap();
        let long = format!("  12  {}…  a\\u{{7}}", "x".repeat(85));
        assert_eq!(
            Vec::from_iter(text.lines()),
            [&format!("   n  {:86}  end", "text"), &long, "   3  y"]
        );
    }
}
