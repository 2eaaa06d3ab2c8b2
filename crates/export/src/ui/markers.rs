//! The `.sqtt_funcmap` sections of the code objects, as the marker tables of `code.json`.

use std::collections::{BTreeMap, HashMap};

use wavesight_capture::ui_format::MarkerRow;
use wavesight_capture::{Code, MarkerDefinition};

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
    for (code_object, pc) in BTreeMap::from_iter(with_code.map(|pc| (pc.code_object.0, pc))) {
        let Some(section) = code.marker_table(pc) else { continue };
        let object = code.object(pc);
        let functions = object.iter().flat_map(|(object, _)| object.functions());
        let addresses =
            HashMap::<_, _>::from_iter(functions.map(|one| (one.name.as_str(), one.address)));
        for row in MarkerDefinition::all(&section) {
            match row {
                MarkerDefinition::Clock { bits: bits @ 1.., shift } => {
                    tables.layouts.get_or_insert_default().push((code_object, bits, shift));
                }
                MarkerDefinition::Payload { id, count: count @ 1.. } => {
                    tables.payloads.get_or_insert_default().push((code_object, id, count));
                }
                MarkerDefinition::Name { kind, id, name, source } => {
                    tables.names.get_or_insert_default().push(MarkerRow {
                        code_object,
                        id,
                        kind: kind.into(),
                        name: name.into(),
                        source: Some(source.into()),
                        address: addresses.get(name).copied().unwrap_or(0),
                    });
                }
                _ => {}
            }
        }
    }
    tables
}
