//! Runs the `wavesight` program as a user would.

mod captures;
mod code_objects;
mod report;
mod schema;
