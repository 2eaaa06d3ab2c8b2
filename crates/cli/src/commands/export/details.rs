//! The options that only some formats take.

use std::ops::RangeInclusive;

use anyhow::bail;
use clap::ValueEnum;
use wavesight_export::perfetto::Waves;

use super::Format;
use crate::commands::annotate::values;
use crate::commands::view::Extras;
use crate::exit::Usage;
use crate::input;

#[derive(clap::Args)]
#[command(next_help_heading = "For some formats")]
pub struct Details {
    /// perfetto, html: only these cycles of each engine's clock: 20000-30000 or 20000-
    #[arg(long, value_name = "RANGE", value_parser = values::range)]
    pub cycles: Option<RangeInclusive<u64>>,
    /// perfetto: only these waves of each dispatch, as annotate numbers them: 3, 5-8, slowest, median
    #[arg(long, value_name = "WAVE,...", value_delimiter = ',', value_parser = waves)]
    pub wave: Vec<Waves>,
    /// perfetto: refuse to write more slices and counter values than this [default: 5000000]
    #[arg(long, value_name = "N")]
    pub max_events: Option<u64>,
    /// html: only this shader engine on the timeline
    #[arg(long, value_name = "N")]
    pub engine: Option<u32>,
    /// parquet: what the `capture` column says [default: the absolute path of its folder]
    #[arg(long, value_name = "TEXT")]
    pub name: Option<String>,
    #[command(flatten)]
    pub extras: Extras,
}

impl Details {
    /// Fails if `format` would ignore one of them.
    pub(super) fn check(&self, format: Format) -> anyhow::Result<()> {
        use Format::{Html, Parquet, Perfetto, Ui};
        let options: [(_, _, &[_]); _] = [
            ("--cycles", self.cycles.is_some(), &[Perfetto, Html]),
            ("--wave", !self.wave.is_empty(), &[Perfetto]),
            ("--max-events", self.max_events.is_some(), &[Perfetto]),
            ("--engine", self.engine.is_some(), &[Html]),
            ("--name", self.name.is_some(), &[Parquet]),
            ("--counters", !self.extras.counters.is_empty(), &[Ui, Perfetto, Parquet, Html]),
            ("--source-root", !self.extras.source_root.is_empty(), &[Ui, Html]),
        ];
        for (option, is_given, formats) in options {
            if is_given && !formats.contains(&format) {
                let values = formats.iter().filter_map(ValueEnum::to_possible_value);
                let names = Vec::from_iter(values.map(|value| value.get_name().to_owned()));
                bail!(Usage(format!("{option} needs --format {}", names.join(" or "))));
            }
        }
        input::require_source_roots(&self.extras.source_root)
    }
}

fn waves(text: &str) -> Result<Waves, &'static str> {
    if text.contains('-') {
        values::range(text).map(Waves::Numbers)
    } else {
        values::wave(text).map(Waves::One)
    }
}
