//! The `fansim` command.

fn main() {}
