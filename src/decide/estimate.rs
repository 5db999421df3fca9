//! A job in a few numbers, to a scenario and the question to ask of it.

use super::solve::{Aim, Question, Solution};
use crate::catalog::{Catalog, Preset};
use crate::scenario::write::{Comments, to_text};
use crate::scenario::{Grid, Overrides, ScenarioError, Source, WhenFull, position_of};
use crate::units::grouped;
use toml::{Table, Value, toml};

/// The spread of a worker's cost on real coding tasks, as a lognormal's sigma.
const SPREAD: f64 = 0.65;
/// The least drift that kept forecasts of real workloads within their intervals.
const DRIFT: f64 = 0.15;
/// The spreads of real Claude Code subagents' turns, answers and tool results.
const AGENT_SPREADS: [f64; 3] = [0.5, 0.85, 1.4];
/// The concurrency where nothing calls for another.
pub const USUAL_CONCURRENCY: u64 = 16;
/// A search may play this many requests on one close call, which keeps a usual job under a second.
const REQUESTS_A_CLOSE_CALL: u64 = 3_000_000;
/// The fewest and the most runs that a close call gets; without any answer, the most. Fewer than 381 cannot show 99%.
const RUNS: [u64; 2] = [500, 16_000];

/// Many workers of one kind, and perhaps a merge.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// How many.
    pub workers: u64,
    /// Their model.
    pub model: String,
    /// The mean tokens in a worker's prompt; with `turns`, in its first.
    pub input: u64,
    /// The mean tokens in each response.
    pub output: u64,
    /// The mean requests of a worker. One or none is a single request.
    pub turns: u64,
    /// The mean tokens that a tool adds after each response.
    pub tool_tokens: u64,
    /// The model of a last worker that reads every answer.
    pub merge: Option<String>,
    /// When it must be done, as a scenario writes that.
    pub deadline: Option<String>,
    /// The vendor's rate-limit tier.
    pub tier: Option<String>,
    /// The system that will run it.
    pub preset: Option<Preset>,
    /// Whether to go on with runs that would take hours or gigabytes.
    pub allow_long: bool,
    /// The models that can be named.
    pub catalog: Catalog,
}

fn lognormal(mean: u64, sigma: f64) -> Value {
    let mean = mean as i64;
    toml! { lognormal = { mean = mean, sigma = sigma } }.into()
}

/// The table at a key, which is made if it is not there.
fn section<'a>(table: &'a mut Table, key: &str) -> &'a mut Table {
    table.entry(key).or_insert(Table::new().into()).as_table_mut().expect("only tables are put there")
}

impl Job {
    fn context(&self, model: &str) -> Option<u64> {
        Some(self.catalog.find(model)?.context?.0 as u64)
    }

    /// Whether the assumed spread would take some prompts past a context that the typed size fits in. Real
    /// prompts are cut or compacted to fit, so those workers must not count as lost.
    fn outgrows_context(&self) -> bool {
        let largest = 50 * (self.input + self.turns.saturating_sub(1) * (self.output + self.tool_tokens));
        self.context(&self.model).is_some_and(|context| (self.input..largest).contains(&context))
    }

    fn work(&self) -> Table {
        let (model, [workers, input, output]) =
            (&self.model[..], [self.workers, self.input, self.output].map(|n| n as i64));
        let mut phase = toml! { name = "work" workers = workers model = model };
        if self.turns > 1 {
            let [turns, output, tools] = AGENT_SPREADS;
            let (turns, output) = (lognormal(self.turns, turns), lognormal(self.output, output));
            let mut agent = toml! { turns = turns prompt = input output = output };
            agent.extend(
                (self.tool_tokens > 0).then(|| ("tool_tokens".into(), lognormal(self.tool_tokens, tools))),
            );
            phase.insert("agent".into(), agent.into());
        } else {
            let usage = lognormal(1, SPREAD);
            phase.extend(toml! { estimate = { input = input, output = output } usage = usage });
        }
        phase.insert("drift".into(), DRIFT.into());
        phase
    }

    /// One last worker, behind as many levels as it takes for each prompt to fill at most half a context.
    fn merges(&self, model: &str) -> Vec<Table> {
        let fan_in =
            self.context(model).map_or(u64::MAX, |context| (context / 2 / self.output.max(1)).max(2));
        let levels = std::iter::successors(Some(self.workers), |results| Some(results.div_ceil(fan_in)));
        let levels = 1..=levels.take_while(|&results| results > fan_in).count();
        let widths = levels.map(|level| (format!("combine{level}"), "fan_in", fan_in as i64));
        let phase = |(name, key, width): (String, &str, i64)| {
            let output = self.output as i64;
            let mut phase = toml! { name = name };
            phase.insert(key.into(), width.into());
            phase.extend(toml! { model = model estimate = { input_per_result = output, output = output } });
            phase
        };
        widths.chain([("merge".to_owned(), "workers", 1)]).map(phase).collect()
    }

