//! Variants side by side, at one value of every other axis.

use super::money;
use super::picks::is_reliable;
use crate::decide::paired::{self, Difference, Kept, Pair};
use crate::report::words::count;
use crate::scenario::describe;
use crate::sweep::{Results, Sweep, SweepError, plan};
use crate::units::{Nanos, Usd, percent};

/// Only the first so many variants are compared.
const MOST_VARIANTS: usize = 24;

/// The first variant against each of the others.
pub struct Comparison {
    /// The first variant's cell.
    pub baseline: usize,
    /// The others'.
    pub pairs: Vec<Pair>,
    /// What was compared with what, and where.
    pub method: String,
    /// Whether any of them has chance in it.
    has_chance: bool,
}

/// A difference in words.
pub struct Gap {
    /// `$0.120 cheaper`.
    pub verdict: String,
    /// `95% interval −$0.125 to −$0.115`. It is empty where nothing is left to chance.
    pub interval: String,
    /// Whether chance does not explain it.
    pub is_clear: bool,
}

/// Where on the other axes the most variants finish, so that none looks cheap because a cap starves it.
/// Among equals it is the place of `focus`, and otherwise the quickest without plan B.
fn fairest_place(results: &Results, variants: usize, places: usize, focus: usize) -> usize {
    let key = |&place: &usize| {
        let rows = || (0..variants).map(|variant| &results.rows[variant * places + place]);
        let unreliable = || rows().filter(|row| !is_reliable(row));
        let undone: u64 = unreliable().map(|row| ((1.0 - row.coverage_mean) * 1e3) as u64).sum();
        let on_plan_b = rows().filter(|row| row.fallback_rate > 0.0).count();
        let time: i128 = rows().map(|row| i128::from(row.duration.mean.0)).sum();
        (unreliable().count(), undone, on_plan_b, place != focus % places, time)
    };
    (0..places).min_by_key(key).unwrap_or(0)
}

impl Comparison {
    pub(super) fn of(
        sweep: &Sweep,
        kept: &Kept,
        results: &Results,
        focus: usize,
    ) -> Result<Option<Self>, SweepError> {
        let all = paired::variants(&results.axes);
        if all < 2 {
            return Ok(None);
        }
        let (variants, places) = (all.min(MOST_VARIANTS), results.rows.len() / all);
        let baseline = fairest_place(results, variants, places, focus);
        let cells: Vec<usize> = (0..variants).map(|variant| variant * places + baseline).collect();
        let plans = cells.iter().map(|&cell| plan(sweep.grid(), cell)).collect::<Result<Vec<_>, _>>()?;
        let has_chance = plans.iter().any(|plan| plan.has_chance());
        let has_one_seed = plans.iter().all(|plan| plan.scenario().seed == plans[0].scenario().seed);

        let which = if variants < all { format!("the next {}", variants - 1) } else { "each".to_owned() };
        let mut method = format!("{which} against “{}”", results.axes[0].values[0].label);
        if has_chance {
            let luck = if has_one_seed { "on the same luck" } else { "but with different seeds" };
            method += &format!(", run by run {luck} ({})", count(sweep.runs(), "run"));
        }
        if results.axes.len() > 1 {
            method += &format!(", at {}", describe(&results.axes[1..], baseline));
        }
        let pairs = paired::compare(sweep, kept, baseline, &cells[1..])?;
        Ok(Some(Self { baseline, pairs, method, has_chance }))
    }

    /// The differences in bill and in time.
    pub fn gaps(&self, pair: &Pair) -> [Gap; 2] {
        [
            self.gap(pair.spent, |usd| usd.0, |steps| money(Usd(steps)), ["bill", "cheaper", "dearer"]),
            self.gap(
                pair.duration,
                |time| time.0,
                |steps| Nanos(steps).to_string(),
                ["time", "faster", "slower"],
            ),
        ]
    }

    fn gap<T: Copy>(
        &self,
        difference: Difference<T>,
        steps: fn(T) -> i64,
        show: fn(i64) -> String,
        [noun, less, more]: [&str; 3],
    ) -> Gap {
        if difference.lower + difference.higher == 0 {
            return Gap { verdict: format!("the same {noun}"), interval: String::new(), is_clear: false };
        }
        let mean = steps(difference.mean);
        let amount = format!("{} {}", show(mean.abs()), if mean < 0 { less } else { more });
        let signed = |steps: i64| format!("{}{}", if steps < 0 { '−' } else { '+' }, show(steps.abs()));
        match difference.interval.map(|(low, high)| (steps(low), steps(high))) {
            _ if !self.has_chance => Gap { verdict: amount, interval: String::new(), is_clear: true },
            None => {
                Gap { verdict: amount, interval: "one run gives no interval".to_owned(), is_clear: false }
            }
            Some((low, high)) => {
                let is_clear = low > 0 || high < 0;
                Gap {
                    verdict: if is_clear { amount } else { format!("no clear difference in {noun}") },
                    interval: format!("95% interval {} to {}", signed(low), signed(high)),
                    is_clear,
                }
            }
        }
    }

    pub(super) fn lines(&self, results: &Results) -> Vec<(&'static str, String)> {
        let caveat = |who: &str, cell: usize| match results.rows[cell].complete.value() {
            share if share >= super::RELIABLE => String::new(),
            0.0 => format!("; {who} is never complete"),
            share => format!("; {who} is complete in only {} of runs", percent(share)),
        };
        let line = |pair: &Pair| {
            let gaps = self.gaps(pair).map(|Gap { verdict, interval, .. }| {
                if interval.is_empty() { verdict } else { format!("{verdict} ({interval})") }
            });
            (
                "",
                format!("{}: {}{}", variant_of(results, pair.cell), gaps.join(", "), caveat("it", pair.cell)),
            )
        };
        let first = ("variants", format!("{}{}", self.method, caveat("that one", self.baseline)));
        std::iter::once(first).chain(self.pairs.iter().map(line)).collect()
    }
}

/// The name of a cell's variant.
pub fn variant_of(results: &Results, cell: usize) -> &str {
    let variants = &results.axes[0].values;
    &variants[cell / (results.rows.len() / variants.len())].label
}
