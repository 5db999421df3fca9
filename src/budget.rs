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
//!
//! Settling uses a hold up:
//!
//! ```compile_fail,E0382
//! # use fansim::{budget::*, units::Usage};
//! # let mut gate = Gate::new(Limits::NONE, Policy::Reserve);
//! let Verdict::Start(hold) = gate.ask(Usage::ZERO) else { panic!() };
//! gate.settle(hold, Usage::ZERO);
//! gate.settle(hold, Usage::ZERO);
//! ```

mod account;
mod gate;
mod refusal;

pub(crate) use account::StoredHold;
pub use account::{Account, Hold, Policy};
pub use gate::{Asker, Gate, Limits, SetAside, UNLIMITED, Verdict};
pub use refusal::{Obstacle, Refusal};
