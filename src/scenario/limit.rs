//! The largest inputs that fansim takes. Money, tokens and time have theirs in [`crate::units`].

/// Bytes in a scenario file.
pub const FILE_BYTES: u64 = 4 << 20;
/// Bytes in a price list.
pub const PRICES_BYTES: u64 = 64 << 20;
/// Bytes in a file of samples or arrivals.
pub const SAMPLES_BYTES: u64 = 1 << 30;
/// Requests in a samples file.
pub const SAMPLED_REQUESTS: usize = 20_000_000;
/// Models that a samples file names.
pub const SAMPLED_MODELS: usize = 200;
/// Workers planned in one job, over all its phases.
pub const WORKERS: u64 = 10_000_000;
/// Workers of one tree that are under way at once, waiting parents included.
pub const TREE_WORKERS: u64 = 500_000;
/// Ancestors of a worker.
pub const DEPTH: u64 = 200;
/// Jobs in one run.
pub const JOBS: u64 = 10_000_000;
/// Tenants of the traffic.
pub const TENANTS: u64 = 1_000_000;
/// Budgets in a scenario.
pub const BUDGETS: usize = 16;
/// Phases in a scenario.
pub const PHASES: usize = 100;
/// Fallback models of a phase.
pub const FALLBACKS: usize = 16;
/// Requests of one attempt.
pub const TURNS: u64 = 10_000;
/// Retries of a worker, and of a request.
pub const RETRIES: u64 = 1_000;
/// Tokens in any one setting other than a cap.
pub const TOKENS: u64 = 1_000_000_000_000;
/// Runs of each configuration.
pub const RUNS: u64 = 10_000_000;
/// Requests in one run. `allow_long` lifts this limit and the next two.
pub const RUN_REQUESTS: u64 = 2_000_000_000;
/// Requests in all the runs of a grid, where configurations that differ only in budgets count as one.
pub const SWEEP_REQUESTS: u64 = 100_000_000_000;
/// Bytes for the workers that one run has in flight.
pub const RUN_BYTES: u64 = 2_000_000_000;
/// Configurations in a grid.
pub const CONFIGURATIONS: usize = 1_000_000;
/// A lognormal's `sigma`, and `drift` and `latency_sigma`.
pub const SIGMA: u64 = 10;
