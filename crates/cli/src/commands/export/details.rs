//! The options that only some formats take.

use anyhow::bail;
use clap::ValueEnum;

use super::Format;
use crate::commands::view::Extras;
use crate::exit::Usage;
use crate::input;

#[derive(clap::Args)]
#[command(next_help_heading = "For some formats")]
pub struct Details {
    /// perfetto: refuse to write more slices and counter values than this [default: 5000000]
    #[arg(long, value_name = "N")]
    pub max_events: Option<u64>,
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
            ("--max-events", self.max_events.is_some(), &[Perfetto]),
            ("--name", self.name.is_some(), &[Parquet]),
            ("--counters", !self.extras.counters.is_empty(), &[Ui, Perfetto, Parquet, Html]),
            ("--source-root", !self.extras.source_root.is_empty(), &[Ui, Html]),
            ("--gpu", self.extras.device.gpu.is_some(), &[Parquet, Html]),
            ("--clock", self.extras.device.clock.is_some(), &[Parquet, Html]),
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
