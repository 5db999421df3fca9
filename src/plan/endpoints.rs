//! All the endpoints of one phase, and which of them a request goes to.

use crate::provider::Endpoint;
use crate::scenario::{Phase, Samples, Scenario, Work};
use crate::workload::{Measured, Request};
use std::sync::Arc;

/// A worker is on one of the phase's **choices** of model: the first, a fallback, or the one that it escalates to.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoints {
    /// One for each choice, and then for each model that an `as-logged` phase's rows name.
    pub all: Arc<[Endpoint]>,
    /// How many choices there are.
    pub choices: u8,
    /// The choice after the last fallback, which is the one to escalate to if there is any.
    pub escalation: u8,
    samples: Option<Arc<Samples>>,
}

impl Endpoints {
    pub fn new(scenario: &Scenario, phase: &Phase, first_prefix: usize) -> Self {
        let mut all = Vec::new();
        let mut add = |phase: &Phase, model: usize| {
            all.push(Endpoint::new(phase, (model, &scenario.models[model]), first_prefix + all.len()));
        };
        phase.models.iter().for_each(|&model| add(phase, model));
        phase.escalate.iter().for_each(|escalate| add(&phase.unbatched(), escalate.to));
        phase.logged_models.iter().for_each(|&model| add(phase, model));
        let escalation = phase.models.len() as u8;
        let samples = if let Work::Samples(work) = &phase.work { Some(work.samples.clone()) } else { None };
        Self {
            all: all.into(),
            choices: escalation + u8::from(phase.escalate.is_some()),
            escalation,
            samples,
        }
    }

    #[inline(always)]
    pub fn has_logged_models(&self) -> bool {
        self.all.len() > self.choices.into()
    }

    /// What was measured of a request, before any run's factor.
    #[inline(always)]
    pub fn measured(&self, request: &Request) -> Option<Measured<'_>> {
        request.position()?;
        Measured::of(self.samples.as_ref()?, request, 1.0)
    }

    /// The place of the endpoint that a request goes to, for a worker on this choice.
    #[inline(always)]
    pub fn serving(&self, choice: u8, request: &Request) -> u8 {
        match self.measured(request) {
            Some(measured) if choice == 0 && self.has_logged_models() => {
                self.choices + measured.sampled.model
            }
            _ => choice,
        }
    }

    #[inline(always)]
    pub fn at(&self, place: u8) -> &Endpoint {
        &self.all[usize::from(place)]
    }
}
