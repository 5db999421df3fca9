//! The findings as labelled lines. A label that starts with spaces belongs to the line above.

use super::picks::{is_reliable, least};
use super::{Findings, RELIABLE, money};
use crate::report::words::{
    count, held_back, hindrances, lost_to_429, over_token_cap, share_of_runs, spread,
};
use crate::sweep::{Proportion, Summary};
use crate::units::{grouped, percent};

const QUALITY: &str = "answer quality is not modelled: a cheaper or fallback model may give worse answers";

type Lines = Vec<(String, String)>;

fn line(label: &str, text: impl Into<String>) -> (String, String) {
    (label.to_owned(), text.into())
}

impl Findings<'_> {
    /// ` on time`, if there is a deadline.
    pub(crate) fn on_time(&self) -> &'static str {
        if self.results.rows.iter().any(|row| row.deadline.is_some()) { " on time" } else { "" }
    }

    /// The answer, in two or three sentences.
    pub fn verdict(&self) -> String {
        let (row, settings, on_time) = (self.focus_row(), self.settings(self.focus()), self.on_time());
        let lead = match (self.results.rows.len(), is_reliable(row)) {
            (1, _) => "A run".to_owned(),
            (_, true) => format!(
                "The cheapest configuration that reliably finishes the job{on_time} is “{settings}”. It"
            ),
            (_, false) => format!(
                "No configuration reliably finishes the job{on_time}. The closest is “{settings}”. It"
            ),
        };
        let average = if self.has_chance { " on average" } else { "" };
        let (bill, time) = (money(row.spent.mean), row.duration.mean);
        format!(
            "{lead} costs {bill} and takes {time}{average}{}. It {}.",
            plan_b(row),
            self.risks().join(", and ")
        )
    }

    /// What the sweep found, but for the comparison of variants.
    pub fn lines(&self) -> Vec<(String, String)> {
        let mut lines = match &self.results.rows[..] {
            [only] if self.has_chance => {
                spread(only, true).into_iter().map(|(label, text)| line(label, text)).collect()
            }
            [only] => {
                let run = format!("{} in {}{}", money(only.spent.mean), only.duration.mean, plan_b(only));
                let mut lines = [vec![line("every run", run)], self.risk_lines()].concat();
                lines.extend(hindrances(only).into_iter().map(|(label, text)| line(label, text)));
                lines
            }
            _ => [self.completion(), self.overshoot(), self.tokens(), self.losses()].concat(),
        };
        if self.scenarios.first().is_some_and(|scenario| !scenario.require.is_empty()) {
            lines.push(line("require", "not judged here: `fansim solve` finds the settings that meet it"));
        }
        if self.models_differ() {
            lines.push(line("quality", QUALITY));
        }
        lines
    }

    /// The lines, less those that the verdict has said.
    pub fn details(&self) -> Vec<(String, String)> {
        let said = self.risk_lines();
        self.lines().into_iter().filter(|line| !said.contains(line)).collect()
    }

    fn risk_lines(&self) -> Lines {
        self.risks().iter().map(|risk| line("", format!("it {risk}"))).collect()
    }

    /// How the first pick can go wrong, as words to follow `it`.
    fn risks(&self) -> Vec<String> {
        let row = self.focus_row();
        let on_time = row.deadline.map(|deadline| format!(" within {deadline}")).unwrap_or_default();
        let completion = match (self.has_chance, row.on_time.hits) {
            (true, _) => format!("is complete{on_time} in {}", share_of_runs(row.on_time)),
            (false, 0) => format!("is not complete{on_time}"),
            (false, _) => format!("is complete{on_time}"),
        };
        let (by, often) = (money(row.overshoot.max), percent(row.overshot.value()));
        let overshoot = row.intended.map(|intended| match (self.has_chance, row.overshot.hits) {
            (true, 0) => format!("stayed within the {intended} intended in every run"),
            (true, _) => format!("exceeds the {intended} intended in {often} of runs, by up to {by}"),
            (false, 0) => format!("stays within the {intended} intended"),
            (false, _) => format!("exceeds the {intended} intended by {by}"),
        });
        std::iter::once(completion)
            .chain(overshoot)
            .chain(over_token_cap(row).map(|by| format!("goes {by}")))
            .collect()
    }

    /// `12 of 64 configurations`, with the verb that agrees.
    fn how_many(&self, test: impl Fn(&Summary) -> bool, [one, many]: [&str; 2]) -> String {
        let rows = &self.results.rows;
        let some = rows.iter().filter(|row| test(row)).count();
        format!(
            "{} of {} configurations {}",
            grouped(some),
            grouped(rows.len()),
            if some == 1 { one } else { many }
        )
    }

    fn completion(&self) -> Lines {
        let focus = self.focus_row();
        let often = match focus.runs > 1 && (self.has_chance || self.any_varies()) {
            true => format!(" in at least {} of runs", percent(RELIABLE)),
            false => String::new(),
        };
        let some = self.how_many(is_reliable, ["finishes", "finish"]);
        let mut lines = vec![line("complete", format!("{some} the whole job{}{often}", self.on_time()))];
        for &(label, cell) in &self.picks {
            let row = &self.results.rows[cell];
            let (bill, time) = (money(row.spent.mean), row.duration.mean);
            let average = if varies(row) { " on average" } else { "" };
            let text = format!("{}: {bill} in {time}{average}{}", self.settings(cell), plan_b(row));
            lines.push((format!("  {label}"), text));
            if cell == self.focus() {
                lines.extend(self.risk_lines());
                let causes = held_back(row.waited_mean, row.duration.mean);
                lines.extend(causes.map(|causes| line("", format!("it waits for {causes}"))));
            }
        }
        let flawless = Proportion { hits: focus.runs, runs: focus.runs };
        if self.has_chance && is_reliable(focus) && flawless.interval().0 < RELIABLE {
            let (runs, share) = (count(focus.runs, "run"), percent(RELIABLE));
            lines.push(line("  caution", format!("{runs} cannot show a chance of {share}: try --runs 1000")));
        }
        lines
    }

    fn any_varies(&self) -> bool {
        self.results.rows.iter().any(varies)
    }

    fn overshoot(&self) -> Lines {
        let rows = &self.results.rows;
        let overshoots = |row: &Summary| row.overshot.hits > 0;
        let Some(likeliest) = least(rows, overshoots, |row| (-row.overshot.value(), -row.overshoot.max.0))
        else {
            let text = match rows.iter().find(|row| row.intended.is_some()) {
                Some(_) if !self.has_chance && !self.any_varies() => "none".to_owned(),
                Some(row) => format!(
                    "none seen, which leaves a chance of up to {} in each",
                    percent(row.overshot.interval().1)
                ),
                None => "not measured: set max_usd or intended_usd".to_owned(),
            };
            return vec![line("overshoot", text)];
        };
        let often = |cell: usize| format!("in {} of runs", percent(rows[cell].overshot.value()));
        let largest = format!("{}: by {}", self.settings(self.worst), money(rows[self.worst].overshoot.max));
        let some = self.how_many(overshoots, ["spends", "spend"]);
        let mut lines = vec![line("overshoot", format!("{some} more than intended in at least one run"))];
        if likeliest != self.worst {
            lines.push(line("  likeliest", format!("{}: {}", self.settings(likeliest), often(likeliest))));
        }
        lines.push(line("  largest", format!("{largest}; it overshoots {}", often(self.worst))));
        lines
    }

    fn tokens(&self) -> Lines {
        let (rows, is_over) = (&self.results.rows, |row: &Summary| row.tokens_over_max.0 > 0);
        let Some(cell) = least(rows, is_over, |row| -row.tokens_over_max.0) else { return Vec::new() };
        vec![
            line(
                "tokens",
                format!(
                    "{} more than max_tokens in at least one run",
                    self.how_many(is_over, ["uses", "use"])
                ),
            ),
            line("  largest", format!("{}: by {}", self.settings(cell), rows[cell].tokens_over_max)),
        ]
    }

    fn losses(&self) -> Lines {
        let rows = &self.results.rows;
        let loss = |label: &str, [what, none]: [&str; 2], rate: fn(&Summary) -> f64| {
            let Some(cell) = least(rows, |row| rate(row) > 0.0, |row| -rate(row)) else {
                return vec![line(label, none)];
            };
            let (some, most) =
                (self.how_many(|row| rate(row) > 0.0, ["has", "have"]), percent(rate(&rows[cell])));
            vec![
                line(label, format!("{some} workers that {what}")),
                line("  most", format!("{}: {most} of workers", self.settings(cell))),
            ]
        };
        let mut lines =
            loss("refusals", ["never start", "no worker is refused outright"], |row| row.refusal_rate);
        lines.extend(loss("failures", ["fail for good", "no worker fails for good"], |row| row.failure_rate));
        if rows.iter().any(|row| row.stopped_rate > 0.0) {
            lines.extend(loss("stopped", ["are cut off", "no worker is cut off"], |row| row.stopped_rate));
        }
        let loses = |row: &Summary| row.lost_to_429_mean > 0.0;
        if rows.iter().any(loses) {
            let some = self.how_many(loses, ["", ""]);
            lines.push(line("429s", format!("in {}, {}", some.trim_end(), lost_to_429("workers"))));
        }
        lines
    }
}

/// Whether its runs were seen to differ.
fn varies(row: &Summary) -> bool {
    row.spent.mean != row.spent.max || row.duration.mean != row.duration.max
}

fn plan_b(row: &Summary) -> &'static str {
    if row.fallback_rate > 0.0 { ", using plan B" } else { "" }
}
