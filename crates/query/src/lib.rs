//! Answers questions about a capture, and puts the answers into words. The command line, the Python
//! package and the viewer are thin layers on it.
//!
//! | Item | Job |
//! |---|---|
//! | [`Query`] | A capture and a scope, with a method for each question. None decodes a trace more than twice |
//! | [`Survey`], [`Folder`], [`OpenDispatch`], [`Timeline`], [`SlotTrack`] | What a query keeps, for a front end that asks many questions |
//! | [`Answer`], [`Warning`], [`Error`] | What those methods give |
//! | [`FrontEnd`] | Whether advice names flags of the command line or arguments in Python |
//! | [`report`], [`health`], [`diff`], [`what_if`],  [`compare`], [`choices`] | The words for each result |
//! | [`sheet`] | The sections and tables that hold those words, for the terminal and the page |
//! | [`layout`] | The one way to round and write each kind of figure |
//! | [`columns`], [`style`] | Tables, colours and safe text in a terminal |
//!
//! ```
//! use wavesight_capture::{Capture, Options};
//! use wavesight_model::Scope;
//! use wavesight_query::{Error, FrontEnd, Query};
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! let answer = Query::new(&capture, Scope::default()).dispatches()?;
//! assert_eq!((answer.value[0].summary.waves(), answer.warnings.len()), (8, 0));
//!
//! let mut scope = Scope::default();
//! scope.dispatches.kernel = Some("softmax".into());
//! let error = Query::new(&capture, scope).check(false).unwrap_err();
//! assert!(matches!(&error, Error::NoMatch { available, .. } if available.len() == 1));
//! assert!(error.words(FrontEnd::Python).starts_with("no dispatch matches kernel='softmax'"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
pub mod choices;
pub mod columns;
pub mod compare;
pub mod diff;
mod dispatch;
mod error;
mod folders;
pub mod health;
mod hint;
pub mod layout;
mod query;
mod rank;
pub mod report;
pub mod sheet;
mod slots;
pub mod style;
mod survey;
mod terminal;
mod timeline;
pub mod what_if;

pub use wavesight_analysis::check::FrontEnd;

pub use self::answer::{Answer, Checked, Listed, Warning, versioned};
pub use self::dispatch::OpenDispatch;
pub use self::error::Error;
pub use self::folders::Folder;
pub use self::hint::Hint;
pub use self::query::Query;
pub use self::slots::{MarkerSpan, SlotTrack};
pub use self::survey::Survey;
pub use self::timeline::Timeline;
