//! Findings about files that have to be unpacked or fetched first.

use std::collections::HashMap;
use std::path::Path;

use wavesight_capture::{Capture, Error};
use wavesight_codeobj::Packing;

use super::finding::count;
use super::{Finding, Kind, Severity};

/// For the file at `path`. If it is an archive, it `holds` a file that is nowhere else.
pub(super) fn finding(path: &Path, packing: Packing, holds: Option<&Path>) -> Finding {
    let (action, command) = packing.remedy(path);
    let (message, place) = match holds {
        Some(name) => (
            format!("it is {packing}, and holds {}, which is not read", name.display()),
            ", so that its files lie beside the others of their run",
        ),
        None => (format!("it is {packing}, so it is not read"), ""),
    };
    Finding::problem(Kind::Packed, path, message, format!("First {action}{place}:\n{command}"))
}

/// The notes on archives that no run is known to need.
pub(super) fn unopened(capture: &Capture) -> impl Iterator<Item = Finding> {
    capture.unopened_archives().iter().filter_map(|archive| {
        let Error::Packed { path, packing, holds, .. } = archive else { return None };
        let mut note =
            Finding { severity: Severity::Note, ..finding(path, *packing, holds.as_deref()) };
        if holds.is_none() {
            note.message =
                format!("it is {packing}, and could not be searched for traces to its end");
        }
        note.remedy = note.remedy.replacen("First", "If it has files of this capture,", 1);
        Some(note)
    })
}

/// Leaves one finding for the files that one command fixes, such as the hundreds of a folder.
pub(super) fn merge(findings: &mut Vec<Finding>) {
    let mut counts = HashMap::<String, u64>::new();
    findings.retain(|finding| {
        finding.kind != Kind::Packed || {
            let files = counts.entry(finding.remedy.clone()).or_default();
            *files += 1;
            *files == 1
        }
    });
    for finding in findings.iter_mut().filter(|finding| finding.kind == Kind::Packed) {
        if let files @ 2.. = counts[&finding.remedy] {
            finding.message +=
                &format!("; the same goes for {} beside it", count(files - 1, "more file"));
        }
    }
}
