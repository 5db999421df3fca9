//! A sweep's files, in memory.

use super::conclusion::Conclusion;
use super::error::Error;
use crate::report::csv::write_summary;
use crate::scenario::Grid;
#[cfg(feature = "charts")]
use crate::{report::charts::View, report::html::Report, sweep::Sweep};
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Which files a sweep makes.
#[derive(clap::Args, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// Also write runs.csv, with a row for each run
    #[arg(long)]
    pub per_run: bool,
    /// Write CSV only: no charts and no report
    #[cfg(feature = "charts")]
    #[arg(long)]
    pub no_charts: bool,
    /// The axis along the bottom of the charts [default: a dollar cap]
    #[cfg(feature = "charts")]
    #[arg(long, value_name = "KEY")]
    x: Option<String>,
    /// The axis for the charts' rows and curves [default: concurrency]
    #[cfg(feature = "charts")]
    #[arg(long, value_name = "KEY")]
    y: Option<String>,
}

#[cfg(feature = "charts")]
impl Outputs {
    /// What the charts show, if there are to be any. A bad `--x` or `--y` is an error in any case.
    pub fn view(&self, grid: &Grid) -> Result<Option<View>> {
        let view = View::choose(grid.axes(), self.x.as_deref(), self.y.as_deref())?;
        Ok((!self.no_charts).then_some(view))
    }
}

/// A finished sweep. Its files are made when they are asked for.
pub struct Swept {
    pub(crate) grid: Grid,
    pub(crate) conclusion: Conclusion,
    pub(crate) outputs: Outputs,
    pub(crate) runs_csv: Option<Vec<u8>>,
}

impl Swept {
    /// The text of `summary.csv`.
    pub fn summary_csv(&self) -> Result<String, Error> {
        let mut bytes = Vec::new();
        write_summary(&self.conclusion.results, &mut bytes).map_err(anyhow::Error::from)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The text of `runs.csv`, if it was asked for and not written to a folder.
    pub fn runs_csv(&self) -> Option<&str> {
        str::from_utf8(self.runs_csv.as_ref()?).ok()
    }

    /// The names and texts of the SVG charts and of `report.html`.
    #[cfg(feature = "charts")]
    pub fn drawings(&self) -> Result<Vec<(String, String)>, Error> {
        let draw = || -> Result<_> {
            let Some(view) = self.outputs.view(&self.grid)? else { return Ok(Vec::new()) };
            let sweep = Sweep::new(&self.grid)?;
            let Report { charts, page } = Report::of(&self.conclusion.findings(&sweep)?, &view)?;
            let charts = charts.into_iter().map(|chart| (format!("{}.svg", chart.name), chart.svg));
            Ok(charts.chain([("report.html".to_owned(), page)]).collect())
        };
        Ok(draw()?)
    }
}
