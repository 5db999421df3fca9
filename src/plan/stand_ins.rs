//! Automatic estimates: the mean usage of workers that stand in for a phase's own.

use super::endpoints::Endpoints;
use super::too_large::TooLarge;
use crate::provider::{CacheEntry, Entries};
use crate::random::Distribution;
use crate::scenario::{Phase, Work, limit};
use crate::units::{Nanos, Tokens, Usage, Usd};
use crate::workload::{AttemptId, Memory, Opening, Recipe, Script, Step, Workload};
use std::collections::BTreeMap;
use std::sync::Arc;

/// How many stand in, unless they are the workers of a samples file.
const STAND_INS: u32 = 1024;
/// How many of the latest kinds a new kind of stand-ins is compared with.
const KINDS_COMPARED: usize = 32;

/// All that an automatic estimate depends on, apart from the model and the results.
#[derive(Debug, PartialEq)]
pub struct StandIns {
    /// The phase on a stream that no run has, without drift.
    recipe: Recipe,
    endpoints: Endpoints,
    worker_max_usd: Usd,
    max_turns: i64,
    may_spawn: bool,
}

impl StandIns {
    pub fn new(phase: &Phase, recipe: &Recipe, endpoints: Endpoints, may_spawn: bool) -> Self {
        let mut recipe = Recipe {
            seed: 0,
            phase: 0,
            drift: 0.0,
            failure_rate: Distribution::constant(0.0),
            escalation_share: None,
            has_latency_noise: false,
            ..recipe.clone()
        };
        if let Work::Samples(work) = &mut recipe.work {
            work.uncertain = false;
        }
        Self {
            recipe,
            endpoints,
            worker_max_usd: phase.worker_max_usd,
            max_turns: phase.max_turns,
            may_spawn,
        }
    }

    fn mean(&self, choice: u8, results: Tokens) -> Result<Usage, TooLarge> {
        let mut workload = Workload::default();
        workload.begin(&self.recipe, u64::MAX, Memory::default());
        let samples = if let Work::Samples(work) = &self.recipe.work { Some(&work.samples) } else { None };
        let workers = samples.map_or(STAND_INS, |samples| samples.workers() as u32);
        let (mut usd, mut tokens) = (0, 0);
        for worker in 0..workers {
            let id = AttemptId { worker, ..AttemptId::default() };
            let opening = match samples {
                Some(samples) => workload.measured_opening(samples, worker as usize, results),
                None => workload.opening(&self.recipe, id, results),
            };
            let used = self.usage_of(&mut workload, id, opening, choice)?;
            (usd, tokens) = (usd + i128::from(used.usd.0), tokens + i128::from(used.tokens.0));
        }
        let mean = |total: i128| ((total + i128::from(workers) - 1) / i128::from(workers)) as i64;
        Ok(Usage { usd: Usd(mean(usd)), tokens: Tokens(mean(tokens)) })
    }

    /// One stand-in, priced request by request with a cache of its own. Its children all finish, at once.
    fn usage_of(
        &self,
        workload: &mut Workload,
        id: AttemptId,
        opening: Opening,
        choice: u8,
    ) -> Result<Usage, TooLarge> {
        let (recipe, mut used, mut now) = (&self.recipe, Usage::ZERO, Nanos::ZERO);
        let mut script = Script::begin(workload, recipe, id, 0, opening);
        let [mut own, mut shared] = [CacheEntry::default(); 2];
        loop {
            let endpoint = self.endpoints.at(self.endpoints.serving(choice, &script.request));
            endpoint.truncate(&mut script.request);
            let (request, measured) = (&script.request, self.endpoints.measured(&script.request));
            if endpoint.unfit(request, measured).is_some() {
                return Ok(used);
            }
            let entries = Entries { own: &mut own, shared: &mut shared };
            let prompt = endpoint.split((now, script.turn()), request, measured, &entries);
            endpoint.commit((now, 1.0), (request, prompt), measured, entries);
            let bill = endpoint.bill(prompt, request.output, script.fee, measured);
            let part =
                measured.and_then(|measured| measured.part_within(bill, self.worker_max_usd - used.usd));
            used += part.unwrap_or(bill);
            if used.is_too_large() {
                return Err(TooLarge::Usage);
            }
            if used.usd >= self.worker_max_usd || i64::from(script.turns_taken()) >= self.max_turns {
                return Ok(used);
            }
            now = (now + endpoint.tariff.time(request, 1.0)).min(Nanos::MAX);
            if script.is_compaction() {
                own = CacheEntry::default();
            }
            match script.next(workload, recipe, || self.may_spawn) {
                Step::End => return Ok(used),
                _ if u64::from(script.turns_taken()) >= limit::TURNS => return Err(TooLarge::Turns),
                Step::Request => now = (now + script.go_on(workload, recipe)).min(Nanos::MAX),
                Step::Round(children) => {
                    script.begin_round(recipe);
                    script.hear_children(workload, recipe, children);
                }
            }
        }
    }
}

/// By choice of model and tokens of results.
type Means = BTreeMap<(u8, Tokens), Usage>;

/// The automatic estimates that one thread has worked out. They are slow, and plans ask for the same few.
#[derive(Default)]
pub struct Estimates {
    /// Each kind of stand-ins, with its means.
    kinds: Vec<(Arc<StandIns>, Means)>,
}

impl Estimates {
    #[cold]
    pub fn mean(
        &mut self,
        stand_ins: &Arc<StandIns>,
        choice: u8,
        results: Tokens,
    ) -> Result<Usage, TooLarge> {
        let is_alike = |(known, _): &(Arc<StandIns>, _)| Arc::ptr_eq(known, stand_ins) || known == stand_ins;
        let kind = self.kinds.iter().rposition(is_alike).unwrap_or_else(|| {
            if self.kinds.len() == KINDS_COMPARED {
                self.kinds.remove(0);
            }
            self.kinds.push((stand_ins.clone(), BTreeMap::new()));
            self.kinds.len() - 1
        });
        let means = &mut self.kinds[kind].1;
        if let Some(&known) = means.get(&(choice, results)) {
            return Ok(known);
        }
        let mean = stand_ins.mean(choice, results)?;
        means.insert((choice, results), mean);
        Ok(mean)
    }
}
