//! What a user can ask for next, in the words of each front end.

use crate::FrontEnd;

/// Something that a user can ask for next. Each front end has its own way to ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// A check says what is wrong with the capture.
    Check,
    /// A check lists all the diagnostics, of which there are so many.
    AllDiagnostics(usize),
    /// A list has more rows.
    MoreRows,
    /// A table has so many more rows.
    Omitted(usize),
    /// One dispatch of a table is shown in full, and another can be.
    ChooseDispatch,
    /// Dispatches that share a number are told apart by their paths.
    NarrowPath,
    /// Kernels of different names can be compared.
    PairKernels,
    /// Unit utilisation and hidden latency can be measured.
    HiddenLatency,
    /// The streamed counters can be named.
    NameCounters,
    /// The costs of every instruction can be shown.
    Listing,
    /// Other edits can be replayed.
    WhatIf,
    /// Edits can be tried together.
    CombineEdits,
    /// With the GPU, the clock or both, the work can be given for the whole GPU.
    WholeGpu {
        /// Whether the GPU is missing.
        gpu: bool,
        /// Whether the clock is.
        clock: bool,
    },
}

impl Hint {
    /// The hint for a user of `front`.
    pub fn words(self, front: FrontEnd) -> String {
        let pick = |command_line: &'static str, python| match front {
            FrontEnd::CommandLine => command_line,
            FrontEnd::Python => python,
        };
        let top = pick("--top", "top=");
        match self {
            Self::Check => format!("{} says why", pick("`wavesight check`", "`.check()`")),
            Self::AllDiagnostics(total) => match front {
                FrontEnd::CommandLine => format!("`wavesight check --top {total}` lists all"),
                FrontEnd::Python => "`.check()` lists all".into(),
            },
            Self::MoreRows => format!("More with {top}."),
            Self::Omitted(rows) => {
                format!("{} more with {top}.", crate::layout::number(rows as u64))
            }
            Self::ChooseDispatch => format!(
                "One is shown in full; choose another with {}.",
                pick("--dispatch or --kernel", "dispatch= or kernel= in `wavesight.open`")
            ),
            Self::NarrowPath => format!(
                "Where numbers repeat, give that one's folder or .att files {}.",
                pick("as PATH", "to `wavesight.open`")
            ),
            Self::PairKernels => format!(
                "choose with {}",
                pick("--kernel and --kernel-b", "kernel= in each `wavesight.open`")
            ),
            Self::HiddenLatency => format!(
                "{} adds unit utilisation and hidden latency.",
                pick("--hidden-latency", "hidden_latency=True")
            ),
            Self::NameCounters => {
                format!("A trace does not name them; {} does.", pick("--counters", "counters="))
            }
            Self::WholeGpu { gpu, clock } => {
                let (gpu_option, clock_option) = (pick("--gpu", "gpu="), pick("--clock", "clock="));
                match (gpu, clock) {
                    (true, true) => {
                        format!("{gpu_option} and {clock_option} give the whole GPU's rates.")
                    }
                    (true, false) => format!("{gpu_option} gives the whole GPU's rates."),
                    (false, _) => format!("{clock_option} gives the whole GPU's rates."),
                }
            }
            Self::WhatIf => {
                format!("{} tries every edit.", pick("`wavesight what-if`", "what_if()"))
            }
            Self::CombineEdits => {
                format!("{} tries a combination.", pick("Repeating --edit", "Naming several edits"))
            }
            Self::Listing => format!(
                "{} with these costs; {top} lengthens the lists.",
                pick(
                    "`wavesight annotate` shows the listing",
                    "`.table(\"code\")` has the listing"
                )
            ),
        }
    }
}
