//! The `--att-…` options of a trace, and how a diagnostic changes them.

use std::collections::BTreeMap;
use std::fmt;

use wavesight_analysis::check::{Action, Diagnostic, Kind, Recorder};

use super::attempt::Attempt;
use super::choice::Choice;

pub const UNIT: &str = "--att-target-cu";
pub const ENGINES: &str = "--att-shader-engine-mask";
pub const BUFFER: &str = "--att-buffer-size";

/// The value of each option, as `rocprofv3` reads it.
#[derive(Clone, PartialEq, Eq)]
pub struct Settings(BTreeMap<&'static str, String>);

/// The defaults of `rocprofv3` differ by release, so each is spelled out.
impl Default for Settings {
    fn default() -> Self {
        Self([(UNIT, "1".into()), (ENGINES, "0x1".into()), (BUFFER, "0x10000000".into())].into())
    }
}

impl Settings {
    /// Those of the first attempt. A grid that leaves units empty is traced on every engine, since
    /// it may miss the traced unit of any one.
    pub fn first(choice: &Choice) -> Self {
        let mut settings = Self::default();
        let units = choice.gpu.as_ref().map_or(0, |gpu| gpu.compute_units);
        if choice.size.workgroups() < units.into() {
            settings.take_all_engines(choice);
        }
        settings
    }

    fn take_all_engines(&mut self, choice: &Choice) {
        if let Some(gpu) = &choice.gpu {
            let mask = u32::MAX >> (u32::BITS - gpu.engines.clamp(1, u32::BITS));
            self.0.insert(ENGINES, format!("{mask:#x}"));
        }
    }

    /// What went wrong in `attempt` and the settings for the next, if other settings could help.
    pub fn remedied(&self, attempt: &Attempt) -> Option<(&'static str, Self)> {
        let mut diagnostics = attempt.launches.iter().flat_map(|launch| &launch.health.findings);
        diagnostics.find_map(|diagnostic| {
            let (cause, needs_more_engines) = match diagnostic.kind {
                Kind::NoWaves => ("No wave ran on a traced engine", true),
                // A small grid may land elsewhere next time, so another unit alone can miss again.
                Kind::NoWaveOnTracedUnit => ("No wave ran on the traced unit", true),
                Kind::EndsWithWavesRunning => ("The trace is cut short", false),
                Kind::PacketLoss => ("The hardware dropped trace data", false),
                _ => return None,
            };
            let mut next = self.with_remedy_of(diagnostic);
            if needs_more_engines {
                next.take_all_engines(&attempt.choice);
            }
            (next != *self).then_some((cause, next))
        })
    }

    /// A copy with the first of the alternative actions that is for `rocprofv3`.
    fn with_remedy_of(&self, diagnostic: &Diagnostic) -> Self {
        let changes = diagnostic.remedy.actions.iter().find_map(|action| match action {
            Action::Record { recorder: Recorder::Rocprofv3, settings } => Some(settings),
            _ => None,
        });
        let mut next = self.clone();
        for change in changes.into_iter().flatten() {
            match &change.value {
                Some(value) => next.0.insert(change.name, value.clone()),
                None => next.0.remove(change.name),
            };
        }
        next
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (*name, value.as_str()))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = self.iter().map(|(name, value)| format!("{name} {value}"));
        f.write_str(&Vec::from_iter(options).join(" "))
    }
}
