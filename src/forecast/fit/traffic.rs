//! A log of many jobs, as their arrivals and the shape of one.

use super::names;
use crate::import::logs::{Jobs, Kind, Log, Record};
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
    /// What it takes for granted, a phrase each.
    pub(super) assumed: Vec<String>,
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
        let joined = (jobs_differ(log, jobs) && fit_one_worker(log, jobs)).then(|| join_workers(log, jobs));
        let (jobs, mut assumed) = (joined.as_ref().unwrap_or(jobs), Vec::new());
        assumed.extend(joined.is_some().then_some(
            "a job's workers are alike, and unlike other jobs', so they are played as one, in its logged time: trust no max_concurrent",
        ));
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
            assumed.push("a job's first worker ends before its others start");
        }
        let mut widths = widths(log, jobs, &has_arrived);
        widths.retain(|jobs_by_width| jobs_by_width.keys().any(|&width| width > 0));
        let tenant_of = |job: u32| jobs.tenant_of_jobs[job as usize] as usize;
        let mut has_jobs = vec![false; jobs.tenants.len()];
        firsts.iter().for_each(|&(_, job)| has_jobs[tenant_of(job)] = true);
        let tenants = names::distinct(jobs.tenants.iter().cloned(), "none");
        let has_tenants = jobs.tenants.iter().any(|name| !name.is_empty());
        assumed.extend(
            (jobs.tenants.len() > 1)
                .then_some("tenants differ in how many jobs they send, not in what a job costs"),
        );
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
            assumed: assumed.into_iter().map(Into::into).collect(),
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

/// Whether jobs differ in their workers' sizes by more than chance. Drawn from all jobs alike, workers would then even
/// out, and no job would be as dear as the dear ones are.
fn jobs_differ(log: &Log, jobs: &Jobs) -> bool {
    const FEWEST: f64 = 10.0;
    const VARIANCE_RATIO: f64 = 2.5;
    let size = |record: Record| match record.kind {
        Kind::CostOnly => record.stated.unwrap_or_default().as_f64(),
        _ => record.counts.all().0 as f64,
    };
    (0..log.phases.len()).any(|phase| {
        // A one-way analysis of variance: each job's workers, and the sum of their sizes.
        let (mut by_job, mut squares) = (vec![(0.0, 0.0); jobs.tenant_of_jobs.len()], 0.0);
        for (worker, &job) in log.workers().zip(&jobs.of_workers).filter(|(worker, _)| worker.phase == phase)
        {
            let (size, (count, sum)) = (worker.records().map(size).sum::<f64>(), &mut by_job[job as usize]);
            (*count, *sum, squares) = (*count + 1.0, *sum + size, squares + size * size);
        }
        by_job.retain(|&(count, _)| count > 0.0);
        let (groups, workers) = (by_job.len() as f64, by_job.iter().map(|job| job.0).sum::<f64>());
        let sum: f64 = by_job.iter().map(|job| job.1).sum();
        let explained: f64 = by_job.iter().map(|(count, sum)| sum * sum / count).sum();
        let (between, within) = (explained - sum * sum / workers, squares - explained);
        groups >= FEWEST
            && workers >= 2.0 * groups
            && between > 1e-9 * squares
            && between / (groups - 1.0) > VARIANCE_RATIO * within / (workers - groups)
    })
}

/// Whether no job has more requests than one worker may.
fn fit_one_worker(log: &Log, jobs: &Jobs) -> bool {
    let mut requests = vec![0; jobs.tenant_of_jobs.len()];
    log.workers()
        .zip(&jobs.of_workers)
        .for_each(|(worker, &job)| requests[job as usize] += worker.records().len());
    // A total of unknown requests is played as up to a hundred.
    let room = if log.totals().totals > 0 { limit::TURNS / 100 } else { limit::TURNS };
    requests.into_iter().all(|requests| requests as u64 <= room)
}

/// Makes one worker of those that a job has in a phase, and gives the jobs of the new workers.
fn join_workers(log: &mut Log, jobs: &Jobs) -> Jobs {
    let mut members: BTreeMap<(u32, usize), Vec<usize>> = BTreeMap::new();
    for (position, (worker, &job)) in log.workers().zip(&jobs.of_workers).enumerate() {
        members.entry((job, worker.phase)).or_default().push(position);
    }
    let mut members: Vec<_> = members.into_iter().collect();
    members.sort_by_key(|(_, positions)| positions[0]);
    let mut joined = Log::new(log.models.clone(), log.phases.clone());
    for ((_, phase), positions) in &members {
        let mut records: Vec<Record> = positions.iter().flat_map(|&at| log.worker(at).records()).collect();
        records.sort_by_key(|record| record.start);
        joined.push(*phase, records);
    }
    *log = joined;
    Jobs { of_workers: members.iter().map(|&((job, _), _)| job).collect(), ..jobs.clone() }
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
