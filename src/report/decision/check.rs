//! What `check` found, in words and as JSON.

use super::remarks::left_undone;
use super::verdicts::{measured, verdict_lines, verdicts_json, word};
use crate::decide::check::{Change, Changes, Checked, Moved};
use crate::decide::require::{Judged, Status};
use crate::report::words::{count, labelled};
use crate::report::{assumed, json};
use crate::scenario::describe;
use crate::scenario::scalar::{decimal, nearest_f64};
use crate::units::{grouped, percent};
use serde_json::{Value, json};
use std::fmt;

/// So many configurations are shown in full.
const SHOWN: usize = 5;

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = count(self.rows.len() as u64, "configuration");
        let runs = count(self.rows[0].summary.runs, "run");
        writeln!(f, "{} {}: {size} × {runs}", if self.passed() { "ok" } else { "FAILED" }, self.file)?;
        if !self.requirements.list().is_empty() {
            self.write_verdicts(f)?;
            assumed::briefly(&self.assumed).lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        self.changes.as_ref().map_or(Ok(()), |changes| write_changes(changes, f))
    }
}

impl Checked {
    fn with_status(&self, status: Status) -> impl Iterator<Item = &Judged> {
        self.rows.iter().filter(move |row| row.status() == status)
    }

    fn write_verdicts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [met, undecided, missed] =
            [Status::Met, Status::Undecided, Status::Missed].map(|status| self.with_status(status).count());
        let mut shown: Vec<&Judged> = self.rows.iter().collect();
        if self.rows.len() > 1 {
            let [met, undecided, missed] = [met, undecided, missed].map(grouped);
            writeln!(f, "  requirements: met in {met}, missed in {missed}, undecided in {undecided}")?;
            shown = self.with_status(Status::Missed).chain(self.with_status(Status::Undecided)).collect();
        }
        if shown.len() > SHOWN {
            return self.write_counts(f);
        }
        for row in shown {
            let indent = write_heading(&describe(&self.axes, row.cell), f)?;
            f.write_str(&verdict_lines(indent, &self.requirements, row))?;
        }
        self.write_advice(f)
    }

    /// For too many failures to list: how often each requirement fails, and the configuration that is worst on it.
    fn write_counts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, requirement) in self.requirements.list().iter().enumerate() {
            let gravity = |row: &&Judged| {
                let finding = row.findings[index];
                (finding.status, requirement.shortfall(finding.value).to_bits())
            };
            let worst = self.rows.iter().rev().max_by_key(gravity).expect("a grid has at least one cell");
            let finding = &worst.findings[index];
            if requirement.is_implied && finding.status == Status::Met {
                continue;
            }
            let alike = self.rows.iter().filter(|row| row.findings[index].status == finding.status).count();
            writeln!(f, "  {requirement}: {} in {}", word(finding.status), grouped(alike))?;
            if finding.status != Status::Met {
                let value = measured(requirement, finding, worst.summary.runs);
                writeln!(f, "    such as {}: {value}", describe(&self.axes, worst.cell))?;
            }
        }
        writeln!(f, "  --json lists every configuration")?;
        self.write_advice(f)
    }

    fn write_advice(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(remark) = self.rows.iter().find_map(|row| left_undone(&self.requirements, row)) {
            writeln!(f, "  {remark}")?;
        }
        match self.requirements.fewest_runs() {
            _ if self.with_status(Status::Undecided).next().is_none() => Ok(()),
            fewest if fewest > self.rows[0].summary.runs => {
                writeln!(
                    f,
                    "  `runs` is too few to tell: it takes at least {}. Raise it, or give --runs.",
                    grouped(fewest)
                )
            }
            _ => writeln!(f, "  `runs` is too few to tell where it is this close. Raise it, or give --runs."),
        }
    }
}

