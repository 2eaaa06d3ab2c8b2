//! What the traces of a dispatch do not show, or show wrongly.

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_model::Condition;
use wavesight_query::layout::number;
use wavesight_sqtt::Cycle;

use crate::viewer::Dispatch;

/// Why the waves that are drawn of one engine are not all that it ran.
#[derive(Serialize, JsonSchema)]
pub struct Flaw {
    pub engine: u32,
    /// From this cycle of the shared axis on, nothing is known of it. Without one, all is doubtful.
    pub unknown_from: Option<Cycle>,
    text: String,
}

/// The axis begins at `start`.
pub fn flaws(dispatch: &Dispatch<'_, '_>, start: Cycle) -> Vec<Flaw> {
    let (model, launches) = (&dispatch.open().analysis.model, &dispatch.open().model().launches);
    if !launches.is_empty() && launches.iter().all(|launch| launch.is_whole) {
        return Vec::new();
    }
    let flaws = model.traces.iter().filter_map(|trace| {
        let engine = trace.engine;
        let units = dispatch.store().units.iter().filter(|unit| unit.engine == engine);
        let last = units.filter_map(|unit| Some(unit.presence.span()?.end)).max();
        let (unknown_from, what) = match (model.condition(engine), last) {
            (Condition::Whole, _) => return None,
            (Condition::Unreliable, _) => (None, "is damaged, so waves may be missing".into()),
            (Condition::Cut, None) => (Some(start), "ends before any wave".into()),
            (Condition::Cut, Some(last)) => {
                (Some(last), format!("shows nothing after cycle {}", number(last.max(0) as u64)))
            }
        };
        Some(Flaw { engine, unknown_from, text: format!("The trace of SE {engine} {what}.") })
    });
    flaws.collect()
}
