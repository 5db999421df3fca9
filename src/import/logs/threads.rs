//! Claude Managed Agents' thread lists: a thread is a worker, known only by its total.

use super::account::Known;
use super::collect::{Collector, Origin};
use super::entry::Entry;
use super::error::Fault;
use super::flatten::DEEPEST;
use super::object::Object;
use super::reading::{Dropped, Format, WorkflowRun};
use super::repeats::{Digest, digest};
use super::source::Habits;
use crate::table::Role;
use crate::units::{Nanos, Usd};
use foldhash::HashMap;
use std::collections::BTreeMap;

pub fn recognise(thread: &Object) -> Option<Format> {
    let is_thread = thread.is("type", "session_thread")
        || thread.has("workflow_run_id") && thread.has("agent") && thread.has("usage");
    is_thread.then_some(Format::Threads)
}

#[derive(Default)]
pub struct Threads {
    /// The positions of the threads' records, by `workflow_run_id`.
    runs: BTreeMap<Option<String>, Vec<u32>>,
    workers: HashMap<Digest, u32>,
}

impl Threads {
    pub fn read(
        &mut self,
        thread: &Object,
        entry: &mut Entry,
        collector: &mut Collector,
    ) -> Result<(), Fault> {
        let (usage, stats, agent) = (thread.object("usage")?, thread.child("stats"), thread.child("agent"));
        let mut flatten = collector.flatten(entry);
        flatten.object("usage", &usage, DEEPEST)?;
        flatten.keys(thread, &["created_at", "workflow_run_id"])?;
        flatten.keys(&agent.child("model"), &["speed", "inference_geo"])?;
        let seconds = [(&stats, "active_seconds"), (&stats, "duration_seconds"), (&usage, "active_seconds")];
        let active =
            seconds.iter().find_map(|(object, key)| object.amount(key, Nanos::SECOND.0, Nanos::MAX.0));
        let is_running = thread.is("status", "running") || thread.is("status", "rescheduling");
        let is_call = active.is_some_and(|active| active > 0) && !is_running;
        let known = Known { habits: Habits::Anthropic, is_sum: true, is_call, ..Known::default() };
        let model = agent.field("model.id").or_else(|| agent.text("model"));
        let origin = Origin { model: model.as_deref(), known, ..Origin::default() };
        let fields =
            |name: &str| thread.field(name).or_else(|| agent.text("name").filter(|_| name == "agent"));
        entry.forget(Role::Cost);
        let Some(mut placed) = collector.admit(entry, origin, &fields)? else { return Ok(()) };
        placed.record.stated =
            usage.child("list_cost").amount("amount", Usd::cents(1).0, Usd::MAX.0).map(Usd);
        placed.record.duration = active.map(Nanos);
        let id = thread.text("id").map(|id| digest(("thread", id)));
        let workers = &mut collector.roster.workers;
        workers[placed.worker as usize].running |= is_running;
        // It has ended if any list says so.
        if let Some(&known) = id.and_then(|id| self.workers.get(&id)) {
            workers[known as usize].running &= workers[placed.worker as usize].running;
        }
        if let Some(position) = collector.push_once(id, placed) {
            self.workers.extend(id.map(|id| (id, placed.worker)));
            self.runs.entry(thread.text("workflow_run_id").map(Into::into)).or_default().push(position);
        }
        Ok(())
    }

    pub fn finish(mut self, collector: &mut Collector) {
        // The thread that starts a run is not one of its workers.
        let outside = self.runs.remove(&None).filter(|_| !self.runs.is_empty());
        for position in outside.into_iter().flatten() {
            collector.set_aside(position, Dropped::OutsideRun);
        }
        for (id, positions) in self.runs {
            let threads =
                positions.into_iter().map(|position| collector.records.get(position as usize)).collect();
            collector.reading.runs.push(WorkflowRun { id: id.unwrap_or_default(), threads });
        }
    }
}
