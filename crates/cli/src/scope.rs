//! The options that limit a command to a part of a capture.

use std::ops::RangeInclusive;

use wavesight_capture::{DispatchNumber, Selection};
use wavesight_model::{LoopChoice, Scope, WaveChoice, parse_iterations, parse_range};

#[derive(clap::Args)]
#[command(next_help_heading = "Scope")]
pub struct DispatchArgs {
    /// Only kernels whose name contains this
    #[arg(long, value_name = "TEXT")]
    kernel: Option<String>,
    /// Only this dispatch: 20, or 20.3 for the third in a trace that holds several
    #[arg(long, value_name = "N")]
    dispatch: Option<DispatchNumber>,
}

impl DispatchArgs {
    pub fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        (selection.kernel, selection.dispatch) = (self.kernel.clone(), self.dispatch);
        selection
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    #[command(flatten)]
    dispatches: DispatchArgs,
    /// Only these shader engines
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    engine: Vec<u32>,
    /// Only these waves of each dispatch, as annotate --list-waves numbers them: 3, 5-8, slowest, median
    #[arg(long, value_name = "WAVE,...", value_delimiter = ',')]
    wave: Vec<WaveChoice>,
    /// Only this loop: main, or the address of its header, such as 0x1f40
    #[arg(long, value_name = "LOOP")]
    r#loop: Option<LoopChoice>,
    /// Only these iterations of it or of the main loop, counted from 1: 3, 3-5 or 3-
    #[arg(long, value_name = "RANGE", value_parser = parse_iterations)]
    iterations: Option<RangeInclusive<u64>>,
    /// Only these cycles of each engine's clock: 20000-30000 or 20000-
    #[arg(long, value_name = "RANGE", value_parser = parse_range)]
    cycles: Option<RangeInclusive<u64>>,
}

impl ScopeArgs {
    pub fn scope(&self) -> Scope {
        let mut scope = Scope::of(self.dispatches.selection());
        scope.engines = self.engine.clone();
        scope.waves = self.wave.clone();
        scope.r#loop = self.r#loop;
        scope.iterations = self.iterations.clone();
        scope.cycles = self.cycles.clone();
        scope
    }
}

/// The options of a command that compares two captures, for choosing within the second.
#[derive(clap::Args)]
#[command(next_help_heading = "Scope")]
pub struct SecondScopeArgs {
    /// In B, this in place of --kernel
    #[arg(long, value_name = "TEXT")]
    kernel_b: Option<String>,
    /// In B, this in place of --dispatch
    #[arg(long, value_name = "N")]
    dispatch_b: Option<DispatchNumber>,
}

impl SecondScopeArgs {
    pub fn are_given(&self) -> bool {
        self.kernel_b.is_some() || self.dispatch_b.is_some()
    }

    /// The scope of the second capture, given that of the first.
    pub fn scope(&self, mut scope: Scope) -> Scope {
        scope.dispatches.kernel = self.kernel_b.clone().or(scope.dispatches.kernel);
        scope.dispatches.dispatch = self.dispatch_b.or(scope.dispatches.dispatch);
        scope
    }
}
