//! What a warning is about. Each is given once, however many cells it holds for.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Context(usize),
    PriceCliff(usize),
    Recursion,
    Deadlock,
    MaxWorkers,
    MaxAgents,
    Quota(String),
    SetAside,
    /// A setting that misleads, by its text.
    Idle(String),
}
