//! The viewer: its page, the replies that the page asks for, and their server.
//!
//! | Item | Job |
//! |---|---|
//! | [`Viewer`] | One [`Subject`], or two to compare; decodes what is asked about, once |
//! | [`Server`] | Serves the page and its replies on loopback, behind a token |
//! | [`html`] | The same page with its replies, as one file |
//!
//! The page is in `web/`, and its types are generated from the table in `routes`. The `replies`
//! about time read the model's store of every executed instruction.
//!
//! ```
//! use wavesight_capture::{Capture, Options};
//! use wavesight_view::{Subject, Viewer, html};
//!
//! let capture = Capture::open(&["../../examples/gemm".into()], &Options::default())?;
//! let viewer = Viewer::new(Subject::new("gemm", &capture));
//! assert!(viewer.health().all(|health| health.sound));
//! let page = html::page(&viewer, &html::Window::default())?;
//! assert!(page.text.contains("s_waitcnt vmcnt(1)"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assets;
pub mod html;
mod inline;
mod labels;
mod refusal;
mod replies;
mod request;
mod routes;
mod server;
mod token;
mod viewer;

pub use routes::page_schema;
pub use server::Server;
pub use viewer::{Subject, Viewer};
