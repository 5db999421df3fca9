//! What makes one run worse than another.

use crate::engine::{RunResult, Stop};
use crate::report::run_columns::{self, Entry};
use crate::scenario::{Caps, Scenario, unknown};
use crate::sweep::Figure;

/// What `summary.csv` puts after the name of a column of `runs.csv`.
const STATISTICS: [&str; 8] = ["_mean", "_max", "_p05", "_p50", "_p95", "_p99", "_lo", "_hi"];
/// Shares in `summary.csv`, and the column of `runs.csv` behind each.
const SHARES: [(&str, &str); 8] = [
    ("overshoot_prob", "overshoot_usd"),
    ("complete_prob", "outcome"),
    ("halted_prob", "stop"),
    ("deadlock_prob", "stop"),
    ("refusal_rate", "refused"),
    ("failure_rate", "failed"),
    ("stopped_rate", "stopped"),
    ("fallback_rate", "fallbacks"),
];

/// An order of runs, by one column of `runs.csv`.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// The column's name.
    pub column: String,
    index: usize,
    more_is_better: bool,
}

impl Ranking {
    /// By this column of `runs.csv`, or by the one that this column of `summary.csv` sums up.
    pub fn by(name: &str, scenario: &Scenario) -> Result<Self, String> {
        let names: Vec<String> = run_columns::names(scenario).collect();
        // The columns before `outcome` say which run it is, and nothing of how it went.
        let first = names.iter().take_while(|name| *name != "outcome").count();
        let position =
            |name: &str| names.iter().position(|known| known == name).filter(|&index| index >= first);
        let name = name.trim();
        let stem = STATISTICS.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        let behind = SHARES.iter().find(|(share, _)| *share == stem).map_or(stem, |(_, column)| column);
        let Some(index) = position(name).or_else(|| position(behind)) else {
            return Err(match stem {
                "on_time_prob" => "a run can be incomplete or late: choose `outcome` or `duration_s`".into(),
                _ => unknown("column", name, names[first..].iter().map(String::as_str)),
            });
        };
        let column = names[index].clone();
        let more_is_better = matches!(&column[..], "coverage" | "finished" | "cache_read_tokens")
            || column.ends_with(".finished");
        Ok(Self { column, index, more_is_better })
    }

    /// What the worst run has: `the lowest coverage`.
    pub fn superlative(&self) -> String {
        let most = match &self.column[..] {
            "outcome" | "stop" => "worst",
            _ if self.more_is_better => "lowest",
            _ => "highest",
        };
        format!("the {most} {}", self.column)
    }

    /// A number that is higher for a worse run.
    pub fn badness(&self, scenario: &Scenario, result: &RunResult, caps: &Caps) -> i64 {
        let (mut index, mut amount, hangs) = (0, 0, result.totals.stop == Stop::Deadlock);
        run_columns::fields(scenario, 0, result, caps, |entry| {
            if index == self.index {
                amount = match entry {
                    // A job that hangs is worse than any that ends, and takes longer.
                    _ if hangs && ["outcome", "duration_s"].contains(&&self.column[..]) => i64::MAX,
                    Entry::Word(_) if self.column == "outcome" => result.outcome() as i64,
                    Entry::Word(_) | Entry::Name(_) => {
                        i64::from(result.totals.stop != Stop::Done)
                            + 2 * i64::from(result.totals.stalled.is_some())
                    }
                    Entry::Number(Figure::Usd(usd)) => usd.0,
                    Entry::Number(Figure::Time(time)) => time.0,
                    Entry::Number(Figure::Count(count)) => count as i64,
                    // To the places that `runs.csv` has, so that shares that read the same there are equal.
                    Entry::Number(Figure::Share(share) | Figure::Mean(share)) => (share * 1e12 + 0.5) as i64,
                };
            }
            index += 1;
        });
        if self.more_is_better { -amount } else { amount }
    }
}
