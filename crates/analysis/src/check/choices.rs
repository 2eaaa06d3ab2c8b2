//! Diagnostics about code objects that the user named and no wave has any use for.

use std::collections::BTreeSet;

use wavesight_capture::{Capture, CodeObjectChoice};
use wavesight_sqtt::{CodeObjectId, Pc};

use super::diagnostic::list;
use super::remedy::WantedCode;
use super::{Diagnostic, Kind, Remedy};

const PLACES_LISTED: usize = 8;

/// Where the waves of some runs start, and where they jump to.
#[derive(Clone, Debug, Default)]
pub(super) struct Visited {
    pub entries: BTreeSet<Pc>,
    pub targets: BTreeSet<Pc>,
}

impl Visited {
    pub fn merge(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.targets.extend(other.targets);
    }

    pub fn unused_choices(&self, capture: &Capture) -> Vec<Diagnostic> {
        let pcs = self.entries.union(&self.targets).copied();
        let pcs: Vec<_> = pcs.filter(|pc| !pc.is_null()).collect();
        let diagnostic = |choice: &CodeObjectChoice| {
            let (place, file) = match choice {
                CodeObjectChoice::WithId(id, file) => (format!("code object id {id}"), file),
                CodeObjectChoice::AtAddress(base, file) => {
                    (format!("its code at load address {base:#x}"), file)
                }
                _ => return None,
            };
            let message = format!("it is ignored, since no wave used {place}; {}", self.starts());
            let wanted = WantedCode { file: Some(file), ..WantedCode::default() };
            let remedy = Remedy::new(vec![wanted.action()], |front| {
                format!("Let it be placed where it fits, with {}", wanted.option(front))
            });
            Some(Diagnostic::note(Kind::UnusedCodeObject, file, message, remedy))
        };
        capture.unused_choices(&pcs).filter_map(diagnostic).collect()
    }

    fn starts(&self) -> String {
        let (mut ids, mut addresses) = (Vec::new(), Vec::new());
        for entry in self.entries.iter().filter(|entry| !entry.is_null()) {
            match entry.code_object {
                CodeObjectId::NONE => addresses.push(format!("{:#x}", entry.address)),
                id => ids.push(id.to_string()),
            }
        }
        ids.dedup();
        let [ids, addresses] = [ids, addresses].map(|all| list(&all, PLACES_LISTED));
        match (ids.is_empty(), addresses.is_empty()) {
            (true, true) => "no wave has a known start".into(),
            (false, true) => format!("the waves start in code object {ids}"),
            (true, false) => format!("the waves have no ids, and start at GPU address {addresses}"),
            (false, false) => {
                format!("the waves start in code object {ids} and at GPU address {addresses}")
            }
        }
    }
}
