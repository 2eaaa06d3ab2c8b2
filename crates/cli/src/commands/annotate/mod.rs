//! `wavesight annotate`.

mod listing;
mod source;
mod timeline;

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::ensure;
use wavesight_analysis::annotate::{Annotation, Options};
use wavesight_model::LoopChoice;
use wavesight_query::layout::{self, WIDTH, count, listed_share as share_text, number};

use wavesight_query::{FrontEnd, report};

use crate::exit::Outcome;
use crate::input::{self, Input};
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
    /// Print JSON, with the instructions, lines and functions within the scope and --min-share
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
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
        let (capture, scope) = (self.input.open()?, self.input.scope());
        let query = wavesight_query::Query::new(&capture, scope.clone());
        let answer = progress::show(&capture, &scope, || query.annotate(&self.options()))?;
        output::warnings(&answer.warnings);
        let mut annotation = answer.value;
        if self.json {
            annotation.keep_at_least(self.min_share);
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
        options.timeline = self.timeline;
        options.list_waves = self.list_waves;
        options.source_roots = self.source_root.clone();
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
                wave.number, wave.engine, wave.id.cu, wave.id.simd, wave.id.slot
            ),
            None => format!(" of {}", count(one.measured_waves, "wave")),
        };
        // The wave and the loop are named as they were resolved.
        let mut limits = self.input.scope();
        let first = one.timeline.as_ref().and_then(|it| it.first_iteration);
        let is_chosen =
            limits.waves.is_empty() && limits.iterations.is_none() && limits.cycles.is_none();
        let kind = if limits.engines.is_empty() { "the typical " } else { "" };
        limits.engines.retain(|_| one.only_wave.is_none());
        limits.waves.retain(|_| one.only_wave.is_none());
        limits.r#loop = one.only_loop.map(LoopChoice::Header);
        text.extend(limits.describe(number).map(|limits| match first.filter(|_| is_chosen) {
            Some(chosen) => format!(", in {kind}iteration {} of {limits}", number(chosen)),
            None => format!(", in {limits}"),
        }));
        if one.from_listing {
            text += ". Wave files are missing, so these are the totals of code.json";
        }
        writeln!(out, "  {}", layout::wrap(&text, 2, "  "))?;
        if one.other_dispatches > 0 {
            let all = number(one.other_dispatches + 1);
            let hint = "choose another with --dispatch or --kernel";
            writeln!(out, "  {FAINT}The costliest of {all} dispatches; {hint}.{FAINT:#}")?;
        }
        if one.timeline.is_none() && one.waves.is_none() {
            report::write_structure(out, &one.bound, &one.structure, FrontEnd::CommandLine)?;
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
