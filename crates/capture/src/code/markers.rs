//! The rows of a code object's `.sqtt_funcmap` section, which says what its markers mean.

/// One row of a [marker table](crate::Code::marker_table).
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
}

impl<'a> MarkerDefinition<'a> {
    /// The rows of `table`, without those that are not understood.
    pub fn all(table: &'a str) -> impl Iterator<Item = Self> {
        let rows = table.split(['\n', '\0']);
        rows.filter_map(|row| Self::parse(row.trim_end_matches(['\r', ' ', '\t'])))
    }

    fn parse(row: &'a str) -> Option<Self> {
        let (kind, rest) = row.split_once(':')?;
        let (id, rest) =
            if matches!(kind, "K" | "M") { ("0", rest) } else { rest.split_once(':')? };
        let id = id.parse().ok()?;
        let setting = |key| rest.split(';').find_map(|one| one.strip_prefix(key)?.parse().ok());
        let (name, source) = rest.split_once('@').unwrap_or((rest, ""));
        Some(match kind {
            "M" => Self::Clock {
                bits: setting("shader_clock_bits=")?,
                shift: setting("shader_clock_shift=")?,
            },
            "R" => Self::Payload { id, count: setting("extra_payload_count=")? },
            "F" | "K" | "U" | "P" if !name.is_empty() => Self::Name { kind, id, name, source },
            _ => return None,
        })
    }
}
