//! The checker's own gate for one job: starts, slots and set-asides around a ledger.

use super::ledger::{Answer, Ledger, pair};
use fansim::budget::{Asker, Obstacle, Policy};
use fansim::engine::Plan;
use fansim::scenario::{Nesting, WhenFull};
use fansim::units::{Tokens, Usage, Usd};

pub struct Gate<'a> {
    plan: &'a Plan,
    pub ledger: Ledger,
    pub starts: i64,
    pub slots: i64,
    /// For each phase of the order: what its queue's workers have recorded and hold, and their starts.
    taken: Vec<(Usage, i64)>,
}

impl<'a> Gate<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            ledger: Ledger::default(),
            starts: 0,
            slots: 0,
            taken: vec![Default::default(); plan.scenario().phases.len()],
        }
    }

    /// The caps that the workers in a phase's queue see.
    fn caps(&self, root: usize) -> (Usage, i64) {
        let limits = self.plan.scenario().caps.limits;
        let (mut cap, mut starts) =
            (Usage { usd: limits.max_usd, tokens: limits.max_tokens }, limits.max_workers);
        for later in root + 1..self.taken.len() {
            let (whole, taken) = (self.plan.outline(later).set_aside, self.taken[later]);
            let [usd, tokens] = pair(whole.usage - taken.0).map(|left| left.max(0));
            cap -= Usage { usd: Usd(usd), tokens: Tokens(tokens) };
            starts -= (whole.starts - taken.1).max(0);
        }
        (cap, starts)
    }

    pub fn most_slots(&self) -> i64 {
        let scenario = self.plan.scenario();
        let own =
            Some(scenario.caps.limits.max_concurrent).filter(|_| scenario.nesting != Nesting::PerParent);
        own.unwrap_or(i64::MAX).min(scenario.platform.max_threads)
    }

    pub fn judge(&self, root: usize, asker: Asker, need: Usage) -> Answer {
        let (scenario, (cap, starts)) = (self.plan.scenario(), self.caps(root));
        if asker != Asker::Request && self.starts >= starts {
            return Answer::No(Obstacle::Workers);
        }
        let refuses =
            scenario.when_full == WhenFull::Refuse && self.slots >= scenario.caps.limits.max_concurrent;
        let full = if refuses { Answer::No(Obstacle::Slots) } else { Answer::NotYet(Obstacle::Slots) };
        self.ledger.judge(
            scenario.policy,
            cap,
            need,
            (asker == Asker::Worker && self.slots >= self.most_slots()).then_some(full),
        )
    }

    /// Lets someone pass, and returns the hold.
    pub fn admit(&mut self, root: usize, asker: Asker, need: Usage) -> Result<Usage, String> {
        let answer = self.judge(root, asker, need);
        let Answer::Yes(hold) = answer else { return Err(format!("the gate should have said {answer:?}")) };
        self.ledger.held += hold;
        self.taken[root].0 += hold;
        self.taken[root].1 += i64::from(asker != Asker::Request);
        self.starts += i64::from(asker != Asker::Request);
        self.slots += i64::from(asker == Asker::Worker);
        Ok(hold)
    }

    /// Returns whether that aborts the worker.
    pub fn record(&mut self, root: usize, hold: Usage, used: Usage) -> bool {
        self.ledger.held -= hold;
        self.ledger.recorded += used;
        self.taken[root].0 += used - hold;
        self.plan.scenario().policy == Policy::Abort && self.ledger.aborts(Policy::Abort, self.caps(root).0)
    }
}
