//! What `fit` read.
