//! The `.sqtt_funcmap` sections of the code objects, as the marker tables of `code.json`.

use std::collections::{BTreeMap, HashMap};

use wavesight_capture::Code;
use wavesight_capture::ui_format::MarkerRow;

use super::listing::Listing;

/// A table without rows is `None`.
#[derive(Default)]
pub(super) struct Tables {
    pub names: Option<Vec<MarkerRow>>,
    pub layouts: Option<Vec<(u64, u32, u32)>>,
    pub payloads: Option<Vec<(u64, u32, u32)>>,
}

pub(super) fn tables(listing: &Listing, code: &Code) -> Tables {
    let mut tables = Tables::default();
    let with_code = listing.starts().filter(|&pc| code.origin(pc).is_ok());
    for (id, pc) in BTreeMap::from_iter(with_code.map(|pc| (pc.code_object.0, pc))) {
        let Some(section) = code.marker_table(pc) else { continue };
        let functions = code.object(pc).into_iter().flat_map(|(object, _)| object.functions());
        let addresses = HashMap::from_iter(functions.map(|one| (one.name.as_str(), one.address)));
        for row in section.split(['\n', '\0']) {
            tables.add(id, row.trim_end_matches(['\r', ' ', '\t']), &addresses);
        }
    }
    tables
}

impl Tables {
    /// Gives `None` for a row that it skips.
    fn add(&mut self, object: u64, row: &str, addresses: &HashMap<&str, u64>) -> Option<()> {
        let (kind, rest) = row.split_once(':')?;
        let (id, rest) = match kind {
            "K" | "M" => (0, rest),
            _ => {
                rest.split_once(':').and_then(|(id, rest)| Some((id.parse::<u32>().ok()?, rest)))?
            }
        };
        let setting =
            |key| rest.split(';').find_map(|it| it.strip_prefix(key)?.parse::<u32>().ok());
        let (name, source) = rest.split_once('@').unwrap_or((rest, ""));
        match kind {
            "M" => {
                let bits = setting("shader_clock_bits=").filter(|&bits| bits != 0)?;
                let shift = setting("shader_clock_shift=")?;
                self.layouts.get_or_insert_default().push((object, bits, shift));
            }
            "R" => {
                let count = setting("extra_payload_count=").filter(|&count| count != 0)?;
                self.payloads.get_or_insert_default().push((object, id, count));
            }
            "F" | "K" | "U" | "P" if !name.is_empty() => {
                self.names.get_or_insert_default().push(MarkerRow {
                    code_object: object,
                    id,
                    kind: kind.into(),
                    name: name.into(),
                    source: Some(source.into()),
                    address: addresses.get(name).copied().unwrap_or(0),
                });
            }
            _ => return None,
        }
        Some(())
    }
}
