//! The gate: whether a worker may start, must wait, or is refused.
//!
//! It has no clock and does no I/O, so a real orchestrator can use it as the simulator does.
//!
//! ```
//! use fansim::budget::{Gate, Limits, Obstacle, Policy, Verdict};
//! use fansim::units::{Tokens, Usage, Usd};
//!
//! let limits = Limits { max_usd: Usd::cents(100), ..Limits::NONE };
//! let mut gate = Gate::new(limits, Policy::Reserve);
//! let need = Usage { usd: Usd::cents(60), tokens: Tokens(6_000) };
//!
//! let Verdict::Start(hold) = gate.ask(need) else { panic!("60 cents fit in a dollar") };
//! // A second worker fits only if the first comes in under its estimate.
//! assert_eq!(gate.ask(need), Verdict::Wait(Obstacle::HeldUsd));
//!
//! gate.settle(hold, Usage { usd: Usd::cents(55), tokens: Tokens(5_500) });
//! let Verdict::Refuse(refusal) = gate.ask(need) else { panic!("45 cents are left") };
//! assert_eq!(refusal.to_string(), "needs $0.600, only $0.450 left");
//! ```

mod refusal;

pub use refusal::Refusal;

use crate::units::{Tokens, Usage, Usd};
use serde::Deserialize;

/// Stands for "no limit" on a number of workers.
pub const UNLIMITED: i64 = i64::MAX / 2;

/// The four caps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Workers in flight at once. At least 1.
    pub max_concurrent: i64,
    /// Starts in all.
    pub max_workers: i64,
    /// Dollars in all.
    pub max_usd: Usd,
    /// Tokens in all.
    pub max_tokens: Tokens,
}

impl Limits {
    /// No limit on anything.
    pub const NONE: Self = Self {
        max_concurrent: UNLIMITED,
        max_workers: UNLIMITED,
        max_usd: Usd::UNLIMITED,
        max_tokens: Tokens::UNLIMITED,
    };
}

/// How the gate treats what workers in flight are about to spend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// Holds each worker's need, and makes a worker wait if it fits only without the holds.
    #[default]
    Reserve,
    /// Holds each worker's need, and refuses a worker if it fits only without the holds.
    Reject,
    /// Holds nothing: a worker starts if its need fits what is left.
    Check,
    /// Holds nothing and ignores the need: a worker starts until a cap is reached.
    Spent,
    /// Holds nothing, and stops a worker whose usage leaves the record above a cap.
    Abort,
    /// Holds each need, or as much of it as is neither spent nor held, and refuses only if nothing is.
    Trim,
}

/// What stands in a worker's way. The gate tests them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Starts have reached `max_workers`.
    Workers,
    /// The need exceeds the dollars left.
    Usd,
    /// The need exceeds the tokens left.
    Tokens,
    /// `max_concurrent` workers are in flight.
    Slots,
    /// The need exceeds the dollars that are neither spent nor held.
    HeldUsd,
    /// The need exceeds the tokens that are neither spent nor held.
    HeldTokens,
}

/// The gate's answer.
#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// Go ahead, and give the hold back to [`Gate::settle`].
    Start(Hold),
    /// Ask again when a worker has ended.
    Wait(Obstacle),
    /// No.
    Refuse(Refusal),
}

/// What the gate keeps back for a worker or request in flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Hold(Usage);

impl Hold {
    /// How much is held.
    pub fn amount(self) -> Usage {
        self.0
    }
}

/// The part of each cap that is kept for later work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SetAside {
    /// Dollars and tokens.
    pub usage: Usage,
    /// Starts.
    pub starts: i64,
}

impl std::ops::Add for SetAside {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { usage: self.usage + other.usage, starts: self.starts + other.starts }
    }
}

/// A budget that workers ask before they start and settle with when they end.
///
/// Needs, set-asides and the recorded total must each stay within [`Usd::MAX`] and [`Tokens::MAX`].
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    policy: Policy,
    /// The caps less the set-aside, which may take them below zero.
    lowered: Limits,
    set_aside: SetAside,
    starts: i64,
    in_flight: i64,
    recorded: Usage,
    held: Usage,
}

impl Gate {
    /// A gate through which nothing has passed.
    ///
    /// # Panics
    /// If `max_concurrent` is below 1: every worker would wait for ever.
    pub fn new(limits: Limits, policy: Policy) -> Self {
        assert!(limits.max_concurrent >= 1, "max_concurrent must be at least 1");
        Self {
            policy,
            lowered: limits,
            set_aside: SetAside::default(),
            starts: 0,
            in_flight: 0,
            recorded: Usage::ZERO,
            held: Usage::ZERO,
        }
    }

