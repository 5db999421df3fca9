//! Settings, which a user chooses, and guesses, which the world does.
//!
//! A choice is one value of every axis that is a setting. It stands for a cell at every value of the guesses,
//! and must hold in them all.

use crate::scenario::{Axis, Grid, Scenario, ScenarioError, Work, position_of};

/// What a phase's workers really do. The rest of its keys are settings, but for `estimate`.
const PHASE_GUESSES: &[&str] = &[
    "usage",
    "agent",
    "samples",
    "sample_scale",
    "sample_uncertainty",
    "random_pilot",
    "drift",
    "duration",
    "failure_rate",
    "workers_per_result",
    "spawn.count",
    "spawn.rounds",
    "spawn.result_tokens",
    "escalate.share",
    "batch.turnaround",
    "batch.discount",
];
/// A model's prices and speeds, and what others take of its quota.
const MODEL_GUESSES: &[&str] = &[
    "input",
    "output",
    "cache_write",
    "cache_read",
    "long_prompt",
    "above",
    "first_token",
    "tokens_per_second",
    "latency_sigma",
    "other_traffic",
];
const OTHER_GUESSES: &[&str] = &["seed", "traffic", "platform.outages", "platform.usd_per_hour"];

/// Whether a key is one of these, or lies below one.
fn is_under(key: &str, names: &[&str]) -> bool {
    names
        .iter()
        .any(|name| key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

/// Whether the key of this full name is something that a user cannot choose.
pub fn is_guess(setting: &str, scenario: &Scenario) -> bool {
    let last = setting.rsplit('.').next().unwrap_or_default();
    match setting.split_once('.') {
        Some(("phases", rest)) => scenario.phases.iter().any(|phase| {
            let key =
                rest.strip_prefix(&phase.name).and_then(|key| key.strip_prefix('.')).unwrap_or_default();
            // A single request really uses its estimate, times a factor. Elsewhere only the gate reads it.
            let is_usage = is_under(key, &["estimate"]) && matches!(phase.work, Work::Request { .. });
            is_usage || is_under(key, PHASE_GUESSES) && key != "agent.compact.at"
        }),
        Some(("models", _)) => MODEL_GUESSES.contains(&last),
        Some(("budgets", rest)) => rest.split('.').skip(1).any(|step| step == "leak"),
        _ => is_under(setting, OTHER_GUESSES) && setting != "traffic.max_jobs",
    }
}

/// The keys of all the guesses that have a size, whether or not the scenario uses them, as `--set` takes them.
pub fn guesses_of(scenario: &Scenario) -> Vec<String> {
    const OF_AGENTS: [&str; 7] =
        ["turns", "prompt", "output", "tool_tokens", "tool_time", "tool_usd", "compact.to"];
    const NO_SIZE: [&str; 6] =
        ["agent", "samples", "sample_uncertainty", "random_pilot", "long_prompt", "above"];
    let sized = |keys: &'static [&'static str]| keys.iter().filter(|key| !NO_SIZE.contains(key));
    let mut keys = Vec::new();
    for name in scenario.phases.iter().map(|phase| &phase.name) {
        keys.extend(sized(PHASE_GUESSES).map(|key| format!("{name}.{key}")));
        keys.extend(OF_AGENTS.map(|key| format!("{name}.agent.{key}")));
    }
    for name in scenario.models.iter().map(|model| &model.name) {
        keys.extend(sized(MODEL_GUESSES).map(|key| format!("{name}.{key}")));
    }
    keys.extend(scenario.budgets.iter().map(|budget| format!("{}.leak", budget.name)));
    keys.extend(["traffic.every", "outages.every", "outages.lasts", "usd_per_hour"].map(str::to_owned));
    keys
}

/// Whether every worker uses just the tokens that were typed, as no real one does.
pub fn usage_is_fixed(scenario: &Scenario) -> bool {
    scenario.phases.iter().all(|phase| {
        let is_random = match &phase.work {
            Work::Request { input, output, .. } => {
                output.iter().chain([input]).any(|factor| factor.is_random())
            }
            Work::Agent(agent) => [&agent.turns, &agent.prompt, &agent.output, &agent.tool_tokens]
                .iter()
                .any(|one| one.is_random()),
            Work::Samples(_) => true,
        };
        !is_random && phase.drift == 0.0
    })
}

/// The choices that a grid offers, numbered in grid order.
#[derive(Clone, Debug)]
pub struct Choices {
    /// The axes that are guesses.
    pub guesses: Vec<usize>,
    /// Each choice's cell at the first value of every guess.
    firsts: Vec<usize>,
    /// From there to each of its cells.
    offsets: Vec<usize>,
}

impl Choices {
    /// The axis that is the `goal` counts as a setting: the question is then how far it can go.
    pub fn new(grid: &Grid, goal: Option<usize>) -> Result<Self, ScenarioError> {
        let scenario = grid.scenario(0)?;
        let mut choices = Self { guesses: Vec::new(), firsts: vec![0], offsets: vec![0] };
        let mut stride = grid.cells();
        for (index, axis) in grid.axes().iter().enumerate() {
            let values = axis.values.len();
            let is_guess = Some(index) != goal && values > 1 && is_guess(&axis.setting, &scenario);
            choices.guesses.extend(is_guess.then_some(index));
            stride /= values;
            let cells = if is_guess { &mut choices.offsets } else { &mut choices.firsts };
            *cells =
                cells.iter().flat_map(|&cell| (0..values).map(move |value| cell + value * stride)).collect();
        }
        Ok(choices)
    }

    pub fn count(&self) -> usize {
        self.firsts.len()
    }

    /// A cell that has a choice's settings.
    pub fn first_cell(&self, choice: usize) -> usize {
        self.firsts[choice]
    }

    /// A choice's cell at each value of the guesses.
    pub fn cells(&self, choice: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.offsets.iter().map(move |offset| self.firsts[choice] + offset)
    }

    /// The choice that differs from this one only in having this value on an axis that is a setting.
    pub fn along(&self, axes: &[Axis], choice: usize, axis: usize, value: usize) -> usize {
        let stride: usize = axes[axis + 1..].iter().map(|later| later.values.len()).product();
        let first = self.firsts[choice];
        let cell = first - position_of(axes, first)[axis] * stride + value * stride;
        self.firsts.partition_point(|&other| other < cell)
    }
}

/// A value at the end of its axis, beyond which there may be a better one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtEnd {
    /// Which of the grid's axes.
    pub axis: usize,
    /// Whether it is the highest value, and not the lowest.
    pub is_highest: bool,
}

/// The numbered axes, but for the guesses, on which a cell is at an end that could be widened.
pub fn at_ends(axes: &[Axis], guesses: &[usize], cell: usize) -> Vec<AtEnd> {
    let at_end = |(index, (axis, at)): (usize, (&Axis, usize))| {
        let numbers: Vec<f64> = axis.values.iter().map(|value| value.number).collect::<Option<_>>()?;
        let own = numbers[at];
        let [has_lower, has_higher] = [numbers.iter().any(|&n| n < own), numbers.iter().any(|&n| n > own)];
        let is_count =
            [".max_concurrent", ".fan_in", ".workers"].iter().any(|key| axis.setting.ends_with(key));
        let has_room = if has_higher { own > f64::from(is_count) } else { own.is_finite() };
        (has_lower != has_higher && has_room && !guesses.contains(&index))
            .then_some(AtEnd { axis: index, is_highest: has_lower })
    };
    axes.iter().zip(position_of(axes, cell)).enumerate().filter_map(at_end).collect()
}
