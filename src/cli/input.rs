//! Reading scenarios from the disk, or from standard input.

use super::disk::Disk;
use super::terminal::Terminal;
use crate::api::input;
use crate::scenario::{Grid, Overrides, Source};
use anyhow::Result;
use std::path::Path;

pub use input::{PriceList, Shared, decoded, read_text};

pub fn read_grid(path: &Path, overrides: &Overrides) -> Result<Grid> {
    input::read_grid(path, overrides, Terminal::default().host())
}

/// Parses a scenario whose samples and arrivals are found from this folder.
pub fn parse_grid(source: Source, folder: &Path, overrides: &Overrides) -> Result<Grid> {
    input::parse_grid(source, folder, overrides, &Disk)
}