    /// Judges a worker and, if it may start, counts it and holds its need.
    pub fn ask(&mut self, need: Usage) -> Verdict {
        match self.obstacle(need) {
            None => Verdict::Start(self.start(need)),
            Some(obstacle) if self.refuses(obstacle) => Verdict::Refuse(self.refusal(obstacle, need)),
            Some(obstacle) => Verdict::Wait(obstacle),
        }
    }

    /// Ends a worker: frees its slot, releases its hold and records what it used.
    #[inline]
    pub fn settle(&mut self, hold: Hold, used: Usage) {
        self.in_flight -= 1;
        self.record(hold, used);
    }

    /// Keeps this much of each cap from those who ask from now on, in place of any earlier set-aside.
    #[inline]
    pub fn set_aside(&mut self, set_aside: SetAside) {
        self.lowered.max_workers += self.set_aside.starts - set_aside.starts;
        self.lowered.max_usd += self.set_aside.usage.usd - set_aside.usage.usd;
        self.lowered.max_tokens += self.set_aside.usage.tokens - set_aside.usage.tokens;
        self.set_aside = set_aside;
    }

    /// What the gate believes was spent.
    pub fn recorded(&self) -> Usage {
        self.recorded
    }

    /// The needs of the workers in flight, under a policy that holds them.
    pub fn held(&self) -> Usage {
        self.held
    }

    /// Workers that have started and not been settled.
    pub fn in_flight(&self) -> i64 {
        self.in_flight
    }

    /// Workers that have started.
    pub fn starts(&self) -> i64 {
        self.starts
    }
}

/// The steps of [`Gate::ask`] one by one, for a run that stands for several caps at once or that
/// judges single requests.
impl Gate {
    #[inline]
    pub(crate) fn set_limits(&mut self, limits: Limits) {
        let set_aside = std::mem::take(&mut self.set_aside);
        self.lowered = limits;
        self.set_aside(set_aside);
    }

    /// The first test that a new worker fails.
    #[inline(always)]
    pub(crate) fn obstacle(&self, need: Usage) -> Option<Obstacle> {
        if self.starts >= self.lowered.max_workers {
            return Some(Obstacle::Workers);
        }
        self.obstacle_given(need, self.in_flight < self.lowered.max_concurrent)
    }

    /// The first test that a later request of a worker in flight fails.
    pub(crate) fn request_obstacle(&self, need: Usage) -> Option<Obstacle> {
        self.obstacle_given(need, true)
    }

    #[inline(always)]
    fn obstacle_given(&self, need: Usage, has_slot: bool) -> Option<Obstacle> {
        let (claim, left) = (self.claim(need), self.left());
        if claim.usd > left.usd {
            Some(Obstacle::Usd)
        } else if claim.tokens > left.tokens {
            Some(Obstacle::Tokens)
        } else if !has_slot {
            Some(Obstacle::Slots)
        } else if claim.usd + self.held.usd > left.usd {
            Some(Obstacle::HeldUsd)
        } else if claim.tokens + self.held.tokens > left.tokens {
            Some(Obstacle::HeldTokens)
        } else {
            None
        }
    }

    /// What must be left for a worker to start.
    #[inline(always)]
    fn claim(&self, need: Usage) -> Usage {
        if self.policy == Policy::Spent { Usage { usd: Usd(1), tokens: Tokens(1) } } else { need }
    }

    #[inline(always)]
    fn left(&self) -> Usage {
        Usage { usd: self.lowered.max_usd, tokens: self.lowered.max_tokens } - self.recorded
    }

    /// Whether this obstacle means "no" rather than "not yet".
    #[inline(always)]
    pub(crate) fn refuses(&self, obstacle: Obstacle) -> bool {
        match obstacle {
            Obstacle::Workers | Obstacle::Usd | Obstacle::Tokens => true,
            Obstacle::Slots => false,
            Obstacle::HeldUsd | Obstacle::HeldTokens => self.policy == Policy::Reject,
        }
    }

    /// The lowest value of the obstacle's cap under which the obstacle would not be there.
    #[inline(always)]
    pub(crate) fn least_clearing(&self, obstacle: Obstacle, need: Usage) -> i64 {
        let (taken, aside) = (self.recorded + self.claim(need), self.set_aside.usage);
        match obstacle {
            Obstacle::Workers => self.starts + self.set_aside.starts + 1,
            Obstacle::Slots => self.in_flight + 1,
            Obstacle::Usd => taken.usd.0.saturating_add(aside.usd.0),
            Obstacle::Tokens => (taken.tokens + aside.tokens).0,
            Obstacle::HeldUsd => taken.usd.0.saturating_add((aside.usd + self.held.usd).0),
            Obstacle::HeldTokens => (taken.tokens + aside.tokens + self.held.tokens).0,
        }
    }

