//! Measured workers, which a phase draws from.

mod cells;
mod read;
mod request;
mod uncertainty;

pub use request::SampledRequest;

use super::error::{ScenarioError, Source};
use super::limit;
use crate::units::{Nanos, Tokens, Usd};
use std::ops::Range;
use uncertainty::Uncertainty;

/// What a phase calls its model to have each request priced on the one that its row names.
pub const AS_LOGGED: &str = "as-logged";

/// The workers of a samples file: at least one, each with at least one request.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    requests: Vec<SampledRequest>,
    /// Where each worker's requests begin, and then where the last one's end.
    bounds: Vec<u32>,
    models: Vec<String>,
    has_bare_costs: bool,
    has_unnamed_tokens: bool,
    has_cached_tokens: bool,
    states_cache: bool,
    main_model: usize,
    has_times: bool,
    longest_prompt: Tokens,
    uncertainty: Uncertainty,
    mean: MeanWorker,
}

// No float in it is NaN. An `Arc` of an `Eq` type compares its address first.
impl Eq for Samples {}

/// Means over the workers of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MeanWorker {
    pub requests: f64,
    /// The lengths of its first and its longest real prompt.
    pub first_prompt: f64,
    pub longest_prompt: f64,
    /// Sums over its requests. `unread` is the prompt tokens that a cache would not have.
    pub prompt: f64,
    pub unread: f64,
    pub output: f64,
    pub pico_usd: f64,
}

impl Samples {
    /// Reads the text of a samples file.
    pub fn parse(source: &Source) -> Result<Self, ScenarioError> {
        let read::Workers { requests, bounds, models } = read::samples(&source.text)
            .map_err(|why| ScenarioError::new(format!("{}: {why}", source.name)))?;
        Ok(Self::new(requests, bounds, models))
    }

    /// Workers of which only a cost and a time are known. There is at least one.
    #[cfg(feature = "logs")]
    pub(crate) fn of_wholes(workers: impl Iterator<Item = (Usd, Nanos)>) -> Self {
        let request = |(usd, time)| SampledRequest { usd, duration: Some(time), ..SampledRequest::default() };
        let requests: Vec<SampledRequest> = workers.map(request).collect();
        let bounds = (0..=requests.len() as u32).collect();
        Self::new(requests, bounds, vec![String::new()])
    }

    /// These workers, each as one request of its whole cost and time. A run draws the same of both.
    #[cfg(feature = "logs")]
    pub(crate) fn as_wholes(&self, whole: impl Fn(usize) -> (Usd, Nanos)) -> Self {
        let uncertainty = Uncertainty { output_share: 0.0, ..self.uncertainty };
        Self { uncertainty, ..Self::of_wholes((0..self.workers()).map(whole)) }
    }

    /// These workers with their tokens and costs times a factor.
    pub(super) fn scaled(&self, factor: f64) -> Self {
        let times = |amount: i64, most: i64| ((amount as f64 * factor).round() as i64).min(most);
        let tokens = |tokens: Tokens| Tokens(times(tokens.0, limit::TOKENS as i64));
        let scaled = |request: &SampledRequest| {
            let (prompt, read) = (tokens(request.prompt), tokens(request.read));
            // Rounding must not take the parts above their whole.
            let written = tokens(request.written).min(prompt - read);
            SampledRequest {
                prompt,
                read,
                written,
                written_for_an_hour: tokens(request.written_for_an_hour).min(written),
                output: tokens(request.output),
                usd: Usd(times(request.usd.0, Usd::MAX.0)),
                ..*request
            }
        };
        Self::new(self.requests.iter().map(scaled).collect(), self.bounds.clone(), self.models.clone())
    }

