//! A CSV file as `rocprofv3` writes it, or as a spreadsheet saves it again.

use csv::{Reader, ReaderBuilder, StringRecord, Trim};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// A title or a line that names the separator may come before the header.
const MOST_ROWS_ABOVE: usize = 16;
/// `rocprofv3` writes at least so many digits of a number that has an exponent.
const LEAST_DIGITS: usize = 9;

/// The rows below a header.
pub(super) struct Spreadsheet<'a> {
    reader: Reader<&'a [u8]>,
    separator: u8,
    header: StringRecord,
    row: StringRecord,
    /// The number of that row as a spreadsheet shows it, but for empty lines.
    rows_read: u64,
}

/// A column's position and name.
#[derive(Clone, Copy)]
pub(super) struct Column(usize, &'static str);

impl<'a> Spreadsheet<'a> {
    /// The table in `text` whose header has the column `key`, if there is one.
    pub fn with_column(text: &'a str, key: &'static str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
            let (reader, (header, row, rows_read)) =
                (builder.from_reader(text.as_bytes()), Default::default());
            let mut sheet = Self { reader, separator, header, row, rows_read };
            for _ in 0..MOST_ROWS_ABOVE {
                sheet.reader.read_record(&mut sheet.header).ok()?;
                sheet.rows_read += 1;
                if sheet.column(key).is_ok() {
                    return Some(sheet);
                }
            }
            None
        })
    }

    /// The column called `name`, in any case and with or without spaces for its underscores.
    pub fn column(&self, name: &'static str) -> Result<Column, String> {
        let is_named = |title: &str| title.replace(' ', "_").eq_ignore_ascii_case(name);
        let mut found = self.header.iter().enumerate().filter(|(_, title)| is_named(title));
        match (found.next(), found.next()) {
            (Some((index, _)), None) => Ok(Column(index, name)),
            (None, _) => Err(format!("its header lacks the column {name}")),
            _ => Err(format!("its header has the column {name} twice")),
        }
    }

    pub fn columns<const N: usize>(&self, names: [&'static str; N]) -> Result<[Column; N], String> {
        names.iter().try_for_each(|name| self.column(name).map(drop))?;
        Ok(names.map(|name| self.column(name).expect("each was just found")))
    }

    /// Calls `take` for each row that is not empty. An error gets the place of its row.
    pub fn each_row(
        mut self,
        mut take: impl FnMut(&Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let filled = |row: &StringRecord| {
            row.len() - row.iter().rev().take_while(|it| it.is_empty()).count()
        };
        let columns = filled(&self.header);
        while self.reader.read_record(&mut self.row).map_err(|error| error.to_string())? {
            self.rows_read += 1;
            let result = match filled(&self.row) {
                0 => Ok(()),
                _ if self.row == self.header => Ok(()),
                cells if cells > columns => {
                    Err(format!("it has {cells} cells under {columns} titles"))
                }
                _ => take(&self),
            };
            // Lines that end in a carriage return alone are not counted.
            let line = self.row.position().map_or(0, |at| at.line()).max(self.rows_read);
            result.map_err(|cause| format!("line {line}: {cause}"))?;
        }
        Ok(())
    }

    pub fn text(&self, Column(index, name): Column) -> Result<&str, String> {
        self.row.get(index).filter(|it| !it.is_empty()).ok_or_else(|| format!("it has no {name}"))
    }

    /// A number that is not negative.
    pub fn number(&self, column: Column) -> Result<f64, String> {
        let (text, name) = (self.text(column)?, column.1);
        // Spreadsheets separate with semicolons where the comma is the decimal sign.
        let plain = if self.separator == b';' { text.replace(',', ".") } else { text.into() };
        let value = plain.parse::<f64>().ok().filter(|value| (0.0..1e30).contains(value));
        let value = value.ok_or_else(|| format!("{name} is {text:.40}, not a plain number"))?;
        let is_grouped = text.split_once(['.', ',']).is_some_and(|(whole, rest)| {
            (1..=3).contains(&whole.len()) && whole != "0" && rest.len() == 3
        });
        if is_grouped && self.separator != b',' {
            return Err(format!(
                "{name} is {text}, which could be thousands or decimals; use the file that rocprofv3 wrote"
            ));
        }
        let least = digits_of(value).min(LEAST_DIGITS);
        if value > 0.0 && written_digits(text).is_some_and(|digits| digits < least) {
            return Err(rounded(column, text));
        }
        Ok(value)
    }

    /// A whole number, of which no digit may be lost.
    pub fn integer(&self, column: Column) -> Result<u64, String> {
        let text = self.text(column)?;
        if let (Some(digits), Ok(value)) =
            (written_digits(text), text.replace(',', ".").parse::<f64>())
        {
            let is_exact = digits >= digits_of(value)
                && value.fract() == 0.0
                && (0.0..2_f64.powi(53)).contains(&value);
            return if is_exact { Ok(value as u64) } else { Err(rounded(column, text)) };
        }
        // Three zeros after a point or a comma could be thousands.
        let whole = text.split_once(['.', ',']).filter(|(_, decimals)| {
            decimals.len() != 3 && decimals.bytes().all(|digit| digit == b'0')
        });
        let value = whole.map_or(text, |it| it.0).parse();
        value.map_err(|_| format!("{} is {text:.40}, not a plain whole number", column.1))
    }
}

/// The digits before the exponent of `number`, if it has one.
fn written_digits(number: &str) -> Option<usize> {
    number.split_once(['e', 'E']).map(|(digits, _)| digits.matches(char::is_numeric).count())
}

/// The digits of the whole part of `value`.
fn digits_of(value: f64) -> usize {
    (value as u128).checked_ilog10().unwrap_or(0) as usize + 1
}

fn rounded(Column(_, name): Column, text: &str) -> String {
    format!(
        "{name} is {text:.40}, so a spreadsheet has rounded it; use the file that rocprofv3 wrote"
    )
}
