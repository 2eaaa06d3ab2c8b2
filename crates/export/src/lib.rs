//! Writes thread-trace results in other tools' formats.
