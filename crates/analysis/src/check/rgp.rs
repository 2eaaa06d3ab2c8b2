//! The diagnostic about derived counters that could not be read.

use wavesight_capture::Run;

use super::{Diagnostic, damage};

/// It is only a note, since no figure of the trace depends on them.
pub(super) fn of_counters(run: &Run) -> Option<Diagnostic> {
    let fault = run.derived_counters_fault()?;
    let message = format!("its derived counters are left out: {}", fault.cause());
    let remedy = "The traces do not depend on them.";
    Some(Diagnostic::note(damage::of_fault(fault).kind, fault.path(), message, remedy))
}
