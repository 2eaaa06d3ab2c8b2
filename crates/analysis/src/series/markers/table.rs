//! A code object's `.sqtt_funcmap` section, which says what its markers mean.

use std::collections::HashMap;

use wavesight_capture::MarkerDefinition;
use wavesight_codeobj::demangle;
use wavesight_sqtt::ShaderData;

const LEAVES: u32 = 1;
const ENTERS: u32 = 2;
const ID_SHIFT: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Table {
    pub names: HashMap<u32, Name>,
    payloads: HashMap<u32, u32>,
    pub packing: Option<Packing>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::series) struct Name {
    pub text: String,
    pub source: Option<String>,
}

/// The top `bits` of a marker hold the shader clock from bit `shift` up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Packing {
    pub bits: u32,
    pub shift: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Marker {
    pub id: u32,
    pub leaves: bool,
    pub enters: bool,
    /// How many records of data follow it.
    pub payload: u32,
    /// The part of the shader clock that it carries, in cycles.
    pub clock: Option<(Packing, u32)>,
}

impl Table {
    /// Reads the section, and skips the rows that it does not understand.
    pub fn parse(text: &str) -> Self {
        let mut table = Self::default();
        for row in MarkerDefinition::all(text) {
            match row {
                MarkerDefinition::Clock { bits, shift } => {
                    table.packing = (bits > 0).then_some(Packing { bits, shift });
                }
                MarkerDefinition::Payload { id, count } => drop(table.payloads.insert(id, count)),
                MarkerDefinition::Name { kind, id, name, source } if kind != "K" => {
                    let text = if kind == "F" { demangle(name).into() } else { name.into() };
                    let source = (!source.is_empty()).then(|| source.into());
                    table.names.insert(id, Name { text, source });
                }
                _ => {}
            }
        }
        table
    }

    pub fn read(&self, record: &ShaderData) -> Marker {
        let packed = self.packing.filter(|_| !record.immediate).and_then(|packing| {
            let plain = record.value & (u32::MAX >> packing.bits);
            let clock = record.value >> (u32::BITS - packing.bits) << packing.shift;
            let known = plain == LEAVES || self.names.contains_key(&(plain >> ID_SHIFT));
            known.then_some((plain, (packing, clock)))
        });
        let value = packed.map_or(record.value, |(plain, _)| plain);
        let id = value >> ID_SHIFT;
        Marker {
            id,
            leaves: value & LEAVES != 0,
            enters: value & ENTERS != 0,
            payload: self.payloads.get(&id).filter(|_| packed.is_none()).copied().unwrap_or(0),
            clock: packed.map(|(_, clock)| clock),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_may_be_untidy_and_later_ones_win() {
        let table =
            Table::parse("F:1:_Z4loadv@a.hip:3 \r\nU:2:old\0U:2:a::b\nU:3:\nP:x:y\nK:k\nQ:4:z");
        let name = |text: &str, source: Option<&str>| Name {
            text: text.into(),
            source: source.map(Into::into),
        };
        assert_eq!(
            table.names,
            [(1, name("load()", Some("a.hip:3"))), (2, name("a::b", None))].into()
        );
    }

    #[test]
    fn only_a_known_id_or_a_plain_exit_carries_a_clock() {
        let table = Table::parse("U:1:a\nM:shader_clock_bits=12;shader_clock_shift=4");
        let read = |value| {
            let mut record = ShaderData::default();
            record.value = value;
            let marker = table.read(&record);
            (marker.id, marker.clock.map(|(_, clock)| clock))
        };
        assert_eq!(read(0xabc0_0006), (1, Some(0xabc0)));
        assert_eq!(read(0xabc0_0001), (0, Some(0xabc0)));
        assert_eq!(read(0x0010_000a), (0x4_0002, None));
    }
}
