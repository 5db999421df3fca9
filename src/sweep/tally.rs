//! What is kept of a cell's runs until all are in.

use super::metrics::{BudgetSummary, CHANCES, Divisor, Summary, Sums, TrafficSummary};
use crate::engine::{BudgetResult, RunResult};
use crate::scenario::{Caps, Scenario};
use crate::stats::{Proportion, Spread, mean};
use crate::units::{Nanos, Tokens, Usd};
use serde::{Deserialize, Serialize};

/// What is kept of each single job, for exact quantiles: 16 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// The bill.
    pub spent: Usd,
    /// The time.
    pub duration: Nanos,
}

/// What is kept of each run that has traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Period {
    jobs: u32,
    hits: [u32; CHANCES],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct BudgetSums {
    refusals: u64,
    overshot: u64,
    overshoot: Usd,
}

/// All that a tally has besides its samples.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    runs: u64,
    sums: Sums,
    phase_spent: Vec<i128>,
    budgets: Vec<BudgetSums>,
    /// With traffic: each run, and for each tenant its complete jobs and all its jobs.
    periods: Vec<Period>,
    tenants: Vec<[u64; 2]>,
}

/// Some runs of one cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    pub(crate) caps: Caps,
    pub(crate) samples: Vec<Sample>,
    pub(super) counts: Counts,
}

impl Tally {
    /// One that has no run yet, and room for so many.
    pub(super) fn new(scenario: &Scenario, caps: Caps, runs: u64) -> Self {
        let traffic = scenario.traffic.as_ref();
        // A little more than expected, so that chance seldom doubles it.
        let jobs = traffic.map_or(1.0, |traffic| 1.02 * traffic.expected_jobs()) * runs as f64;
        let counts = Counts {
            phase_spent: vec![0; scenario.phases.len()],
            budgets: vec![BudgetSums::default(); scenario.budgets.len()],
            tenants: vec![[0; 2]; traffic.map_or(0, |traffic| traffic.tenants.count())],
            ..Counts::default()
        };
        Self { caps, samples: Vec::with_capacity(jobs as usize), counts }
    }

    /// Each job's bill and time: by run, and in each by arrival.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// The same, run by run.
    pub fn runs(&self) -> impl Iterator<Item = &[Sample]> + Clone {
        let mut rest = &self.samples[..];
        (0..self.counts.runs as usize).map(move |run| {
            let (jobs, later) =
                rest.split_at(self.counts.periods.get(run).map_or(1, |period| period.jobs as usize));
            rest = later;
            jobs
        })
    }

    /// The share of jobs that pass a test, with an interval that allows for those of a run sharing their luck.
    pub fn share(&self, test: impl Fn(&Sample) -> bool) -> Proportion {
        let hits = |jobs: &[Sample]| jobs.iter().filter(|job| test(job)).count() as u64;
        if self.counts.periods.is_empty() {
            return Proportion::of(hits(&self.samples), self.counts.runs);
        }
        Proportion::of_runs(
            self.runs().map(|jobs| (hits(jobs), jobs.len() as u64)).collect::<Vec<_>>().into_iter(),
        )
    }

    /// Adds later runs of the same cell.
    pub fn append(&mut self, later: &Self) {
        self.samples.extend(&later.samples);
        self.counts.append(&later.counts);
    }

    /// These runs, so many times over.
    pub(crate) fn repeated(&self, times: u64) -> Self {
        let mut counts = self.counts.clone();
        (1..times).for_each(|_| counts.append(&self.counts));
        Self { caps: self.caps, samples: self.samples.repeat(times as usize), counts }
    }

    /// The statistics. There must be at least one run.
    pub fn summarise(&self) -> Summary {
        let (Self { caps, samples, counts }, jobs) = (self, self.samples.len() as u64);
        let spread = |value: fn(&Sample) -> i64| Spread::of_all(samples.iter().map(value).collect());
        let spent = spread(|sample| sample.spent.0).map(Usd);
        let overshoot = samples.iter().map(|sample| i128::from(caps.overshoot(sample.spent).0)).sum();
        let mut chances = 0..;
        let proportion = &mut |hits| match (chances.next(), &counts.periods[..]) {
            (None, _) | (_, []) => Proportion::of(hits, jobs),
            (Some(chance), periods) => {
                Proportion::of_runs(periods.iter().map(|run| (run.hits[chance].into(), run.jobs.into())))
            }
        };
        let metrics = counts.sums.summary(&mut Divisor { jobs, proportion });
        let dearest = |(run, jobs): (u64, &[Sample])| {
            Some((run, jobs.iter().position(|job| job.spent == spent.max)? as u32))
        };
        let (dearest_run, dearest_job) = (0..).zip(self.runs()).find_map(dearest).unwrap_or_default();
        let budget = |sums: &BudgetSums| BudgetSummary {
            refusals_mean: sums.refusals as f64 / counts.runs as f64,
            overshot: Proportion::of(sums.overshot, counts.runs),
            overshoot_max: sums.overshoot,
        };
        Summary {
            runs: counts.runs,
            intended: caps.intended().limited(),
            deadline: caps.deadline.limited(),
            spent,
            dearest_run,
            dearest_job,
            duration: spread(|sample| sample.duration.0).map(Nanos),
            // Overshoot rises with the bill, so they have their quantiles in the same jobs.
            overshoot: Spread { mean: Usd(mean(overshoot, jobs)), ..spent.map(|usd| caps.overshoot(usd)) },
            tokens_over_max: (Tokens(metrics.tokens_max as i64) - caps.limits.max_tokens).max(Tokens::ZERO),
            phase_spent_mean: counts.phase_spent.iter().map(|&total| Usd(mean(total, jobs))).collect(),
            traffic: (!counts.periods.is_empty()).then(|| self.traffic()),
            budgets: counts.budgets.iter().map(budget).collect(),
            ..metrics
        }
    }

