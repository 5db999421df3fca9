//! What a sweep found, in a few sentences.

use super::words::{count, held_back, lost_to_429, share_of_runs, spread};
use crate::scenario::describe;
use crate::sweep::{Results, Summary};
use crate::units::{Usd, grouped, percent};

/// A configuration counts as reliable if at least this share of its runs is complete and on time.
const RELIABLE: f64 = 0.99;

/// `Contract review: 64 configurations × 1,000 runs`.
pub fn headline(results: &Results) -> String {
    let runs = results.rows.first().map_or(0, |row| row.runs);
    format!(
        "{}: {} × {}",
        results.name,
        count(results.rows.len() as u64, "configuration"),
        count(runs, "run")
    )
}

/// The findings, each with a short label.
pub fn findings(results: &Results) -> Vec<(&'static str, String)> {
    if let [only] = &results.rows[..] {
        return spread(only);
    }
    let reader = Reader(results);
    let mut lines = reader.completion();
    lines.extend(reader.overshoot());
    lines.extend(reader.losses());
    lines
}

fn cap(row: &Summary) -> Usd {
    row.intended.unwrap_or(Usd::UNLIMITED)
}

struct Reader<'a>(&'a Results);

impl Reader<'_> {
    fn settings(&self, cell: usize) -> String {
        describe(&self.0.axes, cell)
    }

    /// `12 of 64 configurations`.
    fn how_many(&self, test: impl Fn(&Summary) -> bool) -> String {
        format!(
            "{} of {} configurations",
            grouped(self.0.rows.iter().filter(|row| test(row)).count()),
            grouped(self.0.rows.len())
        )
    }

    /// The first of the rows that pass `test` with the least `key`.
    fn least<K: PartialOrd>(
        &self,
        test: impl Fn(&Summary) -> bool,
        key: impl Fn(&Summary) -> K,
    ) -> Option<(usize, &Summary)> {
        let rows = self.0.rows.iter().enumerate().filter(|(_, row)| test(row));
        rows.reduce(|best, next| if key(next.1) < key(best.1) { next } else { best })
    }

    /// The fastest of those within 1% of the lowest bill: a few cents are no reason to wait an hour.
    fn cheapest(&self, test: impl Fn(&Summary) -> bool) -> Option<(usize, &Summary)> {
        let lowest = self.least(&test, |row| row.spent.mean)?.1.spent.mean;
        let is_cheap = |row: &Summary| test(row) && row.spent.mean <= lowest + Usd(lowest.0 / 100);
        self.least(is_cheap, |row| (row.duration.mean, row.spent.mean, cap(row), row.peak_max))
    }

    fn portrait(&self, (cell, row): (usize, &Summary)) -> String {
        let plan_b = if row.fallback_rate > 0.0 { ", using plan B" } else { "" };
        format!("{}: median {} in {}{plan_b}", self.settings(cell), row.spent.p50, row.duration.p50)
    }

    fn completion(&self) -> Vec<(&'static str, String)> {
        let is_reliable = |row: &Summary| row.on_time.value() >= RELIABLE;
        let on_time = if self.0.rows.iter().any(|row| row.deadline.is_some()) { " on time" } else { "" };
        let mut lines = vec![(
            "complete",
            format!(
                "{} finish the whole job{on_time} in at least {} of runs",
                self.how_many(is_reliable),
                percent(RELIABLE)
            ),
        )];
        let cheapest = self.cheapest(is_reliable);
        let fastest =
            self.least(is_reliable, |row| (row.duration.mean, row.spent.mean, cap(row), row.peak_max));
        let closest = self
            .least(|_| true, |row| (-row.on_time.value(), -row.coverage_mean, row.duration.mean, cap(row)));
        if let Some((cheapest, fastest)) = cheapest.zip(fastest) {
            lines.push(("  cheapest", self.portrait(cheapest)));
            let without = self.cheapest(|row| is_reliable(row) && row.fallback_rate == 0.0);
            lines.extend(
                without
                    .filter(|_| cheapest.1.fallback_rate > 0.0)
                    .map(|best| ("  no plan B", self.portrait(best))),
            );
            lines.extend((fastest.0 != cheapest.0).then(|| ("  fastest", self.portrait(fastest))));
        } else if let Some((cell, row)) = closest {
            lines.push(("  closest", format!("{}: in {}", self.settings(cell), share_of_runs(row.on_time))));
        }
        if let Some((cell, row)) = cheapest.or(closest) {
            let causes = held_back(row.waited_mean, row.duration.mean);
            lines.extend(causes.map(|causes| ("held back", format!("{}: by {causes}", self.settings(cell)))));
        }
        lines
    }

    fn overshoot(&self) -> Vec<(&'static str, String)> {
        let overshoots = |row: &Summary| row.overshot.hits > 0;
        let likeliest = self.least(overshoots, |row| (-row.overshot.value(), -row.overshoot.max.0));
        let Some(((likeliest, often), (largest, far))) =
            likeliest.zip(self.least(overshoots, |row| -row.overshoot.max.0))
        else {
            let text = match self.0.rows.iter().find(|row| row.intended.is_some()) {
                Some(row) => format!(
                    "none seen, which leaves a chance of up to {} in each",
                    percent(row.overshot.interval().1)
                ),
                None => "not measured: set max_usd or intended_usd".to_owned(),
            };
            return vec![("overshoot", text)];
        };
        vec![
            ("overshoot", format!("{} spend more than intended in some runs", self.how_many(overshoots))),
            (
                "  likeliest",
                format!("{}: in {} of runs", self.settings(likeliest), percent(often.overshot.value())),
            ),
            ("  largest", format!("{}: over by {}", self.settings(largest), far.overshoot.max)),
        ]
    }

    fn losses(&self) -> Vec<(&'static str, String)> {
        let loss = |verb: &str, rate: fn(&Summary) -> f64| match self
            .least(|row| rate(row) > 0.0, |row| -rate(row))
        {
            None => "none".to_owned(),
            Some((cell, row)) => {
                let (some, worst) = (self.how_many(|row| rate(row) > 0.0), percent(rate(row)));
                format!("{some} {verb} workers, up to {worst} of them ({})", self.settings(cell))
            }
        };
        let mut lines = vec![
            ("refusals", loss("refuse", |row| row.refusal_rate)),
            ("failures", loss("lose", |row| row.failure_rate)),
        ];
        if self.0.rows.iter().any(|row| row.stopped_rate > 0.0) {
            lines.push(("stopped", loss("cut off", |row| row.stopped_rate)));
        }
        if self.0.rows.iter().any(|row| row.lost_to_429_mean > 0.0) {
            lines.push((
                "429s",
                lost_to_429(&format!("workers in {}", self.how_many(|row| row.lost_to_429_mean > 0.0))),
            ));
        }
        lines
    }
}
