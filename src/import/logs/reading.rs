//! What came of reading logs.

use super::log::{Log, Totals};
use super::record::Record;
use std::collections::BTreeMap;
use std::fmt;

/// A log, and an account of how it came from the files.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The workers to fit.
    pub log: Log,
    /// Sums over all that was read, as logged: before any count was corrected or any worker set aside.
    pub logged: Totals,
    /// The workers that were read, also those set aside.
    pub workers: u64,
    /// How many files there were of each format.
    pub files: BTreeMap<Format, u64>,
    /// Their names.
    pub names: Vec<String>,
    /// How many records were left out, for each reason.
    pub dropped: BTreeMap<Dropped, u64>,
    /// The Managed Agents runs that the threads belong to.
    pub runs: Vec<WorkflowRun>,
    /// Which agents started which, if any did.
    pub fan_out: Option<FanOut>,
    /// The subagents that a transcript names, and whose own files were not read.
    pub unread_subagents: u64,
    /// The jobs of the log's workers, if the options asked for them.
    pub jobs: Jobs,
    /// What is missing, if the files are some pages of a longer list.
    pub missing_pages: Option<MissingPages>,
    /// How the files were understood, in sentences.
    pub notes: Vec<String>,
    /// What had to be taken for granted, a phrase each.
    pub assumed: Vec<String>,
    /// What may make a forecast wrong, in sentences.
    pub warnings: Vec<String>,
    /// What would make it wrong, so that none may be made: a sentence each, with the way on.
    pub refusals: Vec<String>,
}

impl Reading {
    /// The size of one job, where the logs hold several: the mean number of threads in a run.
    pub fn workers_per_run(&self) -> Option<u64> {
        let threads: usize = self.runs.iter().map(|run| run.threads.len()).sum();
        (self.runs.len() > 1).then(|| ((threads + self.runs.len() / 2) / self.runs.len()) as u64)
    }
}

/// The threads that share a `workflow_run_id`.
#[derive(Clone, Debug)]
pub struct WorkflowRun {
    /// That id.
    pub id: String,
    /// Each thread's total.
    pub threads: Vec<Record>,
}

/// The shape of some trees of agents.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FanOut {
    /// For each depth, from the sessions' 0: how many children each agent there started, fewest first.
    pub children: Vec<Vec<u64>>,
}

/// Which job each worker belongs to.
#[derive(Clone, Debug, Default)]
pub struct Jobs {
    /// The job of each of the log's workers.
    pub of_workers: Vec<u32>,
    /// The tenant of each job: a position in `tenants`. A job whose records were all dropped is here too.
    pub tenant_of_jobs: Vec<u32>,
    /// The log's own text. The empty name stands for records that have none.
    pub tenants: Vec<String>,
}

/// How much of a list its pages lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingPages {
    /// The pages say how long the list is.
    Counted {
        /// The records on the pages that were read.
        read: u64,
        /// The records of the whole list.
        listed: u64,
    },
    /// Each page says only that there is another.
    Uncounted,
}

/// A kind of log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// CSV, with any usual separator.
    Table,
    /// JSON records of any shape, such as a vendor's responses.
    Records,
    /// A Codex rollout.
    Codex,
    /// A Claude Managed Agents thread list.
    Threads,
    /// A Claude Code transcript.
    Transcript,
    /// A `claude -p` result or stream.
    ClaudePrint,
    /// Anthropic batch results.
    AnthropicBatch,
    /// OpenAI batch results.
    OpenAiBatch,
    /// Gemini batch results.
    GeminiBatch,
    /// LiteLLM spend logs.
    LiteLlm,
    /// OpenTelemetry traces.
    Traces,
    /// A page of a list, with nothing on it.
    EmptyPage,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Table => "CSV",
            Self::Records => "JSON records",
            Self::Codex => "Codex rollouts",
            Self::GeminiBatch => "Gemini batch results",
            Self::EmptyPage => "empty pages",
            Self::Threads => "Managed Agents threads",
            Self::Transcript => "Claude Code transcripts",
            Self::ClaudePrint => "claude -p output",
            Self::AnthropicBatch => "Anthropic batch results",
            Self::OpenAiBatch => "OpenAI batch results",
            Self::LiteLlm => "LiteLLM spend logs",
            Self::Traces => "OpenTelemetry traces",
        })
    }
}

/// Why a record is not among the workers to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Dropped {
    /// A filter left it out.
    #[error("not chosen by --where")]
    Filtered,
    /// Its id was seen before.
    #[error("a repeat; each request counts once, at its largest counts")]
    Repeated,
    /// Another table has the same row.
    #[error("in two exports that overlap, and counted once")]
    Overlap,
    /// A `claude -p` result includes it.
    #[error("included in a later `claude -p` result")]
    InResult,
    /// It is a span around spans with usage.
    #[error("usage repeated on an outer span")]
    OuterSpan,
    /// It has no id, and the user has said that identical rows are copies.
    #[error("identical to an earlier row")]
    Identical,
    /// The provider did not answer it.
    #[error("errored, cancelled or expired, and not billed")]
    Failed,
    /// A gateway answered it.
    #[error("answered from the gateway's own cache, and not billed")]
    GatewayCache,
    /// Its usage is null, empty or zero.
    #[error("no usage")]
    NoUsage,
    /// It has no tokens, and a cost of zero.
    #[error("a cost of 0, taken as missing")]
    ZeroCost,
    /// It is a table's row of sums or averages.
    #[error("a row of totals or averages")]
    SumRow,
    /// The file ends in it.
    #[error("cut off at the end of a file")]
    CutOff,
    /// It is Claude Code's own request for a session that was not read.
    #[error("compaction for a session that was not read (in the totals, but not a worker)")]
    Compaction,
    /// It is a thread with no `workflow_run_id`, among threads that have one.
    #[error("a thread outside any workflow run (in the totals, but not fitted)")]
    OutsideRun,
}
