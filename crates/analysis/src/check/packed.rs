//! Diagnostics about files that have to be unpacked or fetched first.

use std::collections::HashMap;
use std::path::Path;

use wavesight_capture::{Capture, Error};
use wavesight_codeobj::Packing;

use super::diagnostic::count;
use super::{Action, Diagnostic, Kind, Remedy, Severity};

/// For the file at `path`. If it is an archive, it `holds` a file that is nowhere else.
pub(super) fn diagnostic(path: &Path, packing: Packing, holds: Option<&Path>) -> Diagnostic {
    with_opening("First", path, packing, holds)
}

fn with_opening(opening: &str, path: &Path, packing: Packing, holds: Option<&Path>) -> Diagnostic {
    let (action, command) = packing.remedy(path);
    let (message, place) = match holds {
        Some(name) => (
            format!("it is {packing}, and holds {}, which is not read", name.display()),
            ", so that its files lie beside the others of their run",
        ),
        None => (format!("it is {packing}, so it is not read"), ""),
    };
    let run = Action::RunCommand { command: command.clone() };
    let remedy = Remedy::new(vec![run], |_| format!("{opening} {action}{place}:\n{command}"));
    Diagnostic::problem(Kind::Packed, path, message, remedy)
}

/// The notes on archives that no run is known to need.
pub(super) fn unopened(capture: &Capture) -> impl Iterator<Item = Diagnostic> {
    capture.unopened_archives().iter().filter_map(|archive| {
        let Error::Packed { path, packing, holds, .. } = archive else { return None };
        let opening = "If it has files of this capture,";
        let mut note = with_opening(opening, path, *packing, holds.as_deref());
        note.severity = Severity::Note;
        if holds.is_none() {
            note.message =
                format!("it is {packing}, and could not be searched for traces to its end");
        }
        Some(note)
    })
}

/// Leaves one diagnostic for the files that one command fixes, such as the hundreds of a folder.
pub(super) fn merge(diagnostics: &mut Vec<Diagnostic>) {
    let mut counts = HashMap::<Remedy, u64>::new();
    diagnostics.retain(|diagnostic| {
        diagnostic.kind != Kind::Packed || {
            let files = counts.entry(diagnostic.remedy.clone()).or_default();
            *files += 1;
            *files == 1
        }
    });
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.kind == Kind::Packed) {
        if let files @ 2.. = counts[&diagnostic.remedy] {
            diagnostic.message +=
                &format!("; the same goes for {} beside it", count(files - 1, "more file"));
        }
    }
}
