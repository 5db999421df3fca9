//! A scenario from logged workers.
