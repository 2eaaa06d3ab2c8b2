//! A protobuf trace for Perfetto, in which a nanosecond stands for a shader cycle.
//!
//! [`Timeline::of`] decodes a run for its loops and waves. [`Timeline::measure`] then counts the
//! events within some [`Limits`], and [`Timeline::stage`] writes them.

mod canvas;
mod encoder;
mod lane;
mod levels;
mod proto;
mod scene;
mod sequence;
mod size;
mod tracks;
mod view;
mod waves;

use std::path::Path;

use wavesight_analysis::annotate;
use wavesight_analysis::check::Health;
use wavesight_analysis::replay::Replay;
use wavesight_capture::{Context, Run, Selection};

use self::canvas::Canvas;
use self::encoder::{Encoder, Names};
use self::scene::Scene;
pub use self::size::Size;
use self::size::Tally;
use self::view::View;
pub use self::view::{Limits, Waves};
use crate::selected::Selected;
use crate::spill::Spill;
use crate::{Error, Outputs};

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
    selection: &'a Selection,
    replay: Replay<'a>,
    view: View,
}

impl<'a> Timeline<'a> {
    /// Decodes `run` and checks it on the way; `None` if it ran no selected dispatch.
    pub fn of(run: &'a Run, selection: &'a Selection) -> Option<(Self, Health)> {
        let (replay, health) = Replay::of(run, selection)?;
        let view = View::whole(&replay, selection);
        Some((Self { run, selection, replay, view }, health))
    }

    /// Leaves out what is beyond `limits`. It fails if they name no wave or time of the run.
    pub fn limit(&mut self, limits: &Limits) -> Result<(), annotate::Error> {
        self.view.limit(limits, &self.replay)
    }

    /// Decodes the run again, to count what [`stage`](Self::stage) would write.
    pub fn measure(&self) -> Size {
        Size::of(self.draw(|_| Tally::default()), &self.view)
    }

    /// Stages the trace as `name`. Unless `counter_names` is empty, they replace the run's own.
    pub fn stage(
        &self,
        outputs: &Outputs,
        name: &Path,
        counter_names: &[String],
    ) -> Result<(), Error> {
        outputs.check(name)?;
        let counters =
            if counter_names.is_empty() { self.run.counter_names() } else { counter_names };
        let (spill, names) =
            (Spill::new(outputs), Names { replay: &self.replay, code: self.run.code(), counters });
        let encoders = self.draw(|context| Encoder::new(context, names, spill.stream()));
        outputs.stage(name, |out| {
            tracks::write_root(out, &title(self.run))?;
            encoders.into_iter().try_for_each(|encoder| encoder.copy_to(out))
        })
    }

    /// A canvas for each shader engine, with everything drawn on it.
    fn draw<'s, C: Canvas<'s>>(&'s self, make: impl Fn(&Context<'_>) -> C + Sync) -> Vec<C> {
        let scene = || Selected::new(self.selection, Scene::new(&self.replay, &self.view, &make));
        self.run.fold_in_order(scene).fold.fold.finish()
    }
}
