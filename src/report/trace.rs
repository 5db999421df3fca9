//! One run's events as files.
