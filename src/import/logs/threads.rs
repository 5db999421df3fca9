//! Claude Managed Agents' thread lists: a thread is a worker, known only by its total.

use super::collect::{Collector, Origin};
use super::object::Object;
use super::{Dropped, Fault, Format, Kind, Record, WorkflowRun, usage};
use crate::units::{Nanos, Usd};
use std::collections::BTreeMap;

pub fn recognise(entry: &Object) -> Option<Format> {
    let is_thread = entry.is("type", "session_thread") || entry.has("workflow_run_id") && entry.has("usage");
    is_thread.then_some(Format::Threads)
}

/// The positions of the threads' records, by `workflow_run_id`.
#[derive(Default)]
pub struct Threads(BTreeMap<Option<String>, Vec<u32>>);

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
        if let Some(position) = collector.add(entry.text("id").as_deref(), origin, &fields, record)? {
            self.0.entry(entry.text("workflow_run_id").map(Into::into)).or_default().push(position);
            collector.surcharged +=
                u64::from(usage::is_surcharged(&logged) || agent.child("model").is("speed", "fast"));
        }
        Ok(())
    }

    pub fn finish(mut self, collector: &mut Collector) {
        // The thread that starts a run is not one of its workers.
        let outside = self.0.remove(&None).filter(|_| !self.0.is_empty());
        for position in outside.into_iter().flatten() {
            collector.set_aside(position, Dropped::OutsideRun);
        }
        for (id, positions) in self.0 {
            let threads = positions.into_iter().map(|position| collector.record(position)).collect();
            collector.reading.runs.push(WorkflowRun { id: id.unwrap_or_default(), threads });
        }
    }
}
