//! The columns of `runs.csv`, after those of the axes.

use crate::engine::RunResult;
use crate::scenario::{Caps, Scenario};
use crate::sweep::Figure::{self, Count, Share, Time, Usd};

/// One value of a run's row.
#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Word(&'static str),
    /// A user's own text.
    Name(&'a str),
    Number(Figure),
}

/// Lists each column's name beside its value, so that the two cannot get out of step.
macro_rules! columns {
    (|$result:ident, $caps:ident| $($name:literal => $field:expr,)*) => {
        const NAMES: &[&str] = &[$($name),*];

        /// Shows `each` a run's values, in the order of [`names`].
        #[inline]
        pub fn fields(scenario: &Scenario, run: u64, $result: &RunResult, $caps: &Caps, mut each: impl FnMut(Entry)) {
            each(Count(run).into());
            if let Some(traffic) = &scenario.traffic {
                each(Count($result.job.into()).into());
                each(Entry::Name(&traffic.tenants.name($result.tenant)));
                each(Time($result.arrived).into());
            }
            $(each($field.into());)*
            for phase in &$result.phases {
                each(Count(phase.finished).into());
                each(Usd(phase.spent).into());
            }
        }
    };
}

columns! {
    |result, caps|
    "outcome" => result.outcome().name(),
    "spent_usd" => Usd(result.spent),
    "tokens" => Count(result.totals.billed.tokens.0 as u64),
    "recorded_usd" => Usd(result.recorded),
    "overshoot_usd" => Usd(caps.overshoot(result.spent)),
    "wasted_usd" => Usd(result.totals.wasted),
    "duration_s" => Time(result.duration),
    "planned" => Count(result.planned()),
    "finished" => Count(result.finished()),
    "failed" => Count(result.totals.losses.failed.into()),
    "refused" => Count(result.totals.losses.refused.into()),
    "stopped" => Count(result.totals.losses.stopped.into()),
    "started" => Count(result.started),
    "peak" => Count(result.totals.peak.into()),
    "depth" => Count(result.totals.depth.into()),
    "refusals" => Count(result.refusals()),
    "refusals_workers" => Count(result.totals.refusals[0]),
    "refusals_usd" => Count(result.totals.refusals[1]),
    "refusals_tokens" => Count(result.totals.refusals[2]),
    "refusals_held" => Count(result.totals.refusals[3]),
    "refusals_slots" => Count(result.totals.refusals[4]),
    "fallbacks" => Count(result.totals.fallbacks),
    "escalated" => Count(result.totals.escalated.into()),
    "coverage" => Share(result.coverage()),
    "stop" => result.totals.stop.name(),
    "requests" => Count(result.totals.requests),
    "rate_limited" => Count(result.totals.rate_limited),
    "truncated" => Count(result.totals.truncated),
    "cache_read_tokens" => Count(result.totals.cache_read.0 as u64),
    "cache_write_tokens" => Count(result.totals.cache_write.0 as u64),
    "expired_cache_usd" => Usd(result.totals.expired_cache),
}

pub fn names(scenario: &Scenario) -> impl Iterator<Item = String> {
    let which: &[&str] =
        if scenario.traffic.is_some() { &["run", "job", "tenant", "arrived_s"] } else { &["run"] };
    let of_phase = |name: &str| [format!("{name}.finished"), format!("{name}.spent_usd")];
    let of_phases = scenario.phases.iter().flat_map(move |phase| of_phase(&phase.name));
    which.iter().chain(NAMES).map(|&name| name.to_owned()).chain(of_phases)
}

impl From<Figure> for Entry<'_> {
    fn from(figure: Figure) -> Self {
        Self::Number(figure)
    }
}

impl From<&'static str> for Entry<'_> {
    fn from(word: &'static str) -> Self {
        Self::Word(word)
    }
}
