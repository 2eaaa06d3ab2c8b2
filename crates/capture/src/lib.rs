//! Finds the files of a thread-trace capture and streams its placed waves.
