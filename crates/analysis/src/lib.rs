//! Turns the waves of a thread trace into figures.
