//! A planner's reply, to a validated proposal.
//!
//! The planner is untrusted: its reply is read in linear time, and none of its text reaches a scenario.
//!
//! ```
//! use fansim::internals::import::Proposal;
//!
//! let reply = r#"I split {the job} so: {"n": 2, "rationale": "by layer", "tasks": ["The API.", "The page."]}"#;
//! assert_eq!(Proposal::find(reply)?.tasks(), ["The API.", "The page."]);
//! # Ok::<(), fansim::internals::import::Rejection>(())
//! ```

mod dependence;
mod objects;
mod prompt;
mod reply;

pub use dependence::Dependence;
pub use prompt::planner_prompt;

use crate::units::{Usd, grouped};

/// The most bytes in a reply.
pub const MOST_REPLY_BYTES: u64 = 16 << 20;
/// The most tasks in a plan.
pub const MOST_TASKS: usize = 1000;

/// Why a reply is refused. Tasks are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// Nothing in it looks like a plan.
    #[error("it holds no plan: no JSON object with `n` and `tasks`")]
    NoPlan,
    /// It ends in the middle of a plan or of its envelope, or is a stream with no result.
    #[error("it is cut off before its end")]
    CutOff,
    /// A plan or its envelope is not JSON, for this reason.
    #[error("its JSON is broken: {0}, counted from the opening brace")]
    Malformed(String),
    /// The envelope reports this error.
    #[error("the planner's call failed: {0}")]
    CallFailed(String),
    /// The envelope's cost cannot be one.
    #[error("its `total_cost_usd` is not a number from 0 to {}", Usd::MAX.rounded(0))]
    BadCost,
    /// There is no telling which plan is meant.
    #[error("it holds two plans that differ")]
    TwoPlans,
    /// The plan lacks this key.
    #[error("the plan has no `{0}`")]
    Missing(&'static str),
    /// The plan has this key twice, and JSON parsers disagree on which counts.
    #[error("the plan gives `{0}` twice")]
    Twice(&'static str),
    /// A key's value is of the wrong kind.
    #[error("`{key}` is {found}, but must be {wanted}")]
    Unfit {
        /// The key.
        key: &'static str,
        /// What it is.
        found: String,
        /// What it must be.
        wanted: &'static str,
    },
    /// `n` is not the number of tasks.
    #[error("`n` is {n}, but the number of tasks is {tasks}")]
    Miscounted {
        /// What the plan says.
        n: u64,
        /// How many it has.
        tasks: usize,
    },
    /// The plan has this many tasks: none, or too many.
    #[error("there are {} tasks, but a plan has 1 to {}", grouped(*.0), grouped(MOST_TASKS))]
    Size(usize),
    /// The task of this number is this instead of a prompt.
    #[error("task {0} is {1}, but must be a string that is not empty")]
    BadTask(usize, &'static str),
}

/// A valid plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    tasks: Vec<String>,
    /// Why the job is split this way, if the planner says.
    pub rationale: Option<String>,
    /// What the planner's own call cost, if its envelope says.
    pub planner_cost: Option<Usd>,
}

impl Proposal {
    /// The plan of these prompts.
    pub fn new(tasks: Vec<String>) -> Result<Self, Rejection> {
        if !(1..=MOST_TASKS).contains(&tasks.len()) {
            return Err(Rejection::Size(tasks.len()));
        }
        let is_blank = |c: char| c.is_whitespace() || c.is_control() || is_invisible(c);
        match tasks.iter().position(|task| task.chars().all(is_blank)) {
            Some(index) => Err(Rejection::BadTask(index + 1, "blank")),
            None => Ok(Self { tasks, rationale: None, planner_cost: None }),
        }
    }

    /// The one plan in a reply: bare JSON, a code fence, prose, or what `claude -p` prints as JSON.
    pub fn find(reply: &str) -> Result<Self, Rejection> {
        reply::find(reply)
    }

    /// A prompt for each agent. There is at least one.
    pub fn tasks(&self) -> &[String] {
        &self.tasks
    }

    /// The tasks that seem to need another agent's output.
    pub fn dependences(&self) -> Vec<Dependence> {
        self.tasks.iter().zip(1..).filter_map(|(task, number)| Dependence::of(number, task)).collect()
    }
}

/// Whether a model reads this character although a terminal shows nothing for it. Joiners and the
/// selectors of emoji are left out, since ordinary text has them.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{2028}' | '\u{2029}' | '\u{2060}'..='\u{2064}' | '\u{feff}')
        || ('\u{e0000}'..='\u{e0fff}').contains(&c)
}