    fn new(requests: Vec<SampledRequest>, bounds: Vec<u32>, models: Vec<String>) -> Self {
        let has_tokens = |request: &&SampledRequest| request.prompt + request.output > Tokens::ZERO;
        let unnamed = models.iter().position(String::is_empty);
        let mut samples = Self {
            has_bare_costs: requests.iter().any(|request| request.usd > Usd::ZERO && !has_tokens(&request)),
            has_unnamed_tokens: (requests.iter().filter(has_tokens))
                .any(|request| Some(request.model.into()) == unnamed),
            has_cached_tokens: requests.iter().any(|request| request.read + request.written > Tokens::ZERO),
            states_cache: requests.iter().all(|request| request.states_cache),
            main_model: main_model(&requests, &models),
            has_times: requests.iter().any(|request| request.duration.is_some()),
            longest_prompt: requests.iter().map(SampledRequest::length).max().unwrap_or_default(),
            uncertainty: Uncertainty::default(),
            mean: MeanWorker::default(),
            requests,
            bounds,
            models,
        };
        let workers = || (0..samples.workers()).map(|worker| &samples.requests[samples.span(worker)]);
        (samples.uncertainty, samples.mean) = (Uncertainty::of(workers()), MeanWorker::of(workers()));
        samples
    }

    /// How many workers there are.
    #[inline]
    pub fn workers(&self) -> usize {
        self.bounds.len() - 1
    }

    /// All requests, worker by worker.
    #[inline]
    pub fn requests(&self) -> &[SampledRequest] {
        &self.requests
    }

    /// Where a worker's requests are among them.
    #[inline]
    pub fn span(&self, worker: usize) -> Range<usize> {
        self.bounds[worker] as usize..self.bounds[worker + 1] as usize
    }

    /// The models that rows name, in order of appearance. The empty name stands for rows that name none.
    pub fn models(&self) -> &[String] {
        &self.models
    }

    /// Whether any worker makes more than one request.
    pub fn has_turns(&self) -> bool {
        self.requests.len() > self.workers()
    }

    /// Whether any request has a measured time.
    pub fn has_times(&self) -> bool {
        self.has_times
    }

    /// The longest real prompt.
    pub fn longest_prompt(&self) -> Tokens {
        self.longest_prompt
    }

    #[inline]
    pub(crate) fn uncertainty(&self) -> &Uncertainty {
        &self.uncertainty
    }

    pub(crate) fn mean(&self) -> &MeanWorker {
        &self.mean
    }

    pub(super) fn has_bare_costs(&self) -> bool {
        self.has_bare_costs
    }

    pub(super) fn has_unnamed_tokens(&self) -> bool {
        self.has_unnamed_tokens
    }

    pub(crate) fn has_cached_tokens(&self) -> bool {
        self.has_cached_tokens
    }

    pub(super) fn states_cache(&self) -> bool {
        self.states_cache
    }

    pub(super) fn main_model(&self) -> usize {
        self.main_model
    }
}

/// The position of the named model that most of the work was done on.
fn main_model(requests: &[SampledRequest], models: &[String]) -> usize {
    let mut sizes = vec![0.0; models.len()];
    requests.iter().for_each(|request| sizes[usize::from(request.model)] += request.size());
    let rank = |model: usize| (!models[model].is_empty(), sizes[model]);
    (0..sizes.len()).reduce(|best, next| if rank(next) > rank(best) { next } else { best }).unwrap_or(0)
}

impl MeanWorker {
    fn of<'a>(workers: impl ExactSizeIterator<Item = &'a [SampledRequest]>) -> Self {
        let (mut mean, share) = (Self::default(), 1.0 / workers.len() as f64);
        let part = |tokens: Tokens| tokens.0 as f64 * share;
        for requests in workers {
            mean.first_prompt += part(requests[0].length());
            mean.longest_prompt +=
                part(requests.iter().map(SampledRequest::length).max().unwrap_or_default());
            let mut before = Tokens::ZERO;
            for request in requests {
                let reusable = if request.starts_afresh { Tokens::ZERO } else { before };
                mean.requests += share;
                mean.prompt += part(request.prompt);
                mean.unread +=
                    part(request.prompt - if request.states_cache { request.read } else { reusable });
                mean.output += part(request.output);
                mean.pico_usd += request.usd.0 as f64 * share;
                before = request.prompt;
            }
        }
        mean
    }
}
