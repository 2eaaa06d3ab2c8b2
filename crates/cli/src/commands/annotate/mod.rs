//! `wavesight annotate`.

mod listing;
mod source;
mod timeline;
pub mod values;

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::ensure;
use wavesight_analysis::annotate::{Annotation, LoopChoice, Options, WaveChoice};

use crate::exit::Outcome;
use crate::input::{self, Input};
use crate::layout::{self, WIDTH, count, listed_share as share_text, number};
use crate::output::{self, FAINT, HEADING};
use crate::progress;

#[derive(clap::Args)]
pub struct Args {
    /// What each row is
    #[arg(long, value_enum, default_value_t = By::Instruction)]
    by: By,
    /// Show one wave cycle by cycle; without limits, a typical iteration of the main loop
    #[arg(long, conflicts_with = "by")]
    timeline: bool,
    /// List the waves, with the numbers that --wave takes
    #[arg(long, conflicts_with_all = ["by", "timeline"])]
    list_waves: bool,
    /// Fold what costs less than this share, such as 0.5%
    #[arg(long, value_name = "PERCENT", value_parser = input::percentage, default_value = "0%")]
    min_share: f64,
    /// Show the instructions that were not executed too
    #[arg(long, conflicts_with = "min_share")]
    unfold: bool,
    /// Cut no line to 100 columns
    #[arg(long)]
    wide: bool,
    /// Look for source files in this folder first; may be repeated
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,
    /// Print JSON, with every instruction, line and function within the limits
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct Limits {
    /// Only this loop: main, or the address of its header, such as 0x1f40
    #[arg(long, value_name = "LOOP", value_parser = values::r#loop)]
    r#loop: Option<LoopChoice>,
    /// Only these iterations of it or of the main loop, counted from 1: 3, 3-5 or 3-
    #[arg(long, value_name = "RANGE", value_parser = values::iterations)]
    iterations: Option<RangeInclusive<u64>>,
    /// Only this wave: its number, slowest or median
    #[arg(long, value_name = "WAVE", value_parser = values::wave)]
    wave: Option<WaveChoice>,
    /// Only these cycles of each engine's clock: 20000-30000 or 20000-
    #[arg(long, value_name = "RANGE", value_parser = values::range)]
    cycles: Option<RangeInclusive<u64>>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum By {
    /// An instruction of the listing
    Instruction,
    /// A line of source
    Line,
    /// A function, at each place where it is inlined
    Function,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        input::require_source_roots(&self.source_root)?;
        let (capture, selection) = (self.input.open()?, self.input.selection());
        let query = wavesight_query::Query::new(&capture, selection.clone());
        let answer = progress::show(&capture, &selection, || query.annotate(&self.options()))?;
        output::warnings(&answer.warnings);
        let annotation = answer.value;
        if self.json {
            output::json(&annotation)?;
            return Ok(Outcome::Done);
        }
        ensure!(self.by == By::Instruction || !annotation.files.is_empty(), source::NO_LINE_TABLE);
        let mut out = output::stdout();
        self.write_title(&mut out, &annotation)?;
        match (&annotation.waves, &annotation.timeline, self.by) {
            (Some(waves), ..) => timeline::write_waves(&mut out, waves)?,
            (_, Some(steps), _) => timeline::write(&mut out, steps, self.wide)?,
            (.., By::Instruction) => listing::write(&mut out, &annotation, &self)?,
            (.., By::Line) => source::write_lines(&mut out, &annotation, &self)?,
            (.., By::Function) => source::write_calls(&mut out, &annotation, &self)?,
        }
        out.flush()?;
        Ok(Outcome::Done)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.timeline, options.list_waves) = (self.timeline, self.list_waves);
        options.source_roots = self.source_root.clone();
        (options.scope.r#loop, options.scope.wave) = (self.limits.r#loop, self.limits.wave);
        options.scope.iterations = self.limits.iterations.clone();
        options.scope.cycles = self.limits.cycles.clone();
        options
    }

    fn write_title(&self, out: &mut impl Write, one: &Annotation) -> io::Result<()> {
        writeln!(out, "{HEADING}{}{HEADING:#}", layout::kernel_name(&one.kernel, WIDTH))?;
        let mut text = format!(
            "{}, dispatch {}: {}",
            one.target,
            one.dispatch,
            count(one.wave_cycles, "cycle")
        );
        text += &match one.only_wave {
            Some(wave) => format!(
                " of wave {} (engine {}, CU {}, SIMD {}, slot {})",
                wave.number, wave.engine, wave.cu, wave.simd, wave.slot
            ),
            None => format!(" of {}", count(one.measured_waves, "wave")),
        };
        let first = one.timeline.as_ref().and_then(|timeline| timeline.first_iteration);
        let Limits { iterations, wave, cycles, .. } = &self.limits;
        if let Some(header) = one.only_loop {
            text += &match (iterations, first.filter(|_| wave.is_none() && cycles.is_none())) {
                (Some(range), _) => format!(", in {} of", values::describe(range, "iteration")),
                (None, Some(typical)) => {
                    format!(", in the typical iteration {} of", number(typical))
                }
                (None, None) => ", in".into(),
            };
            text += &format!(" the loop at {header:#x}");
        }
        text.extend(
            cycles.iter().map(|range| format!(", in {}", values::describe(range, "cycle"))),
        );
        if one.from_listing {
            text += ". Wave files are missing, so these are the totals of code.json";
        }
        writeln!(out, "  {}", layout::wrap(&text, 2, "  "))?;
        if one.other_dispatches > 0 {
            let all = number(one.other_dispatches + 1);
            let hint = "choose another with --dispatch or --kernel";
            writeln!(out, "  {FAINT}The costliest of {all} dispatches; {hint}.{FAINT:#}")?;
        }
        Ok(())
    }
}

/// How a row with `share` of the cycles stands out.
fn heat(share: f64) -> Style {
    match share {
        0.05.. => AnsiColor::Red.on_default().bold(),
        0.005.. => AnsiColor::Yellow.on_default(),
        _ => Style::new(),
    }
}

/// A bar in eighths of a character, since most rows are far below the greatest.
fn fine_bar(fraction: f64, columns: usize) -> String {
    let eighths = (fraction.clamp(0.0, 1.0) * (8 * columns) as f64).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
