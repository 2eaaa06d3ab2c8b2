//! A protobuf trace for Perfetto, in which a nanosecond stands for a shader cycle.
//!
//! [`Timeline::of`] decodes a run for its loops and waves, and [`Timeline::stage`] decodes it again
//! to write them.

mod canvas;
mod encoder;
mod lane;
mod levels;
mod proto;
mod scene;
mod sequence;
mod size;
mod steps;
mod tracks;
mod waves;

use std::path::Path;
use std::sync::atomic::AtomicU64;

use wavesight_analysis::FirstPass;
use wavesight_capture::{Context, Run, Sources};
use wavesight_model::{Pass, RunModel, Scope};

use self::canvas::Canvas;
use self::encoder::Encoder;
use self::scene::Scene;
pub use self::size::Size;
use crate::spill::Spill;
use crate::{Error, OfRun, Outputs};

/// The extension of the files.
pub const EXTENSION: &str = "pftrace";

/// The name of the file of `run`.
pub fn file_name(run: &Run) -> String {
    format!("{}.{EXTENSION}", title(run))
}

fn title(run: &Run) -> String {
    let name = run.name();
    name.strip_prefix("ui_output_").unwrap_or(&name).into()
}

/// The trace of one run, before it is written.
pub struct Timeline<'a> {
    run: &'a Run,
    scope: &'a Scope,
    model: RunModel,
}

impl<'a> Timeline<'a> {
    /// Decodes `run`, and checks it on the way.
    pub fn of(run: &'a Run, scope: &'a Scope, sources: &mut Sources<'a>) -> OfRun<Self> {
        let Some(FirstPass { model, health, .. }) =
            FirstPass::in_parts(run, &scope.dispatches, sources, || ())
        else {
            return Ok(None);
        };
        model.filter(scope)?;
        Ok(Some((Self { run, scope, model }, health)))
    }

    /// Stages the trace as `name`, unless it has more than `most_events`, and gives its size.
    ///
    /// Unless `counter_names` is empty, they replace the run's own.
    pub fn stage(
        &self,
        outputs: &Outputs,
        name: &Path,
        counter_names: &[String],
        most_events: u64,
    ) -> Result<Size, Error> {
        outputs.check(name)?;
        let Self { run, scope, model } = self;
        let filter = model.filter(scope)?;
        let (spill, allowance) = (Spill::new(outputs), &AtomicU64::new(most_events));
        let counter_names = run.counter_names_or(counter_names);
        let make = |context: &Context<'_>| {
            let encoder = Encoder::new(context, run.code(), counter_names, spill.stream());
            Canvas { tally: Default::default(), encoder: Some(encoder), allowance, events: 0 }
        };
        let (scene, _) = Pass::second(run, &filter)
            .stopping_early()
            .in_order(|| Scene::new(run, &filter, &make, &spill));
        scene.fault.map_err(|cause| outputs.unwritable(name, cause))?;
        let (tallies, encoders): (Vec<_>, Vec<_>) =
            scene.finished.into_iter().map(|it| (it.tally, it.encoder)).unzip();
        let size = Size::of(tallies, scope);
        if size.events <= most_events {
            outputs.stage(name, |out| {
                tracks::write_root(out, &title(run))?;
                encoders.into_iter().flatten().try_for_each(|encoder| encoder.copy_to(out))
            })?;
        }
        Ok(size)
    }
}
