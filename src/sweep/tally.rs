//! What is kept of a cell's runs until all are in.

use super::collector::{Collector, Members};
use super::metrics::{BudgetSummary, CHANCES, Divisor, Summary, Sums, TrafficSummary};
use crate::engine::{BudgetResult, RunResult};
use crate::scenario::{Caps, Scenario};
use crate::stats::{Proportion, Spread, mean};
use crate::units::{Nanos, Tokens, Usd};
use serde::{Deserialize, Serialize};
use std::ops::Range;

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

/// A tally for each of a batch's members.
pub struct Tallies {
    tallies: Vec<Tally>,
    /// What neighbours have in common, as a binary tree whose leaves are the tallies: place p is above 2p and 2p + 1.
    /// A job that stands for a range of members is then added in a few places, not for each.
    shared: Vec<Sums>,
    /// With traffic, for each: the samples and the hits of the runs before the latest.
    earlier: Vec<(usize, [u64; CHANCES])>,
    prepaid: Usd,
}

impl Tallies {
    /// `prepaid` is added to each bill.
    pub fn new(tallies: Vec<Tally>, prepaid: Usd) -> Self {
        let (shared, earlier) =
            (vec![Sums::default(); tallies.len()], vec![Default::default(); tallies.len()]);
        Self { tallies, shared, earlier, prepaid }
    }

    pub fn finish(mut self) -> Vec<Tally> {
        for place in 2..2 * self.tallies.len() {
            self.add_at(place, &self.shared[place / 2].clone());
        }
        self.tallies
    }

    #[inline(never)]
    fn add_at(&mut self, place: usize, sums: &Sums) {
        let leaf = place.wrapping_sub(self.shared.len());
        self.shared.get_mut(place).unwrap_or_else(|| &mut self.tallies[leaf].counts.sums).add(sums);
    }

    #[inline(always)]
    fn add_to_all(&mut self, members: &Range<usize>, sums: &Sums) {
        let (mut low, mut high) = (self.shared.len() + members.start, self.shared.len() + members.end);
        while low < high {
            if low % 2 == 1 {
                self.add_at(low, sums);
            }
            if high % 2 == 1 {
                self.add_at(high - 1, sums);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
    }
}

impl Collector for Tallies {
    #[inline]
    fn job_ended(&mut self, _: u64, result: &RunResult, members: Members) {
        let (sums, sample) =
            (Sums::of(result), Sample { spent: result.spent + self.prepaid, duration: result.duration });
        // With traffic, each tally's hits are read after every run.
        let has_traffic = !self.tallies[0].counts.tenants.is_empty();
        for range in members {
            let is_shared = range.len() > 2 && !has_traffic;
            if is_shared {
                self.add_to_all(range, &sums);
            }
            for (number, Tally { caps, samples, counts }) in
                range.clone().zip(&mut self.tallies[range.clone()])
            {
                if !is_shared {
                    counts.sums.add(&sums);
                }
                counts.sums.add_by_caps(&sums, (sample.spent, sample.duration), caps);
                counts
                    .phase_spent
                    .iter_mut()
                    .zip(&result.phases)
                    .for_each(|(sum, phase)| *sum += i128::from(phase.spent.0));
                let Some([complete, jobs]) = counts.tenants.get_mut(result.tenant as usize) else {
                    samples.push(sample);
                    counts.runs += 1;
                    continue;
                };
                (*complete, *jobs) = (*complete + sums.complete(), *jobs + 1);
                let place = self.earlier[number].0 + result.job as usize;
                samples.resize(samples.len().max(place + 1), Sample::default());
                samples[place] = sample;
            }
        }
    }

    #[inline]
    fn run_ended(&mut self, budgets: &[BudgetResult], members: Members) {
        if budgets.is_empty() && self.tallies[0].counts.tenants.is_empty() {
            return;
        }
        for number in members.iter().cloned().flatten() {
            let Tally { samples, counts, .. } = &mut self.tallies[number];
            for (sums, &BudgetResult { refusals, overshoot }) in counts.budgets.iter_mut().zip(budgets) {
                sums.add(BudgetSums { refusals, overshot: (overshoot > Usd::ZERO).into(), overshoot });
            }
            if !counts.tenants.is_empty() {
                let now = (samples.len(), counts.sums.hits());
                let (jobs, hits) = std::mem::replace(&mut self.earlier[number], now);
                let hits = std::array::from_fn(|chance| (now.1[chance] - hits[chance]) as u32);
                counts.periods.push(Period { jobs: (now.0 - jobs) as u32, hits });
                counts.runs += 1;
            }
        }
    }
}