    /// What is taken for granted, weightiest first.
    fn assumed(&self) -> Vec<String> {
        let spread = match self.turns > 1 {
            true => "turns and answers vary as those of real Claude Code subagents do".to_owned(),
            false => format!(
                "workers vary as on real coding tasks (sigma {SPREAD}); research tasks vary twice as much"
            ),
        };
        let merge = "the merge reads each worker's last answer, and writes one as long";
        let maybe = [
            (true, format!("whole runs vary as real workloads do (drift {DRIFT})")),
            (
                self.turns > 1 && self.tool_tokens == 0,
                "tools add no tokens; if they do, give --tool-tokens".to_owned(),
            ),
            (self.merge.is_some(), merge.to_owned()),
            (self.outgrows_context(), "no prompt outgrows the model's context".to_owned()),
            (self.tier.is_none(), "no rate limit binds; if one may, give --tier".to_owned()),
            (true, "no request fails, and tools take no time".to_owned()),
        ];
        [spread]
            .into_iter()
            .chain(maybe.into_iter().filter_map(|(holds, phrase)| holds.then_some(phrase)))
            .collect()
    }

    fn table(&self) -> Table {
        let name = format!(
            "{} worker{} on {}",
            grouped(self.workers),
            if self.workers == 1 { "" } else { "s" },
            self.model
        );
        let (runs, assumed) = (self.close_runs().min(1000) as i64, self.assumed());
        let mut file = toml! { name = name runs = runs assumed = assumed };
        file.extend(self.allow_long.then(|| ("allow_long".to_owned(), true.into())));
        for (model, tier) in [&self.model].into_iter().chain(&self.merge).zip(self.tier.iter().cycle()) {
            section(section(&mut file, "models"), model).insert("tier".into(), tier.as_str().into());
        }
        if self.outgrows_context() {
            let respelt = self.merge.iter().filter(|merge| self.catalog.is_same(merge, &self.model));
            for model in respelt.chain([&self.model]) {
                section(section(&mut file, "models"), model).insert("context".into(), f64::INFINITY.into());
            }
        }
        section(&mut file, "limits")
            .extend(self.deadline.clone().map(|deadline| ("deadline".into(), deadline.into())));
        if let Some(preset) = self.preset {
            section(&mut file, "platform").insert("preset".into(), preset.name().into());
        }
        let merges = self.merge.iter().flat_map(|model| self.merges(model));
        file.insert("phases".into(), [self.work()].into_iter().chain(merges).collect::<Vec<_>>().into());
        file
    }

    fn close_runs(&self) -> u64 {
        // A turn is dearer to simulate than a worker of one request, and so is one that a quota or a preset judges.
        let judging = if self.tier.is_some() {
            10
        } else if self.preset.is_some() {
            4
        } else {
            1
        };
        let cost = judging * if self.turns > 1 { 2 * self.turns } else { 1 };
        let runs = REQUESTS_A_CLOSE_CALL / (self.workers * cost).max(1);
        (runs / RUNS[0] * RUNS[0]).clamp(RUNS[0], RUNS[1])
    }

    /// The job as a grid, and what to ask of it. The budget is always sought, and the concurrency wherever a
    /// deadline, a quota or a system that refuses workers gives a reason for one.
    pub fn problem(&self) -> Result<(Grid, Question), ScenarioError> {
        let source =
            Source { name: "scenario.toml".into(), text: to_text(&self.table(), &Comments::default()) };
        let mut grid =
            Grid::parse(source, &Overrides { prices: self.catalog.clone(), ..Overrides::default() })?;
        let aim = match (&self.deadline, &self.tier) {
            (Some(_), _) => None,
            _ if grid.scenario(0)?.when_full == WhenFull::Refuse => Some(Aim::least("max_concurrent")),
            (_, Some(_)) => Some(Aim::least("duration_s_mean")),
            _ => {
                let vary = vec![format!("max_concurrent={}", USUAL_CONCURRENCY.min(self.workers))];
                grid = grid.with(&Overrides { vary, ..Overrides::default() })?;
                None
            }
        };
        Ok((
            grid,
            Question { aim, max_runs: RUNS[1], close_runs: Some(self.close_runs()), ..Question::default() },
        ))
    }

    /// The scenario to go on from. If there is an answer it has its limits, and `check` passes on it.
    pub fn scenario(&self, solution: &Solution) -> String {
        let (mut file, mut comments) = (self.table(), Comments::default());
        comments.add(
            &[],
            "Written by `fansim estimate`. Change it to match your job, then run `fansim solve` on it.",
        );
        let stated = solution.requirements.list().iter().filter(|one| !one.is_implied);
        file.insert("require".into(), stated.map(ToString::to_string).collect::<Vec<_>>().into());
        let (axes, cell) = (solution.grid.axes(), solution.judged().cell);
        for (axis, at) in axes.iter().zip(position_of(axes, cell)) {
            let value = axis.values[at].label.parse().expect("a cap's value is a number");
            section(&mut file, "limits").insert(axis.key.clone(), value);
        }
        match &solution.answer {
            Ok(answer) => {
                file.insert("runs".into(), (answer.runs_to_pass as i64).into());
                comments.add(&["runs"], "as many as it takes to show that these limits hold");
            }
            Err(_) => comments.add(&["limits"], "The nearest miss: no limits meet the requirements."),
        }
        to_text(&file, &comments)
    }
}