    fn traffic(&self) -> TrafficSummary {
        let totals = self.runs().map(|jobs| jobs.iter().map(|job| job.spent.0).sum());
        let tenants = (0..).zip(&self.counts.tenants).filter(|(_, [_, jobs])| *jobs > 0);
        let rates = tenants.map(|(tenant, &[complete, jobs])| (tenant, complete as f64 / jobs as f64));
        let (worst_tenant, worst_tenant_complete_rate) =
            rates.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        TrafficSummary {
            jobs_mean: self.samples.len() as f64 / self.counts.runs as f64,
            total: Spread::of_all(totals.collect()).map(Usd),
            worst_tenant,
            worst_tenant_complete_rate,
        }
    }
}

/// How a tally is filled.
impl Tally {
    /// Adds a job of a run with traffic, in which so many samples came before that run.
    #[inline(always)]
    pub(super) fn add_job(&mut self, result: &RunResult, (sums, sample): (&Sums, Sample), earlier: usize) {
        self.add_sums(sums, result.phases.iter().map(|phase| phase.spent.0.into()));
        self.counts.sums.add_by_caps(sums.is_complete(), (sample.spent, sample.duration), &self.caps);
        let [complete, jobs] = &mut self.counts.tenants[result.tenant as usize];
        (*complete, *jobs) = (*complete + u64::from(sums.is_complete()), *jobs + 1);
        let place = earlier + result.job as usize;
        self.samples.resize(self.samples.len().max(place + 1), Sample::default());
        self.samples[place] = sample;
    }

    /// Ends such a run. Takes the samples and the hits that came before it, and returns those after.
    pub(super) fn end_period(&mut self, (jobs, hits): (usize, [u64; CHANCES])) -> (usize, [u64; CHANCES]) {
        let now = (self.samples.len(), self.counts.sums.hits());
        let hits = std::array::from_fn(|chance| (now.1[chance] - hits[chance]) as u32);
        self.counts.periods.push(Period { jobs: (now.0 - jobs) as u32, hits });
        self.counts.runs += 1;
        now
    }

    /// Adds runs without traffic, each a sample and whether it is complete, but for their sums.
    #[inline(always)]
    pub(super) fn add_runs(&mut self, runs: impl ExactSizeIterator<Item = (Sample, bool)> + Clone) {
        let caps = self.caps;
        for (sample, is_complete) in runs.clone() {
            self.counts.sums.add_by_caps(is_complete, (sample.spent, sample.duration), &caps);
        }
        self.counts.runs += runs.len() as u64;
        self.samples.extend(runs.map(|(sample, _)| sample));
    }

    #[inline(always)]
    pub(super) fn add_sums(&mut self, sums: &Sums, phase_spent: impl Iterator<Item = i128>) {
        self.counts.sums.add(sums);
        self.counts.phase_spent.iter_mut().zip(phase_spent).for_each(|(sum, more)| *sum += more);
    }

    pub(super) fn add_budgets(&mut self, budgets: &[BudgetResult]) {
        for (sums, &BudgetResult { refusals, overshoot }) in self.counts.budgets.iter_mut().zip(budgets) {
            sums.add(BudgetSums { refusals, overshot: (overshoot > Usd::ZERO).into(), overshoot });
        }
    }

    pub(super) fn has_traffic(&self) -> bool {
        !self.counts.tenants.is_empty()
    }

    pub(super) fn phases(&self) -> usize {
        self.counts.phase_spent.len()
    }
}

impl Counts {
    pub fn jobs(&self) -> u64 {
        if self.periods.is_empty() {
            self.runs
        } else {
            self.periods.iter().map(|run| u64::from(run.jobs)).sum()
        }
    }

    pub fn append(&mut self, later: &Self) {
        self.runs += later.runs;
        self.sums.add(&later.sums);
        self.periods.extend(&later.periods);
        self.phase_spent.iter_mut().zip(&later.phase_spent).for_each(|(sum, more)| *sum += more);
        self.budgets.iter_mut().zip(&later.budgets).for_each(|(sums, more)| sums.add(*more));
        for (sums, more) in self.tenants.iter_mut().zip(&later.tenants) {
            *sums = [sums[0] + more[0], sums[1] + more[1]];
        }
    }
}

impl BudgetSums {
    fn add(&mut self, more: Self) {
        (self.refusals, self.overshot) = (self.refusals + more.refusals, self.overshot + more.overshot);
        self.overshoot = self.overshoot.max(more.overshoot);
    }
}
