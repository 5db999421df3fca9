//! Finding the worst run.
