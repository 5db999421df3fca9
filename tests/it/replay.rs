//! A checker that shares no code with the engine. From a scenario and a run's log it keeps ledgers of its own, so
//! that each start must have fitted and each wait or refusal must not, and works out the bills and counts again.

mod gate;
mod gateway;
mod job;
mod ledger;
mod provider;

use crate::support::ensure;
use fansim::engine::{BudgetResult, Event, Plan, RunResult, What};
use gateway::Gateway;
use job::Job;
use provider::Provider;
use std::collections::BTreeMap;

/// All that the engine tells of one run.
#[derive(Debug, Default)]
pub struct Log {
    pub events: Vec<Event>,
    /// In order of arrival.
    pub jobs: Vec<RunResult>,
    pub budgets: Vec<BudgetResult>,
}

impl Log {
    /// A run that is not `watched` has no events, and takes the engine's shortcuts.
    pub fn of(plan: &Plan, run: u64, watched: bool) -> Self {
        let (mut events, mut jobs) = (Vec::new(), Vec::new());
        let observer: &mut dyn FnMut(Event) = &mut |event| events.push(event);
        let budgets = plan.run_jobs(run, watched.then_some(observer), |job| jobs.push(job.clone())).unwrap();
        jobs.sort_by_key(|job| job.job);
        Self { events, jobs, budgets }
    }
}

/// Holds a log against the rules of a plan.
pub fn check(plan: &Plan, log: &Log) -> Result<(), String> {
    let scenario = plan.scenario();
    let (mut provider, mut gateway, mut jobs) =
        (Provider::new(scenario), Gateway::new(&scenario.budgets), BTreeMap::new());
    let (max_jobs, mut started) = (scenario.traffic.as_ref().map_or(1, |traffic| traffic.max_jobs), 0);
    ensure!(log.events.is_sorted_by_key(|event| event.at));
    let mut was_full_until = Default::default();
    let mut hear = |event: &Event| {
        let (number, result) = (event.who.job, &log.jobs[event.who.job as usize]);
        if event.what == What::JobStarted {
            ensure!(
                number == started
                    && (jobs.len() as i64) < max_jobs
                    && event.at == result.arrived.max(was_full_until)
            );
            jobs.insert(number, Job::new(plan, event.at));
            started += 1;
        }
        if jobs.len() as i64 == max_jobs {
            was_full_until = event.at;
        }
        let job = jobs.get_mut(&number).ok_or("its job is not in progress")?;
        let (is_batched, billed) = job.about(event.who);
        provider.hear(event, is_batched)?;
        job.hear(event, gateway.hear(event, billed)?, &provider)?;
        match event.what {
            What::Spawned(_) => job.forget_escalations(event.who),
            What::JobEnded => jobs.remove(&number).expect("it was there above").close(event.at, result)?,
            _ => {}
        }
        Ok::<_, String>(())
    };
    log.events.iter().try_for_each(|event| hear(event).map_err(|why| format!("{why} at {event:?}")))?;
    ensure!(jobs.is_empty() && started as usize == log.jobs.len());
    ensure!(gateway.results == log.budgets);
    Ok(())
}
