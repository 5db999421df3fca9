//! The workers, phases, models and jobs that records have named so far, each with a number.

use super::error::Fault;
use super::model::{LoggedModel, ModelId, Service};
use super::reading::{Dropped, Jobs};
use super::repeats::Digest;
use crate::scenario::limit;
use crate::units::grouped;
use foldhash::HashMap;

const MOST_MODELS: usize = 1_000;
/// A longer name is more likely a prompt, which must not reach the output.
const LONGEST_MODEL: usize = 200;
const LONGEST_LABEL: usize = 64;

/// Names, each with a number.
#[derive(Default)]
pub struct Numbered(HashMap<Box<str>, u32>);

impl Numbered {
    pub fn of(&mut self, name: &str) -> u32 {
        self.of_or(name, self.0.len() as u32)
    }

    /// Its number, which is `next` if it is new.
    fn of_or(&mut self, name: &str, next: u32) -> u32 {
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.into()).or_insert(next))
    }
}

#[derive(Clone, Copy)]
pub struct Member {
    pub phase: u16,
    pub running: bool,
}

#[derive(Default)]
pub struct Roster {
    pub workers: Vec<Member>,
    pub phases: Vec<String>,
    pub models: Vec<LoggedModel>,
    /// Here `of_workers` follows `workers`.
    pub jobs: Jobs,
    /// What tables call their workers.
    pub labels: HashMap<u32, Digest>,
    /// The workers that count in the totals, and are not to be fitted.
    pub set_aside: HashMap<u32, Dropped>,
    workers_by_key: Numbered,
    jobs_by_key: Numbered,
    tenants_by_name: Numbered,
}

impl Roster {
    /// The worker with this key, or a new one. With no key it is always new.
    #[inline]
    pub fn worker(&mut self, key: Option<&str>, phase: u16) -> u32 {
        let new = self.workers.len() as u32;
        let worker = key.map_or(new, |key| self.workers_by_key.of_or(key, new));
        self.workers.extend((worker == new).then_some(Member { phase, running: false }));
        worker
    }

    /// Gives the newest worker its job, unless it has one. With no key the job is a new one.
    pub fn enlist(&mut self, job: Option<&str>, tenant: &str) -> Result<(), Fault> {
        if self.jobs.of_workers.len() == self.workers.len() {
            return Ok(());
        }
        let new = self.jobs.tenant_of_jobs.len() as u32;
        let job = job.map_or(new, |key| self.jobs_by_key.of_or(key, new));
        self.jobs.of_workers.push(job);
        if job == new {
            let number = self.tenants_by_name.of(tenant);
            if number as usize == self.jobs.tenants.len() {
                self.jobs.tenants.push(short_name(tenant, "the tenant's field")?);
            }
            self.jobs.tenant_of_jobs.push(number);
        }
        Ok(())
    }

    #[inline]
    pub fn phase(&mut self, label: &str) -> Result<u16, Fault> {
        // Comparing two empty strings is slow on some CPUs, and would be done for every record.
        let is_it = |known: &String| known.len() == label.len() && (label.is_empty() || known == label);
        if let Some(known) = self.phases.iter().position(is_it) {
            return Ok(known as u16);
        }
        if self.phases.len() >= limit::PHASES {
            return Err(format!(
                "the --phase-by field has more values than the limit of {} phases",
                limit::PHASES
            ));
        }
        self.phases.push(short_name(label, "the --phase-by field")?);
        Ok(self.phases.len() as u16 - 1)
    }

    #[inline]
    pub fn model(&mut self, name: &str, service: Service) -> Result<ModelId, Fault> {
        let is_it = |known: &LoggedModel| known.name.eq_ignore_ascii_case(name) && known.service == service;
        if let Some(known) = self.models.iter().position(is_it) {
            return Ok(ModelId(known as u16));
        }
        if name.len() > LONGEST_MODEL || name.split_whitespace().count() > 5 || name.contains('\u{fffd}') {
            return Err("the model is not a name, or not UTF-8".into());
        }
        if self.models.len() >= MOST_MODELS {
            return Err(format!("the logs name more than the limit of {} models", grouped(MOST_MODELS)));
        }
        self.models.push(LoggedModel { name: name.to_owned(), service });
        Ok(ModelId(self.models.len() as u16 - 1))
    }

    /// Frees what only reading needs.
    pub fn close(&mut self) {
        (self.workers_by_key, self.jobs_by_key) = Default::default();
    }
}

fn short_name(text: &str, field: &str) -> Result<String, Fault> {
    let is_short = text.chars().count() <= LONGEST_LABEL && text.split_whitespace().count() <= 4;
    if is_short { Ok(text.to_owned()) } else { Err(format!("{field} holds text here, not a short name")) }
}
