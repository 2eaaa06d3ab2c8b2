//! Findings about `--code-object` flags that no wave has any use for.

use std::collections::BTreeSet;

use wavesight_capture::{Capture, CodeObjectChoice};
use wavesight_codeobj::shell_word;
use wavesight_sqtt::{CodeObjectId, Pc};

use super::finding::list;
use super::{Finding, Kind};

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

    pub fn unused_choices(&self, capture: &Capture) -> Vec<Finding> {
        let pcs = self.entries.union(&self.targets).copied();
        let pcs: Vec<_> = pcs.filter(|pc| !pc.is_null()).collect();
        let finding = |choice: &CodeObjectChoice| {
            let (place, file) = match choice {
                CodeObjectChoice::WithId(id, file) => (format!("code object id {id}"), file),
                CodeObjectChoice::AtAddress(base, file) => {
                    (format!("its code at load address {base:#x}"), file)
                }
                _ => return None,
            };
            let message = format!("it is ignored, since no wave used {place}; {}", self.starts());
            let remedy =
                format!("Let it be placed where it fits, with --code-object {}", shell_word(file));
            Some(Finding::note(Kind::UnusedCodeObject, file, message, remedy))
        };
        capture.unused_choices(&pcs).filter_map(finding).collect()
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
        let [ids, addresses] =
            [ids, addresses].map(|all| list(&all, all.len() as u64, PLACES_LISTED));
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
