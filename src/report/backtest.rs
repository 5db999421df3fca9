//! A backtest in words, JSON and CSV, and as a chart.

#[cfg(feature = "charts")]
mod chart;

use super::csv::inert;
use super::json::Object;
use super::words::{count, labelled};
use crate::forecast::backtest::{Backtest, Errors, Outcome, Score, Split, Subject, Trial};
use crate::units::{Nanos, Usd, grouped, percent, write_decimal};
use serde_json::Value;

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

fn coverage_in_words(score: Score, amount: &str) -> String {
    let share = |trials: u64| percent(trials as f64 / score.held.runs as f64);
    let (held, above, below) = (share(score.held.hits), share(score.above), share(score.below()));
    format!("held in {held}; the {amount} was above it in {above}, below in {below}")
}

fn coverage_json(score: Score) -> Object {
    let share = |trials: u64| Value::from(trials as f64 / score.held.runs as f64);
    let entries = [
        ("held", share(score.held.hits)),
        ("above", share(score.above)),
        ("above_p99", share(score.above_p99)),
        ("below", share(score.below())),
        ("width", score.width.into()),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn errors_json(amount: &str, errors: Option<Errors>) -> [(String, Value); 2] {
    [
        (format!("{amount}_error"), errors.map(|errors| errors.signed).into()),
        (format!("{amount}_absolute_error"), errors.map(|errors| errors.absolute).into()),
    ]
}

/// The real amount, and the forecast's mean and interval.
fn cells(outcome: Outcome<i64>, places: u32) -> [Vec<u8>; 4] {
    [outcome.real, outcome.forecast.mean, outcome.forecast.p05, outcome.forecast.p95].map(|steps| {
        let mut cell = Vec::new();
        write_decimal(&mut cell, steps, places);
        cell
    })
}

impl Report<'_> {
    /// Those of one split, in one subject or in all.
    fn trials(&self, split: Split, subject: Option<usize>) -> impl Iterator<Item = &Trial> + Clone {
        self.trials
            .iter()
            .filter(move |trial| trial.split == split && subject.is_none_or(|only| only == trial.subject))
    }

    /// Of the bill.
    fn score(&self, split: Split, subject: Option<usize>) -> Score {
        Score::of(self.trials(split, subject).map(|trial| trial.bill.map(Usd::as_f64)))
    }

    /// Each concurrency, with the score of the duration at it.
    fn duration_scores(&self, split: Split, subject: Option<usize>) -> impl Iterator<Item = (usize, Score)> {
        self.backtest.concurrencies().iter().enumerate().map(move |(place, &concurrency)| {
            let outcomes = self.trials(split, subject).map(|trial| trial.durations[place].map(Nanos::as_f64));
            (concurrency, Score::of(outcomes))
        })
    }

    fn time_errors(&self, split: Split, subject: Option<usize>) -> Option<Errors> {
        Errors::of(
            self.trials(split, subject).flat_map(|trial| trial.time_errors.iter().map(|&error| error.into())),
        )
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
                "The log changes as it goes on, by more than a pilot shows: take every k-th item of the job as the pilot, or raise `drift`.".to_owned()
            }),
        ];
        cautions.into_iter().flatten().collect()
    }

    /// For the terminal.
    pub fn words(&self) -> String {
        let mut text = self.method() + "\n";
        for split in Split::ALL {
            let score = self.score(split, None);
            let time = self.time_errors(split, None);
            let lines = [
                ("90% interval", Some(coverage_in_words(score, "bill"))),
                ("its width", score.width.map(|width| format!("median {} of the forecast", percent(width)))),
                ("bill error", score.errors.map(errors_in_words)),
                ("time error", time.map(|time| errors_in_words(time) + ", over a worker's requests")),
            ];
            let durations = self.duration_scores(split, None).map(|(concurrency, score)| {
                (format!("{} at once", grouped(concurrency)), coverage_in_words(score, "duration"))
            });
            let lines = lines.into_iter().filter_map(|(label, line)| Some((label.to_owned(), line?)));
            let lines: Vec<_> = lines.chain(durations).collect();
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
            let duration = |(concurrency, score): (usize, Score)| {
                let mut object = Object::from_iter([("max_concurrent".to_owned(), concurrency.into())]);
                object.extend(coverage_json(score).into_iter().chain(errors_json("duration", score.errors)));
                Value::from(object)
            };
            let mut object = Object::from_iter([("trials".to_owned(), score.held.runs.into())]);
            object.extend(coverage_json(score).into_iter().chain(errors_json("bill", score.errors)));
            object.extend(errors_json("time", self.time_errors(split, subject)));
            object.insert("durations".into(), self.duration_scores(split, subject).map(duration).collect());
            Value::from(object)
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
        let names = |unit: String| {
            [format!("real_{unit}")]
                .into_iter()
                .chain(["mean", "p05", "p95"].map(|end| format!("forecast_{unit}_{end}")))
        };
        let durations = self.backtest.concurrencies().iter().map(|concurrency| format!("s_at_{concurrency}"));
        let amounts = ["usd".to_owned()].into_iter().chain(durations).flat_map(names);
        rows.write_record(["split", "phase", "trial", "held"].map(String::from).into_iter().chain(amounts))?;
        for trial in self.trials {
            let phase = inert(self.label(&self.backtest.subjects()[trial.subject]));
            for cell in [trial.split.key(), &phase, &trial.number.to_string(), &trial.bill.held().to_string()]
            {
                rows.write_field(cell)?;
            }
            let durations =
                trial.durations.iter().flat_map(|time| cells(time.map(|time| time.0), Nanos::PLACES));
            rows.write_record(cells(trial.bill.map(|usd| usd.0), Usd::PLACES).into_iter().chain(durations))?;
        }
        rows.flush()
    }
}
