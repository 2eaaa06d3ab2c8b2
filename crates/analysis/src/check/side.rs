//! Side files that cannot be used. A trace is sound without them, so these are notes.

use wavesight_capture::{Capture, Error, Run};

use super::{Diagnostic, Kind};

pub(super) fn unreadable(run: &Run) -> impl Iterator<Item = Diagnostic> {
    run.side_files().all().filter_map(|file| file.records().err()).map(|fault| {
        let remedy = match fault {
            Error::Packed { .. } => "Until then the report goes without it.",
            _ => "Put back the file as rocprofv3 wrote it. Until then the report goes without it.",
        };
        Diagnostic::note(Kind::SideFile, fault.path(), fault.cause(), remedy)
    })
}

pub(super) fn unowned(capture: &Capture) -> impl Iterator<Item = Diagnostic> {
    let remedy = "Move it into the folder of the one program that it is about, or open that alone and name the file.";
    let files = capture.unused_side_files().iter();
    files.map(move |fault| Diagnostic::note(Kind::SideFile, fault.path(), fault.cause(), remedy))
}
