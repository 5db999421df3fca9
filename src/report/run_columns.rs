//! The columns of `runs.csv`, after those of the axes.

use crate::engine::RunResult;
use crate::scenario::Caps;
use crate::sweep::Figure::{self, Count, Share, Time, Usd};

/// One value of a run's row.
#[derive(Clone, Copy)]
pub enum Field {
    Word(&'static str),
    Number(Figure),
}

/// Lists each column's name beside its value, so that the two cannot get out of step.
macro_rules! columns {
    (|$run:ident, $result:ident, $caps:ident| $($name:literal => $field:expr,)*) => {
        const NAMES: &[&str] = &[$($name),*];

        /// Shows `each` a run's values, in the order of [`names`].
        #[inline]
        pub fn fields($run: u64, $result: &RunResult, $caps: &Caps, mut each: impl FnMut(Field)) {
            $(each($field.into());)*
            for phase in &$result.phases {
                each(Count(phase.finished).into());
                each(Usd(phase.spent).into());
            }
        }
    };
}

columns! {
    |run, result, caps|
    "run" => Count(run),
    "outcome" => result.outcome().name(),
    "spent_usd" => Usd(result.spent),
    "tokens" => Count(result.totals.billed.tokens.0 as u64),
    "recorded_usd" => Usd(result.recorded),
    "overshoot_usd" => Usd(caps.overshoot(result.spent)),
    "wasted_usd" => Usd(result.totals.wasted),
    "duration_s" => Time(result.duration),
    "planned" => Count(result.planned()),
    "finished" => Count(result.finished()),
    "failed" => Count(result.totals.failed),
    "refused" => Count(result.totals.refused),
    "stopped" => Count(result.totals.stopped),
    "started" => Count(result.started),
    "peak" => Count(result.peak),
    "refusals" => Count(result.refusals()),
    "refusals_workers" => Count(result.totals.refusals[0]),
    "refusals_usd" => Count(result.totals.refusals[1]),
    "refusals_tokens" => Count(result.totals.refusals[2]),
    "refusals_held" => Count(result.totals.refusals[3]),
    "fallbacks" => Count(result.totals.fallbacks),
    "coverage" => Share(result.coverage()),
    "stop" => result.totals.stop.name(),
    "requests" => Count(result.totals.requests),
    "rate_limited" => Count(result.totals.rate_limited),
    "truncated" => Count(result.totals.truncated),
    "cache_read_tokens" => Count(result.totals.cache_read.0 as u64),
    "cache_write_tokens" => Count(result.totals.cache_write.0 as u64),
}

pub fn names(phases: &[String]) -> impl Iterator<Item = String> {
    let of_phases =
        phases.iter().flat_map(|phase| [format!("{phase}.finished"), format!("{phase}.spent_usd")]);
    NAMES.iter().map(|&name| name.to_owned()).chain(of_phases)
}

impl From<Figure> for Field {
    fn from(figure: Figure) -> Self {
        Self::Number(figure)
    }
}

impl From<&'static str> for Field {
    fn from(word: &'static str) -> Self {
        Self::Word(word)
    }
}
