//! The rows of a code object's `.sqtt_funcmap` section, which says what its markers mean.

use std::fmt;

/// A marker has two flags, and needs at least one bit for its id.
const MAX_CLOCK_BITS: u32 = 29;

/// One row of a marker table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerDefinition<'a> {
    /// Markers carry a part of the shader clock.
    Clock {
        /// How many of a marker's top bits hold the clock.
        bits: u32,
        /// The lowest bit of the clock that they hold.
        shift: u32,
    },
    /// Records of data follow a marker.
    Payload {
        /// The marker.
        id: u32,
        /// How many records follow it.
        count: u32,
    },
    /// A marker or a kernel has a name.
    Name {
        /// `F` for a function, `U` for the user's scope, `P` for a point, or `K` for a kernel.
        kind: &'a str,
        /// The marker; 0 for a kernel.
        id: u32,
        /// The name, which is mangled for a function or a kernel.
        name: &'a str,
        /// Where it is in the source; empty if that is not recorded.
        source: &'a str,
    },
    /// The work-items per wave, which is how many addresses an address trace records at once.
    WaveSize(u32),
}

/// A row of a marker table that is not understood. Displays as the cause and the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadMarkerRow<'a>(&'a str);

impl<'a> MarkerDefinition<'a> {
    /// The rows of `table`, without those that are not understood.
    pub fn all(table: &'a str) -> impl Iterator<Item = Self> {
        Self::numbered(table).filter_map(|(_, row)| row.ok())
    }

    /// Every row of `table` that is not blank, with its line number from 1.
    pub fn numbered(
        table: &'a str,
    ) -> impl Iterator<Item = (usize, Result<Self, BadMarkerRow<'a>>)> {
        let rows = table.split(['\n', '\0']).map(|row| row.trim_end_matches(['\r', ' ', '\t']));
        let rows = (1..).zip(rows).filter(|(_, row)| !row.is_empty());
        rows.map(|(line, row)| (line, Self::parse(row).ok_or(BadMarkerRow(row))))
    }

    fn parse(row: &'a str) -> Option<Self> {
        let (kind, rest) = row.split_once(':')?;
        let (id, rest) =
            if matches!(kind, "K" | "M" | "W") { ("0", rest) } else { rest.split_once(':')? };
        let id = id.parse().ok()?;
        let setting = |key| rest.split(';').find_map(|one| one.strip_prefix(key)?.parse().ok());
        let (name, source) = rest.split_once('@').unwrap_or((rest, ""));
        match kind {
            "M" => {
                let bits = setting("shader_clock_bits=")?;
                let shift = setting("shader_clock_shift=")?;
                let fits = bits <= MAX_CLOCK_BITS && shift <= u32::BITS - bits;
                fits.then_some(Self::Clock { bits, shift })
            }
            "R" => Some(Self::Payload { id, count: setting("extra_payload_count=")? }),
            "W" => rest.parse().ok().map(Self::WaveSize),
            "F" | "K" | "U" | "P" if !name.is_empty() => {
                Some(Self::Name { kind, id, name, source })
            }
            _ => None,
        }
    }
}

impl fmt::Display for BadMarkerRow<'_> {
    // Callers of AMD's `funcmap.hpp` look for the words before the row.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.split_once(':') {
            Some((kind @ ("F" | "K" | "M" | "P" | "R" | "U" | "W"), _)) => {
                write!(f, "malformed {kind}: row {:?}", self.0)
            }
            Some(_) => write!(f, "unknown row prefix in {:?}", self.0),
            None => write!(f, "malformed row {:?}", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_row_has_its_line_and_its_cause() {
        let table =
            "W:64\r\n\nword\nF:x:f\0Q:1:q\nU:2:\nM:shader_clock_bits=29;shader_clock_shift=4";
        let rows = MarkerDefinition::numbered(table);
        let bad = rows.filter_map(|(line, row)| Some(format!("{line} {}", row.err()?)));
        assert_eq!(
            Vec::from_iter(bad),
            [
                r#"3 malformed row "word""#,
                r#"4 malformed F: row "F:x:f""#,
                r#"5 unknown row prefix in "Q:1:q""#,
                r#"6 malformed U: row "U:2:""#,
                r#"7 malformed M: row "M:shader_clock_bits=29;shader_clock_shift=4""#,
            ]
        );
        assert_eq!(Vec::from_iter(MarkerDefinition::all(table)), [MarkerDefinition::WaveSize(64)]);
    }
}
