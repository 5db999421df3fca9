//! Variants compared run by run.
