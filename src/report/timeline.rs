//! One run's timeline.
