//! The functions of `wavesight_code.h`, on which the C++ headers are built.
//!
//! | Module | Job |
//! |---|---|
//! | `object` | Opening a code object, and its symbols, sections and instructions |
//! | `source` | Source lines |
//! | `funcmap` | The table that names markers |
//! | `failure` | Statuses and messages |
//! | `arguments` | The caller's pointers and callbacks |
//!
//! # Safety
//!
//! Every function here has the same contract. A pointer is null, or valid for the type and size
//! that the header gives it; a `code` is one that was opened and not yet closed; and a callback
//! accepts the `userdata` beside it, and returns.

mod arguments;
mod failure;
mod funcmap;
mod object;
mod source;