    /// How far a worker in flight with this need can hand its slot to another, again and again, and the
    /// one after still only wait for a slot: the most handovers, and the most that they may record.
    #[inline(always)]
    pub(crate) fn room_for_handovers(&self, need: Usage) -> (i64, Usage) {
        let others_hold = self.held - self.holding(need);
        (self.lowered.max_workers - self.starts - 1, self.left() - others_hold - self.claim(need))
    }

    /// Settles so many workers, which used this in all, and starts as many with the same need.
    #[inline(always)]
    pub(crate) fn hand_over(&mut self, workers: i64, used: Usage) {
        self.starts += workers;
        self.recorded += used;
    }

    #[inline(always)]
    fn holding(&self, need: Usage) -> Usage {
        if matches!(self.policy, Policy::Reserve | Policy::Reject) { need } else { Usage::ZERO }
    }

    pub(crate) fn refusal(&self, obstacle: Obstacle, need: Usage) -> Refusal {
        let left = match obstacle {
            Obstacle::HeldUsd | Obstacle::HeldTokens => self.left() - self.held,
            _ => self.left(),
        };
        Refusal { obstacle, need, left, starts: self.starts }
    }

    #[inline(always)]
    pub(crate) fn start(&mut self, need: Usage) -> Hold {
        self.starts += 1;
        self.in_flight += 1;
        self.hold(need)
    }

    #[inline(always)]
    pub(crate) fn hold(&mut self, need: Usage) -> Hold {
        let amount = self.holding(need);
        self.held += amount;
        Hold(amount)
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, hold: Hold, used: Usage) {
        self.held -= hold.0;
        self.recorded += used;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEED: Usage = Usage { usd: Usd::cents(40), tokens: Tokens(100) };
    const DOLLAR: Limits = Limits { max_usd: Usd::DOLLAR, ..Limits::NONE };

    /// How many of ten workers start before any has ended, and the answer to the next.
    fn rush(mut gate: Gate) -> (usize, Verdict) {
        ((0..10).take_while(|_| matches!(gate.ask(NEED), Verdict::Start(_))).count(), gate.ask(NEED))
    }

    fn refused((started, verdict): (usize, Verdict)) -> (usize, String) {
        let Verdict::Refuse(refusal) = verdict else { panic!("{verdict:?} is no refusal") };
        (started, refusal.to_string())
    }

    #[test]
    fn only_holds_stop_workers_that_see_the_same_balance() {
        assert_eq!(rush(Gate::new(DOLLAR, Policy::Reserve)), (2, Verdict::Wait(Obstacle::HeldUsd)));
        assert_eq!(
            refused(rush(Gate::new(DOLLAR, Policy::Reject))),
            (2, "needs $0.400, only $0.200 left after holds".into())
        );
        assert_eq!(rush(Gate::new(DOLLAR, Policy::Check)).0, 10);
        assert_eq!(rush(Gate::new(DOLLAR, Policy::Spent)).0, 10);
    }

    #[test]
    fn each_limit_names_itself() {
        let with = |limits| rush(Gate::new(limits, Policy::Reserve));
        assert_eq!(with(Limits { max_concurrent: 3, ..Limits::NONE }), (3, Verdict::Wait(Obstacle::Slots)));
        assert_eq!(
            refused(with(Limits { max_workers: 4, ..Limits::NONE })),
            (4, "max_workers allows no more than the 4 started".into())
        );
        assert_eq!(
            refused(with(Limits { max_tokens: Tokens(99), ..Limits::NONE })),
            (0, "needs 100 tokens, only 99 left".into())
        );
    }

    #[test]
    fn an_exact_fit_starts_and_a_near_miss_shows_its_digits() {
        let with = |max_usd| rush(Gate::new(Limits { max_usd, ..Limits::NONE }, Policy::Reserve));
        assert_eq!(with(NEED.usd).0, 1);
        let mut gate = Gate::new(DOLLAR, Policy::Reserve);
        let verdict = gate.ask(Usage { usd: Usd::DOLLAR + Usd(10_000_000), ..NEED });
        assert_eq!(refused((0, verdict)).1, "needs $1.00001, only $1.00000 left");
    }

    #[test]
    fn a_set_aside_lowers_the_cap_until_it_is_replaced() {
        let mut gate = Gate::new(DOLLAR, Policy::Reserve);
        gate.set_aside(SetAside { usage: NEED, starts: 1 });
        assert_eq!(rush(gate).0, 1);
        gate.set_aside(SetAside::default());
        assert_eq!(rush(gate).0, 2);
    }
}
