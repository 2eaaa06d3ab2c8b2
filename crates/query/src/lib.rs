//! Answers questions about a capture, and puts the answers into words. The command line, the Python
//! package and the viewer are thin layers on it.
//!
//! | Item | Job |
//! |---|---|
//! | [`Query`] | A capture and a selection of its dispatches, with a method for each question |
//! | [`Answer`], [`Warning`], [`Error`] | What those methods give |
//! | [`FrontEnd`] | Whether advice names flags of the command line or arguments in Python |
//! | [`report`], [`health`], [`diff`], [`choices`] | The words for each result |
//! | [`sheet`] | The sections and tables that hold those words, for the terminal and the page |
//! | [`layout`] | The one way to round and write each kind of figure |
//! | [`columns`], [`style`] | Tables, colours and safe text in a terminal |
//!
//! ```
//! use wavesight_capture::{Capture, Options, Selection};
//! use wavesight_query::{Error, FrontEnd, Query};
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! let answer = Query::new(&capture, Selection::default()).dispatches()?;
//! assert_eq!((answer.value[0].report.waves, answer.warnings.len()), (8, 0));
//!
//! let mut selection = Selection::default();
//! selection.kernel = Some("softmax".into());
//! let error = Query::new(&capture, selection).check(false).unwrap_err();
//! assert!(matches!(&error, Error::NoMatch { available, .. } if available.len() == 1));
//! assert!(error.words(FrontEnd::Python).starts_with("no dispatch matches kernel='softmax'"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
pub mod choices;
pub mod columns;
pub mod diff;
mod error;
pub mod health;
mod hint;
pub mod layout;
mod query;
pub mod report;
pub mod sheet;
pub mod style;
mod terminal;

pub use wavesight_analysis::check::FrontEnd;

pub use self::answer::{Answer, Checked, Listed, Warning, versioned};
pub use self::error::Error;
pub use self::hint::Hint;
pub use self::query::Query;
