//! Why a query has no answer.

use std::fmt;

use wavesight_analysis::check::{Diagnostic, python_string};
use wavesight_analysis::replay::EditError;
use wavesight_capture::DispatchNumber;
use wavesight_model::ScopeError;

use crate::choices::{self, Choice};
use crate::{FrontEnd, Hint, Warning};

const CAUSES_LISTED: usize = 10;

/// Why a query has no answer. It displays in the words of the command line.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The selection leaves no dispatch.
    NoMatch {
        /// The text that a kernel's name had to contain.
        kernel: Option<String>,
        /// The dispatch that was asked for.
        dispatch: Option<DispatchNumber>,
        /// The dispatches that the capture has.
        available: Vec<Choice>,
    },
    /// Not one trace could be read.
    NoTrace {
        /// The reasons.
        diagnostics: Vec<Diagnostic>,
    },
    /// A file has changed since the capture was opened.
    Changed(wavesight_capture::Error),
    /// A capture has no instruction to compare.
    NothingMeasured {
        /// What is wrong with the captures.
        warnings: Vec<Warning>,
    },
    /// Two captures have no kernel in common.
    NoCommonKernel {
        /// The kernels of each.
        kernels: [Vec<String>; 2],
        /// What is wrong with the captures.
        warnings: Vec<Warning>,
    },
    /// No variant has a kernel.
    NothingToRank {
        /// Why not, for each variant.
        causes: Vec<String>,
        /// What is wrong with the captures.
        warnings: Vec<Warning>,
    },
    /// The scope holds nothing.
    EmptyScope {
        /// Why not.
        cause: ScopeError,
        /// What is wrong with the capture.
        warnings: Vec<Warning>,
    },
    /// An edit that was asked for cannot be tried.
    Edit(EditError),
    /// No dispatch can have run on the GPU that the user named.
    OtherGpu {
        /// What the capture says of its GPU.
        target: String,
    },
    /// One of several captures gave an error.
    InCapture {
        /// What the user calls that capture.
        name: String,
        /// Its error.
        cause: Box<Self>,
    },
}

impl Error {
    /// Says which of several captures is at fault, unless the error already names its files.
    pub fn in_capture(self, name: &str) -> Self {
        match self {
            Self::NoTrace { .. } => self,
            _ => Self::InCapture { name: name.into(), cause: self.into() },
        }
    }

    /// The damage that was met on the way, which may explain the error.
    pub fn warnings(&self) -> &[Warning] {
        match self {
            Self::NothingMeasured { warnings }
            | Self::NoCommonKernel { warnings, .. }
            | Self::NothingToRank { warnings, .. }
            | Self::EmptyScope { warnings, .. } => warnings,
            Self::InCapture { cause, .. } => cause.warnings(),
            _ => &[],
        }
    }

    /// The error and what to do about it, for a user of `front`.
    pub fn words(&self, front: FrontEnd) -> String {
        use ScopeError::{Empty, NoCode, NoInstructions, NoSuchWave};
        match self {
            Self::NoMatch { kernel, dispatch, available } => {
                let given =
                    [("kernel", kernel.clone()), ("dispatch", dispatch.map(|n| n.to_string()))];
                let asked = given.into_iter().filter_map(|(name, value)| match front {
                    FrontEnd::CommandLine => Some(format!(" --{name} {}", value?)),
                    FrontEnd::Python => Some(format!(" {name}={}", python_string(&value?))),
                });
                let asked = String::from_iter(asked);
                let available = choices::list(available, front);
                format!("no dispatch matches{asked}; the capture has:{available}")
            }
            Self::NoTrace { diagnostics } => {
                let causes =
                    diagnostics.iter().map(|one| format!("{}: {}\n", one.file, one.message));
                let remedy = diagnostics.first().map(|first| first.remedy.words(front).to_owned());
                causes.take(CAUSES_LISTED).chain(remedy).collect()
            }
            Self::Changed(cause) => cause.to_string(),
            Self::Edit(cause) => cause.to_string(),
            Self::OtherGpu { target } => {
                format!("the capture ({target}) cannot have run on the GPU that was named")
            }
            Self::NothingMeasured { .. } => {
                format!("no wave can be measured; {}", Hint::Check.words(front))
            }
            Self::NoCommonKernel { kernels, .. } => {
                let [before, after] = kernels.each_ref().map(choices::kernels);
                let hint = Hint::PairKernels.words(front);
                format!("no kernel is in both captures; {hint}\nA: {before}\nB: {after}")
            }
            Self::NothingToRank { causes, .. } => {
                let causes = causes.iter().take(CAUSES_LISTED).map(|cause| format!("\n{cause}"));
                format!("no variant has a kernel to rank{}", String::from_iter(causes))
            }
            Self::EmptyScope { cause, .. } => match (cause, front) {
                (NoInstructions | NoCode, _) => format!("{cause}; {}", Hint::Check.words(front)),
                (NoSuchWave { .. } | Empty { .. }, FrontEnd::CommandLine) => {
                    format!("{cause} (see `wavesight annotate --list-waves`)")
                }
                _ => cause.to_string(),
            },
            Self::InCapture { name, cause } => format!("{name}: {}", cause.words(front)),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words(FrontEnd::CommandLine))
    }
}

impl std::error::Error for Error {}
