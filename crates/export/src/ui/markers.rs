//! The `.sqtt_funcmap` sections of the code objects, as the marker tables of `code.json`.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use serde_json::{Value, json};
use wavesight_capture::Code;

use super::listing::Listing;

#[derive(Default)]
struct Tables {
    names: Vec<Value>,
    layouts: Vec<Value>,
    payloads: Vec<Value>,
}

/// Writes each table that has rows as a key, with a comma after it.
pub(super) fn write(out: &mut dyn Write, listing: &Listing, code: &Code) -> io::Result<()> {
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
    let Tables { names, layouts, payloads } = tables;
    for (suffix, rows) in [("", names), ("_layout", layouts), ("_payloads", payloads)] {
        if !rows.is_empty() {
            write!(out, r#""sqtt_funcmap{suffix}":{},"#, Value::from(rows))?;
        }
    }
    Ok(())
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
                self.layouts.push(json!([object, bits, setting("shader_clock_shift=")?]));
            }
            "R" => {
                let count = setting("extra_payload_count=").filter(|&count| count != 0)?;
                self.payloads.push(json!([object, id, count]));
            }
            "F" | "K" | "U" | "P" if !name.is_empty() => {
                let address = addresses.get(name).unwrap_or(&0);
                self.names.push(json!([object, id, kind, name, source, address]));
            }
            _ => return None,
        }
        Some(())
    }
}
