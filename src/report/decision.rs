//! What `solve` and `check` found.
