//! A backtest in words, JSON and CSV, and as a chart.

#[cfg(feature = "charts")]
mod chart;

use super::csv::inert;
use super::json::Object;
use super::words::{count, labelled};
use crate::forecast::backtest::{Backtest, Errors, Score, Split, Subject, Trial};
use crate::units::{Usd, grouped, percent, write_decimal};
use serde_json::{Value, json};

/// An interval that holds in fewer trials than this is called too narrow.
const LEAST_HELD: f64 = 0.8;
/// A log with room for fewer separate trials than this says little.
const FEW_SEPARATE: usize = 10;

/// A backtest with its trials played.
pub struct Report<'a> {
    /// What was tried.
    pub backtest: &'a Backtest<'a>,
    /// What came of it.
    pub trials: &'a [Trial],
}

fn title(split: Split) -> &'static str {
    match split {
        Split::Random => "Random splits",
        Split::PastToFuture => "Past to future",
    }
}

fn errors_in_words(errors: Errors) -> String {
    format!("median {:+.1}%, median absolute {:.1}%", 100.0 * errors.signed, 100.0 * errors.absolute)
}

impl Report<'_> {
    /// Of one split, in one subject or in all.
    fn score(&self, split: Split, subject: Option<usize>) -> Score {
        let is_wanted =
            |trial: &&Trial| trial.split == split && subject.is_none_or(|only| only == trial.subject);
        Score::of(self.trials.iter().filter(is_wanted))
    }

    fn label(&self, subject: &Subject) -> &str {
        &self.backtest.log().phases[subject.phase]
    }

    /// What each trial does.
    fn method(&self) -> String {
        let subjects = self.backtest.subjects();
        let size = |of: fn(&Subject) -> usize| {
            let (least, most) = subjects
                .iter()
                .map(of)
                .fold((usize::MAX, 0), |(least, most), size| (least.min(size), most.max(size)));
            if least == most { grouped(most) } else { format!("{} to {}", grouped(least), grouped(most)) }
        };
        let logged = grouped(subjects.iter().map(|subject| subject.positions.len()).sum::<usize>());
        let within = match subjects.len() {
            1 => String::new(),
            phases => format!(", within one of {phases} phases"),
        };
        let (pilot, workers) = (size(|subject| subject.pilot), size(|subject| subject.workers));
        format!(
            "Each trial fits on {pilot} of {logged} logged workers and predicts the bill of {workers} more{within}."
        )
    }

    /// What a reader should know before trusting the figures, or a forecast from this log.
    fn cautions(&self) -> Vec<String> {
        let subjects = self.backtest.subjects();
        let separate: usize =
            subjects.iter().map(|subject| subject.positions.len() / (subject.pilot + subject.workers)).sum();
        let left_out = self.backtest.log().phases.len() - subjects.len();
        let [random, forward] = Split::ALL.map(|split| self.score(split, None).held.value() < LEAST_HELD);
        let cautions = [
            (left_out > 0).then(|| format!("Left out for having too few workers: {}.", count(left_out as u64, "phase"))),
            (separate < FEW_SEPARATE).then(|| {
                format!("Trials share workers: the log has room for only {}, so these shares are rough.", count(separate as u64, "separate trial"))
            }),
            random.then(|| "Intervals from a pilot of this size are too narrow for this work: fit on more workers.".to_owned()),
            (forward && !random).then(|| {
                "The log changes as it goes on, by more than a pilot shows: pick pilots at random from the whole job, or raise `drift`.".to_owned()
            }),
        ];
        cautions.into_iter().flatten().collect()
    }

    /// For the terminal.
    pub fn words(&self) -> String {
        let mut text = self.method() + "\n";
        for split in Split::ALL {
            let score = self.score(split, None);
            let share = |trials: u64| percent(trials as f64 / score.held.runs as f64);
            let (held, above, below) = (share(score.held.hits), share(score.above), share(score.below()));
            let lines = [
                (
                    "90% interval",
                    Some(format!("held in {held}; the bill was above it in {above}, below in {below}")),
                ),
                ("its width", score.width.map(|width| format!("median {} of the forecast", percent(width)))),
                ("bill error", score.bill.map(errors_in_words)),
                ("time error", score.time.map(|time| errors_in_words(time) + ", over a worker's requests")),
            ];
            let lines: Vec<_> = lines.into_iter().filter_map(|(label, line)| Some((label, line?))).collect();
            text += &format!(
                "\n{}, {}\n{}",
                title(split),
                count(score.held.runs, "trial"),
                labelled("  ", &lines)
            );
        }
        let subjects = self.backtest.subjects();
        if subjects.len() > 1 {
            let line = |(index, subject)| {
                let [random, forward] =
                    Split::ALL.map(|split| percent(self.score(split, Some(index)).held.value()));
                (
                    self.label(subject).replace(['\n', '\t'], " "),
                    format!("{random} at random, {forward} past to future"),
                )
            };
            let lines: Vec<_> = subjects.iter().enumerate().map(line).collect();
            text += &format!("\nHeld, by phase\n{}", labelled("  ", &lines));
        }
        text.extend(self.cautions().into_iter().map(|caution| format!("\n{caution}\n")));
        text
    }

    fn scores(&self, subject: Option<usize>) -> Object {
        let score = |split| {
            let score = self.score(split, subject);
            let share = |trials: u64| trials as f64 / score.held.runs as f64;
            json!({
                "trials": score.held.runs,
                "held": score.held.value(),
                "above": share(score.above),
                "below": share(score.below()),
                "width": score.width,
                "bill_error": score.bill.map(|errors| errors.signed),
                "bill_absolute_error": score.bill.map(|errors| errors.absolute),
                "time_error": score.time.map(|errors| errors.signed),
                "time_absolute_error": score.time.map(|errors| errors.absolute),
            })
        };
        Split::ALL.into_iter().map(|split| (split.key().to_owned(), score(split))).collect()
    }

    /// The scores of all trials, and then of each phase.
    pub fn json(&self) -> Object {
        let phase = |(index, subject): (usize, &Subject)| {
            let sizes =
                [("logged", subject.positions.len()), ("pilot", subject.pilot), ("workers", subject.workers)];
            let mut object = Object::from_iter([("name".to_owned(), self.label(subject).into())]);
            object.extend(sizes.map(|(key, size)| (key.to_owned(), size.into())));
            object.extend(self.scores(Some(index)));
            Value::from(object)
        };
        let mut object = self.scores(None);
        object.insert("phases".into(), self.backtest.subjects().iter().enumerate().map(phase).collect());
        object.insert("cautions".into(), self.cautions().into());
        object
    }

    /// A row for each trial.
    pub fn write_csv(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let mut rows = csv::Writer::from_writer(out);
        rows.write_record([
            "split",
            "phase",
            "trial",
            "held",
            "real_usd",
            "forecast_usd_mean",
            "forecast_usd_p05",
            "forecast_usd_p95",
        ])?;
        for trial in self.trials {
            let phase = inert(self.label(&self.backtest.subjects()[trial.subject]));
            for cell in [trial.split.key(), &phase, &trial.number.to_string(), &trial.held().to_string()] {
                rows.write_field(cell)?;
            }
            rows.write_record(
                [trial.real, trial.forecast.mean, trial.forecast.p05, trial.forecast.p95].map(|usd| {
                    let mut cell = Vec::new();
                    write_decimal(&mut cell, usd.0, Usd::PLACES);
                    cell
                }),
            )?;
        }
        rows.flush()
    }
}