/// Names a configuration, if it has settings to name it by. Returns the indent of what follows.
fn write_heading(settings: &str, f: &mut fmt::Formatter<'_>) -> Result<&'static str, fmt::Error> {
    if settings.is_empty() { Ok("  ") } else { writeln!(f, "  {settings}").map(|()| "    ") }
}

fn write_rest(all: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if all > SHOWN { writeln!(f, "  and {} more; --json lists all", grouped(all - SHOWN)) } else { Ok(()) }
}

fn write_changes(changes: &Changes, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if changes.is_new {
        let news = if changes.are_accepted { "stored for the first time" } else { "it lacks this scenario" };
        return writeln!(f, "  baseline: {news}");
    }
    let (mut numbers, mut came, mut went) = (0, 0, 0);
    for (_, change) in &changes.rows {
        match change {
            Change::Came => came += 1,
            Change::Went => went += 1,
            Change::Moved(moved) => numbers += moved.len() as u64,
        }
    }
    let counts =
        [(numbers, "number", "moved"), (came, "configuration", "came"), (went, "configuration", "went")];
    let counts = counts.iter().filter(|&&(number, ..)| number > 0);
    let counts: Vec<_> =
        counts.map(|&(number, noun, verb)| format!("{} {verb}", count(number, noun))).collect();
    writeln!(
        f,
        "  baseline: {}",
        if counts.is_empty() { "nothing moved".to_owned() } else { counts.join(", ") }
    )?;
    for (settings, change) in changes.rows.iter().take(SHOWN) {
        let named = if settings.is_empty() { "the scenario with no axes" } else { settings };
        match change {
            Change::Came => writeln!(f, "  {named}: not in the baseline")?,
            Change::Went => writeln!(f, "  {named}: only in the baseline")?,
            Change::Moved(moved) => {
                let lines: Vec<_> = moved.iter().map(|moved| (&moved.column, movement(moved))).collect();
                let indent = write_heading(settings, f)?;
                f.write_str(&labelled(indent, &lines))?;
            }
        }
    }
    write_rest(changes.rows.len(), f)?;
    if !changes.unguarded.is_empty() && !changes.are_accepted {
        let columns: Vec<&str> = changes.unguarded.iter().map(String::as_str).collect();
        writeln!(f, "  not compared, until --update stores them: {}", columns.join(", "))?;
    }
    Ok(())
}

/// `0.25 → 0.3 (+0.05, +20%)`.
fn movement(moved: &Moved) -> String {
    let [was, now] = [&moved.was, &moved.now].map(|value| value.as_deref().unwrap_or("absent"));
    let step = decimal(was).zip(decimal(now)).and_then(|(was, now)| Some((was, now.checked_sub(was)?)));
    let Some((from, step)) = step else { return format!("{was} → {now}") };
    let (sign, size) = (if step.is_sign_negative() { '-' } else { '+' }, step.abs().normalize());
    let share = match from.is_zero() {
        true => String::new(),
        false => format!(", {sign}{}", percent(nearest_f64(size) / nearest_f64(from.abs()))),
    };
    format!("{was} → {now} ({sign}{size}{share})")
}

/// One scenario's check: every configuration's verdicts, and every change.
pub fn checked_json(checked: &Checked) -> Value {
    let row = |row: &Judged| {
        json!({
            "settings": json::settings(&checked.axes, row.cell),
            "requirements": verdicts_json(&checked.requirements, row),
        })
    };
    let number =
        |text: &Option<String>| text.as_deref().and_then(|text| text.parse::<serde_json::Number>().ok());
    let moved =
        |one: &Moved| json!({ "column": one.column, "was": number(&one.was), "now": number(&one.now) });
    let change = |(settings, change): &(String, Change)| {
        let (word, numbers) = match change {
            Change::Came => ("came", Vec::new()),
            Change::Went => ("went", Vec::new()),
            Change::Moved(numbers) => ("moved", numbers.iter().map(moved).collect()),
        };
        json!({ "configuration": settings, "change": word, "numbers": numbers })
    };
    json!({
        "file": checked.file,
        "name": checked.name,
        "passed": checked.passed(),
        "assumed": checked.assumed,
        "runs": checked.rows[0].summary.runs,
        "rows": checked.rows.iter().map(row).collect::<Vec<_>>(),
        "changes": checked.changes.as_ref().map(|changes| changes.rows.iter().map(change).collect::<Vec<_>>()),
    })
}
