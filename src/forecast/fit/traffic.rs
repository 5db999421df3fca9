//! A log of many jobs, as their arrivals and the shape of one.

use super::names;
use crate::import::logs::{Jobs, Log};
use crate::scenario::limit;
use crate::units::{Nanos, grouped, write_decimal};
use std::collections::BTreeMap;

/// The name of the file of arrivals.
pub const ARRIVALS_FILE: &str = "arrivals.csv";

/// When jobs arrived and for whom, and how many workers they had.
#[derive(Clone, Debug)]
pub struct Traffic {
    /// The text of [`ARRIVALS_FILE`].
    pub(super) arrivals: String,
    /// For each phase of the log: how many jobs had each number of workers in it.
    pub(super) widths: Vec<BTreeMap<u64, u64>>,
    /// How many jobs there are.
    pub jobs: u64,
    /// How many tenants.
    pub tenants: usize,
    /// From the first arrival to the last.
    pub span: Nanos,
}

/// Why a log gives no arrivals.
#[derive(Clone, Debug, thiserror::Error)]
pub enum TrafficError {
    /// This many workers have no start.
    #[error("--traffic needs a time for each worker, and {} have none; name the column with --column start=NAME", grouped(*.0))]
    Untimed(usize),
    /// There are this many jobs.
    #[error(
        "the logs hold {} jobs, and the limit is {}; join rows with --column job=NAME, or keep fewer with --where",
        grouped(*.0), grouped(limit::JOBS)
    )]
    TooMany(usize),
}

impl Traffic {
    /// The traffic of a log. A scenario's first phase has a fixed width, so where the log's has none, each job's first
    /// worker is moved to a phase of its own.
    pub fn of(log: &mut Log, jobs: &Jobs) -> Result<Self, TrafficError> {
        let untimed = log.workers().filter(|worker| worker.start().is_none()).count();
        if untimed > 0 {
            return Err(TrafficError::Untimed(untimed));
        }
        // Workers are in order of their start, so a job arrives with the first of its own.
        let mut has_arrived = vec![false; jobs.tenant_of_jobs.len()];
        let is_first: Vec<bool> = jobs
            .of_workers
            .iter()
            .map(|&job| !std::mem::replace(&mut has_arrived[job as usize], true))
            .collect();
        let firsts = || log.workers().zip(&jobs.of_workers).zip(&is_first).filter(|&(_, &is_first)| is_first);
        let firsts: Vec<(Nanos, u32)> =
            firsts().map(|((worker, &job), _)| (worker.start().unwrap_or_default(), job)).collect();
        if firsts.len() as u64 > limit::JOBS {
            return Err(TrafficError::TooMany(firsts.len()));
        }
        if widths(log, jobs, &has_arrived).first().is_some_and(|first| first.len() > 1) {
            let mut split = Log::new(log.models.clone(), [&["first".to_owned()], &log.phases[..]].concat());
            for (worker, &is_first) in log.workers().zip(&is_first) {
                split.push(if is_first { 0 } else { worker.phase + 1 }, worker.records());
            }
            *log = split;
        }
        let mut widths = widths(log, jobs, &has_arrived);
        widths.retain(|jobs_by_width| jobs_by_width.keys().any(|&width| width > 0));
        let tenant_of = |job: u32| jobs.tenant_of_jobs[job as usize] as usize;
        let mut has_jobs = vec![false; jobs.tenants.len()];
        firsts.iter().for_each(|&(_, job)| has_jobs[tenant_of(job)] = true);
        let tenants = names::distinct(jobs.tenants.iter().cloned(), "none");
        let has_tenants = jobs.tenants.iter().any(|name| !name.is_empty());
        let (zero, end) =
            firsts.first().zip(firsts.last()).map(|(first, last)| (first.0, last.0)).unwrap_or_default();
        let mut text = if has_tenants { &b"at_s,tenant\n"[..] } else { b"at_s\n" }.to_vec();
        for &(start, job) in &firsts {
            write_decimal(&mut text, (start - zero).0 / 1000, 6);
            if has_tenants {
                text.push(b',');
                text.extend(tenants[tenant_of(job)].bytes());
            }
            text.push(b'\n');
        }
        Ok(Self {
            arrivals: String::from_utf8(text).expect("names and digits are text"),
            widths,
            jobs: firsts.len() as u64,
            tenants: has_jobs.iter().filter(|&&has_jobs| has_jobs).count(),
            span: end - zero,
        })
    }

    /// A phase's mean number of workers in a job.
    pub(super) fn mean_width(&self, phase: usize) -> f64 {
        self.widths[phase].iter().map(|(width, jobs)| (width * jobs) as f64).sum::<f64>() / self.jobs as f64
    }

    /// A phase's width, if it is the same in every job.
    pub(super) fn fixed_width(&self, phase: usize) -> Option<u64> {
        self.widths[phase].keys().copied().next().filter(|_| self.widths[phase].len() == 1)
    }
}

fn widths(log: &Log, jobs: &Jobs, has_arrived: &[bool]) -> Vec<BTreeMap<u64, u64>> {
    let of_phase = |phase: usize| {
        let mut widths = vec![0_u64; has_arrived.len()];
        let own = log.workers().zip(&jobs.of_workers).filter(|(worker, _)| worker.phase == phase);
        own.for_each(|(_, &job)| widths[job as usize] += 1);
        let mut jobs_by_width = BTreeMap::new();
        for (width, _) in widths.into_iter().zip(has_arrived).filter(|&(_, &has_arrived)| has_arrived) {
            *jobs_by_width.entry(width).or_default() += 1;
        }
        jobs_by_width
    };
    (0..log.phases.len()).map(of_phase).collect()
}
