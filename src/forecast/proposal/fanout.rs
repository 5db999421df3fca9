//! A proposal as the text of a scenario: one phase, a worker a task.

use super::sizing::{Additions, Sizing, approximate_tokens};
use crate::import::planner::Proposal;
use crate::scenario::write::{Comments, to_text};
use crate::scenario::{Grid, Overrides, ScenarioError, Source};
use crate::units::{Tokens, Usd};
use toml::{Table, Value};

/// The scenario that stands in where the user gives none.
pub const DEFAULTS: &str = include_str!("defaults.toml");
const SCENARIO_FILE: &str = "scenario.toml";
const SAMPLES_FILE: &str = "workers.csv";
/// The keys of a phase that tie it to other phases.
const LINKS: [&str; 4] = ["fan_in", "workers_per_result", "pipeline", "set_aside"];

/// A proposal, ready to simulate. Only the number and the sizes of its tasks are in the scenario.
#[derive(Clone, Debug)]
pub struct FanOut {
    scenario: String,
    samples: Option<String>,
    /// The approximate size of each task.
    pub task_tokens: Vec<Tokens>,
    /// The tokens that every worker is given besides.
    pub context_tokens: Tokens,
    /// How those enter the prompts.
    pub sizing: Sizing,
    /// The name of the platform's preset.
    pub preset: String,
    /// Whether the timeout is only that of the preset which stands in where the user names none.
    pub assumes_timeout: bool,
    /// What the planner's own call cost, if that is known.
    pub planner_cost: Option<Usd>,
}

impl FanOut {
    /// Takes all but the tasks from the first configuration of `base`, and from its phase of this index.
    pub fn new(
        proposal: &Proposal,
        context_tokens: Tokens,
        base: &Grid,
        phase: usize,
    ) -> Result<Self, ScenarioError> {
        let (original, mut file) = (base.scenario(0)?, base.first_table());
        let task_tokens: Vec<Tokens> = proposal.tasks().iter().map(|task| approximate_tokens(task)).collect();

        let mut table = file["phases"][phase].as_table().cloned().unwrap_or_default();
        table.retain(|key, _| !LINKS.contains(&key));
        table.insert("workers".into(), (task_tokens.len() as i64).into());
        if let Some(Value::Table(estimate)) = table.get_mut("estimate") {
            estimate.remove("input_per_result");
        }
        let additions = Additions {
            tokens: task_tokens.iter().map(|&task| task + context_tokens).collect(),
            model: &original.models[original.phases[phase].models[0]],
        };
        let (sizing, samples) = additions.enter(&original.phases[phase], &mut table);
        if samples.is_some() {
            table.insert("samples".into(), SAMPLES_FILE.into());
        }
        let assumes_timeout = original.preset.is_none() && !table.contains_key("timeout");
        file.insert("phases".into(), vec![table].into());

        // A requirement on a phase that is left out has no column any more.
        let others = || original.phases.iter().filter(|other| other.name != original.phases[phase].name);
        let is_kept =
            |text: &&String| !others().any(|other| text.trim().starts_with(&format!("{}.", other.name)));
        if !original.require.is_empty() {
            file.insert(
                "require".into(),
                original.require.iter().filter(is_kept).cloned().collect::<Vec<_>>().into(),
            );
        }
        file.entry("name").or_insert("Planned fan-out".into());
        let platform = file.entry("platform").or_insert(Table::new().into()).as_table_mut();
        let preset = platform.map(|platform| platform.entry("preset").or_insert("tmux".into()));
        let preset = preset.and_then(|name| name.as_str()).unwrap_or_default().to_owned();

        let planner_cost = proposal.planner_cost;
        let scenario = to_text(&file, &heading(planner_cost));
        Ok(Self {
            scenario,
            samples,
            task_tokens,
            context_tokens,
            sizing,
            preset,
            assumes_timeout,
            planner_cost,
        })
    }

    /// The name and the text of the scenario's file, and of the samples that belong beside it.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let samples = self.samples.as_deref().map(|text| (SAMPLES_FILE, text));
        [(SCENARIO_FILE, &self.scenario[..])].into_iter().chain(samples)
    }

    /// Those files, read as any others are.
    pub fn grid(&self, overrides: &Overrides) -> Result<Grid, ScenarioError> {
        let source = |name: &str, text: &str| Source { name: name.to_owned(), text: text.to_owned() };
        let mut open = |name: &str| Ok(source(name, self.samples.as_deref().unwrap_or_default()));
        Grid::parse_with(source(SCENARIO_FILE, &self.scenario), overrides, &mut open)
    }
}

fn heading(planner_cost: Option<Usd>) -> Comments {
    let mut comments = Comments::default();
    comments.add(
        &[],
        "Written by `fansim plan`: a worker for each task, with the tasks and context added to the prompts.",
    );
    if let Some(cost) = planner_cost {
        comments.add(&[], format!("The planner's own call, {cost}, is not in it."));
    }
    comments
}
