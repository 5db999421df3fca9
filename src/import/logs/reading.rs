//! What came of reading logs.

use super::{Log, Record, Totals};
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
    /// The requests that the totals add up, where the logs say.
    pub requests_in_totals: u64,
    /// How many files there were of each format.
    pub files: BTreeMap<Format, u64>,
    /// Their names.
    pub names: Vec<String>,
    /// How many records were left out, for each reason.
    pub dropped: BTreeMap<Dropped, u64>,
    /// The Managed Agents runs that the threads belong to.
    pub runs: Vec<WorkflowRun>,
    /// How the files were understood, in sentences.
    pub notes: Vec<String>,
    /// What may make a forecast wrong, in sentences.
    pub warnings: Vec<String>,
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

/// A kind of log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// CSV, with any usual separator.
    Table,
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
    /// LiteLLM spend logs.
    LiteLlm,
    /// OpenTelemetry traces.
    Traces,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Table => "CSV",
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
    /// A `claude -p` result includes it.
    #[error("included in a later `claude -p` result")]
    InResult,
    /// It is a span around spans with usage.
    #[error("usage repeated on an outer span")]
    OuterSpan,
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

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {message}", .line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct LogError {
    /// The file's name.
    pub file: String,
    /// The line, from 1, of a bad record. `None` if the fault is the whole file's.
    pub line: Option<u64>,
    /// What is wrong.
    pub message: String,
    /// Whether the file had shown itself to be a log. If not, it may be some other file.
    pub recognised: bool,
}

impl LogError {
    pub(super) fn at(line: u64, message: String) -> Self {
        Self { line: Some(line), ..Self::whole(message) }
    }

    pub(super) fn whole(message: String) -> Self {
        Self { file: String::new(), line: None, message, recognised: true }
    }

    pub(super) fn not_a_log(message: String) -> Self {
        Self::whole(message).unsure()
    }

    pub(super) fn unsure(self) -> Self {
        Self { recognised: false, ..self }
    }
}

impl From<std::io::Error> for LogError {
    fn from(error: std::io::Error) -> Self {
        Self::whole(error.to_string())
    }
}
