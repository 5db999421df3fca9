//! Claude Managed Agents' thread lists: a thread is a worker, known only by its total.

use super::collect::{Collector, Origin};
use super::object::Object;
use super::{Dropped, Fault, Format, Kind, Record, WorkflowRun, usage};
use crate::units::{Nanos, Usd, grouped};
use std::collections::{BTreeMap, HashMap};

pub fn recognise(entry: &Object) -> Option<Format> {
    let is_thread = entry.is("type", "session_thread") || entry.has("workflow_run_id") && entry.has("usage");
    is_thread.then_some(Format::Threads)
}

#[derive(Default)]
pub struct Threads {
    /// The positions of the threads' records, by `workflow_run_id`.
    runs: BTreeMap<Option<String>, Vec<u32>>,
    /// Whether each thread was still at work in every list that has it.
    is_working: HashMap<String, bool>,
}

impl Threads {
    pub fn read(&mut self, entry: &Object, collector: &mut Collector) -> Result<(), Fault> {
        let (logged, stats, agent) = (entry.object("usage")?, entry.child("stats"), entry.child("agent"));
        let active = stats.duration(&["active_seconds", "duration_seconds"], Nanos::SECOND)?;
        let record = Record {
            kind: Kind::Total,
            counts: usage::anthropic(&logged)?,
            stated: logged.child("list_cost").usd(&["amount"], Usd::cents(1))?,
            start: entry.time(&["created_at"])?,
            duration: active.or(logged.duration(&["active_seconds"], Nanos::SECOND)?),
            ..Record::default()
        };
        let model = agent.field("model.id").or_else(|| agent.text("model"));
        let origin = Origin { model: model.as_deref(), ..Origin::default() };
        let fields =
            |name: &str| entry.field(name).or_else(|| agent.text("name").filter(|_| name == "agent"));
        let id = entry.text("id");
        let is_working = entry.is("status", "running") || entry.is("status", "rescheduling");
        if let Some(so_far) = id.as_deref().and_then(|id| self.is_working.get_mut(id)) {
            *so_far &= is_working;
        }
        if let Some(position) = collector.add(id.as_deref(), origin, &fields, record)? {
            self.is_working.extend(id.map(|id| (id.into(), is_working)));
            self.runs.entry(entry.text("workflow_run_id").map(Into::into)).or_default().push(position);
            collector.surcharged +=
                u64::from(usage::is_surcharged(&logged) || agent.child("model").is("speed", "fast"));
        }
        Ok(())
    }

    pub fn finish(mut self, collector: &mut Collector) {
        let working = self.is_working.values().filter(|&&is_working| is_working).count();
        if working > 0 {
            collector.reading.warnings.push(format!(
                "threads that were still running ({}) count only what they had used so far, so the forecast is low; \
                 list the threads again once the run has ended",
                grouped(working)
            ));
        }
        // The thread that starts a run is not one of its workers.
        let outside = self.runs.remove(&None).filter(|_| !self.runs.is_empty());
        for position in outside.into_iter().flatten() {
            collector.set_aside(position, Dropped::OutsideRun);
        }
        for (id, positions) in self.runs {
            let threads = positions.into_iter().map(|position| collector.record(position)).collect();
            collector.reading.runs.push(WorkflowRun { id: id.unwrap_or_default(), threads });
        }
    }
}
