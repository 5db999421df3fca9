//! What `solve` found, in words and as JSON.

use super::limits;
use super::verdicts::{shown, verdict_lines, verdicts_json, word};
use crate::decide::require::{Judged, Requirements, Verdict};
use crate::decide::solve::{Answer, FIRST_FRESH_RUN, Gap, Goal, Measure, Obstacle, SafeRange, Solution};
use crate::report::findings::Replay;
use crate::report::{json, words};
use crate::scenario::{Axis, Caps, Overrides, ScenarioError, describe};
use crate::sweep::{Column, Sweep};
use crate::units::{grouped, percent};
use serde_json::{Value, json};

const QUALITY: &str =
    "Models are compared on cost, time and completion only: answer quality is not modelled.";

/// A search and what came of it.
pub struct Decision<'a> {
    /// What was searched.
    pub sweep: &'a Sweep<'a>,
    /// What had to be met.
    pub requirements: &'a Requirements,
    /// What was sought.
    pub goal: &'a Goal,
    /// The most runs that a configuration could get.
    pub max_runs: u64,
    /// What was found.
    pub solution: &'a Solution,
    /// What the grid was read with.
    pub overrides: &'a Overrides,
    /// The `--require` flags.
    pub require: &'a [String],
}

impl Decision<'_> {
    fn axes(&self) -> &[Axis] {
        self.sweep.grid().axes()
    }

    fn caps(&self, cell: usize) -> Result<Caps, ScenarioError> {
        Ok(self.sweep.grid().scenario(cell)?.caps)
    }

    fn settings(&self, cell: usize) -> String {
        if self.axes().is_empty() { "the scenario as it is".to_owned() } else { describe(self.axes(), cell) }
    }

    /// For a person.
    pub fn text(&self) -> Result<String, ScenarioError> {
        let mut parts = vec![format!(
            "{}: {} {} over {}\n",
            self.sweep.grid().scenario(0)?.name,
            if self.goal.maximize { "highest" } else { "lowest" },
            self.goal.name,
            words::count(self.sweep.grid().cells() as u64, "configuration"),
        )];
        match &self.solution.answer {
            Ok(answer) => parts.extend(self.answer(answer)?),
            Err(miss) => parts.extend(self.miss(miss)),
        }
        parts.extend(self.notes().into_iter().map(|note| note + "\n"));
        Ok(parts.join("\n"))
    }

    fn answer(&self, answer: &Answer) -> Result<Vec<String>, ScenarioError> {
        let best = &answer.best;
        let mut parts =
            vec![format!("Best: {}\n{}", self.settings(best.cell), self.evidence(best, "fresh run"))];
        if !answer.ranges.is_empty() {
            let lines: Vec<_> = answer.ranges.iter().flat_map(|range| self.range(range)).collect();
            parts.push(format!(
                "Safe ranges, changing one setting at a time\n{}",
                words::labelled("  ", &lines)
            ));
        }
        if !answer.runners_up.is_empty() {
            let line = |&(cell, gap): &(usize, Gap)| (self.settings(cell), self.gap(gap));
            let lines: Vec<_> = answer.runners_up.iter().map(line).collect();
            parts.push(format!("Runners-up\n{}", words::labelled("  ", &lines)));
        }
        let caps = self.caps(best.cell)?;
        parts.push(format!("As TOML\n{}", limits::as_toml(&caps, self.axes(), best.cell)));
        let object = limits::as_json(&caps).to_string();
        let remark = if object.contains("null") { ", where null is no limit" } else { "" };
        parts.push(format!("As JSON{remark}\n{object}\n"));
        parts.push(format!("To keep it true\n{}\n", self.check_command(answer)));
        Ok(parts)
    }

    fn check_command(&self, answer: &Answer) -> String {
        Replay::new(self.sweep.grid(), self.overrides).check_command(
            answer.best.cell,
            answer.runs_to_pass,
            self.require,
        )
    }

    fn miss(&self, miss: &Judged) -> [String; 2] {
        [
            "No configuration meets the requirements.\n".to_owned(),
            format!("Nearest miss: {}\n{}", self.settings(miss.cell), self.evidence(miss, "run")),
        ]
    }

    /// The verdicts, and the figures that anyone would want beside them.
    fn evidence(&self, row: &Judged, run: &str) -> String {
        let summary = &row.summary;
        let mut figures = vec![
            format!("mean bill {}", summary.spent.mean),
            format!("mean time {}", summary.duration.mean),
            format!("{} complete", percent(summary.complete.value())),
        ];
        if let Measure::Column(column) = &self.goal.measure
            && !["spent_usd_mean", "duration_s_mean", "complete_prob"].contains(&&column.name[..])
        {
            figures.insert(0, format!("{} {}", column.name, shown(column.of(summary))));
        }
        let basis = match self.requirements.has_chance() {
            true => format!("On {}", words::count(summary.runs, run)),
            false => "Every run is the same".to_owned(),
        };
        format!("  {basis}: {}\n{}", figures.join(", "), verdict_lines("  ", self.requirements, row))
    }

    fn range(&self, range: &SafeRange) -> Vec<(String, String)> {
        let axis = &self.axes()[range.axis];
        let label = |&value: &usize| axis.values[value].label.as_str();
        let safe = match &range.safe[..] {
            [only] if range.is_ordered && range.ends.len() < 2 => label(only).to_owned(),
            [only] => format!("{} only", label(only)),
            [low, .., high] if range.is_ordered => format!("{} to {}", label(low), label(high)),
            all => all.iter().map(label).collect::<Vec<_>>().join(", "),
        };
        let reach = match &range.ends[..] {
            [] => " (all that were tried)",
            [(end, _)]
                if range.is_ordered && axis.values[*end].number < axis.values[range.safe[0]].number =>
            {
                " (none higher was tried)"
            }
            [_] if range.is_ordered => " (none lower was tried)",
            _ => "",
        };
        let end = |(value, obstacle): &(usize, Obstacle)| {
            (String::new(), format!("{} {}", label(value), self.obstacle(*obstacle)))
        };
        [(axis.key.clone(), safe + reach)].into_iter().chain(range.ends.iter().map(end)).collect()
    }

    fn obstacle(&self, obstacle: Obstacle) -> String {
        let verb = if obstacle.verdict == Verdict::Missed { "misses" } else { "is too close to tell on" };
        format!("{verb} {}", self.requirements.list()[obstacle.requirement])
    }

    fn gap(&self, gap: Gap) -> String {
        match (&self.goal.measure, gap.difference) {
            _ if gap.is_tie => "a tie".to_owned(),
            (Measure::Column(column), Some(difference)) => {
                let size = shown(column.zero().with_value(difference.abs()));
                format!("{size} {}", if difference > 0.0 { "more" } else { "less" })
            }
            _ => format!("a {} {}", if self.goal.maximize { "lower" } else { "higher" }, self.goal.name),
        }
    }

    fn notes(&self) -> Vec<String> {
        let (mut notes, fewest, most) = (Vec::new(), self.requirements.fewest_runs(), grouped(self.max_runs));
        match &self.solution.answer {
            Ok(Answer { too_close: Some((cell, obstacle)), .. }) => notes.push(format!(
                "Not ruled out: {} would be better, but {}.",
                self.settings(*cell),
                self.obstacle(*obstacle),
            )),
            Err(_) if fewest > self.max_runs => notes.push(format!(
                "Meeting these requirements takes at least {}, and --max-runs is {most}.",
                words::count(fewest, "run")
            )),
            Err(miss) if miss.verdict() == Verdict::Undecided => {
                notes.push(format!("Undecided counts as not met. A --max-runs above {most} may settle it."));
            }
            _ => {}
        }
        notes.extend(self.solution.compares_models.then(|| QUALITY.to_owned()));
        notes
    }

    /// For a program. `best` or `nearest_miss` is a row of `summary.csv`; the other is `null`.
    pub fn json(&self) -> Result<Value, ScenarioError> {
        let (axes, columns) = (self.axes(), Column::all(&self.sweep.phases()));
        let row = |row: &Judged| json::summary(axes, row.cell, &columns, &row.summary);
        let (answer, miss) = (self.solution.answer.as_ref().ok(), self.solution.answer.as_ref().err());
        let judged = self.solution.answer.as_ref().map_or_else(|miss| miss, |answer| &answer.best);
        let range = |range: &SafeRange| {
            let axis = std::slice::from_ref(&axes[range.axis]);
            let value =
                |&index: &usize| json::settings(axis, index).into_iter().next().map(|(_, value)| value);
            let end = |(index, obstacle): &(usize, Obstacle)| {
                let requirement = self.requirements.list()[obstacle.requirement].to_string();
                json!({ "value": value(index), "requirement": requirement, "verdict": word(obstacle.verdict) })
            };
            let safe: Vec<_> = range.safe.iter().map(value).collect();
            (
                axis[0].key.clone(),
                json!({ "safe": safe, "ends": range.ends.iter().map(end).collect::<Vec<_>>() }),
            )
        };
        let runner_up = |&(cell, gap): &(usize, Gap)| json!({ "settings": json::settings(axes, cell), "tie": gap.is_tie, "difference": gap.difference });
        Ok(json!({
            "name": self.sweep.grid().scenario(0)?.name,
            (if self.goal.maximize { "maximize" } else { "minimize" }): self.goal.name,
            "best": answer.map(|answer| row(&answer.best)),
            "nearest_miss": miss.map(row),
            "requirements": verdicts_json(self.requirements, judged),
            "limits": answer.map(|answer| self.caps(answer.best.cell)).transpose()?.as_ref().map(limits::as_json),
            "safe_ranges": answer.iter().flat_map(|answer| &answer.ranges).map(range).collect::<json::Object>(),
            "runners_up": answer.iter().flat_map(|answer| &answer.runners_up).map(runner_up).collect::<Vec<_>>(),
            "check_command": answer.map(|answer| self.check_command(answer)),
            "first_fresh_run": FIRST_FRESH_RUN,
            "runs_played": self.solution.runs_played,
            "notes": self.notes(),
        }))
    }
}
