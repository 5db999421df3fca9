//! Codex's rollouts: a file is a worker, whose running total grows with each request.

use super::account::Known;
use super::collect::{Collector, JOIN, Origin};
use super::entry::Entry;
use super::error::Fault;
use super::flatten::DEEPEST;
use super::object::Object;
use super::reading::{Dropped, Format};
use super::repeats::{Digest, digest};
use super::source::Habits;
use crate::table::Role;
use foldhash::{HashMap, HashSet};

pub fn recognise(line: &Object) -> Option<Format> {
    let is_line = || {
        ["session_meta", "turn_context", "event_msg", "response_item"]
            .iter()
            .any(|kind| line.is("type", kind))
    };
    (line.has("payload") && is_line()).then_some(Format::Codex)
}

#[derive(Default)]
pub struct Rollouts {
    /// The first session of the family of each. A fork or a subagent begins with a copy of its parent's events.
    families: HashMap<String, String>,
    /// The running totals that each family has reached.
    reached: HashSet<Digest>,
    present: Rollout,
}

#[derive(Default)]
struct Rollout {
    file: u32,
    session: Option<String>,
    family: String,
    /// The model, provider and tier in force.
    settings: Entry,
    total: Option<Entry>,
}

impl Rollouts {
    pub fn read(&mut self, line: &Object, entry: &mut Entry, collector: &mut Collector) -> Result<(), Fault> {
        if self.present.file != collector.file_number {
            self.present =
                Rollout { file: collector.file_number, family: collector.file.clone(), ..Rollout::default() };
        }
        if line.is("type", "response_item") {
            return Ok(());
        }
        let payload = line.child("payload");
        if line.is("type", "session_meta") {
            self.begin(&payload);
        }
        if payload.is("type", "token_count") {
            return self.read_count(line, &payload.child("info"), entry, collector);
        }
        if !line.is("type", "event_msg") {
            collector.flatten(entry).keys(&payload, &["model", "model_provider", "service_tier"])?;
            entry.take_missing(&self.present.settings, &[Role::Model, Role::Provider]);
            self.present.settings = entry.clone();
        }
        Ok(())
    }

    fn begin(&mut self, meta: &Object) {
        let Some(id) = meta.text("id").map(|id| id.into_owned()) else { return };
        // A fork repeats its parent's heading under its own. Any other starts a rollout that was appended.
        if self.present.session.is_some() && self.families.get(&id) == Some(&self.present.family) {
            return;
        }
        let parent = ["forked_from_id", "parent_thread_id"].iter().find_map(|key| meta.text(key));
        let first = parent.map_or(id.clone(), |parent| parent.into_owned());
        let family = self.families.entry(first.clone()).or_insert(first).clone();
        self.families.insert(id.clone(), family.clone());
        self.present = Rollout { file: self.present.file, session: Some(id), family, ..Rollout::default() };
    }

    fn read_count(
        &mut self,
        line: &Object,
        info: &Object,
        last: &mut Entry,
        collector: &mut Collector,
    ) -> Result<(), Fault> {
        let mut total = Entry::default();
        collector.flatten(&mut total).object("usage", &info.object("total_token_usage")?, DEEPEST)?;
        collector.flatten(last).object("usage", &info.object("last_token_usage")?, DEEPEST)?;
        let amounts =
            |entry: &Entry| [Role::Input, Role::CacheRead, Role::Output].map(|role| entry.tokens(role).0);
        if amounts(&total) == [0; 3] && amounts(last) == [0; 3] {
            return Ok(());
        }
        let rollout = &mut self.present;
        let growth =
            rollout.total.as_ref().and_then(|before| total.since(before)).filter(|_| total.has_usage());
        let is_unchanged = growth.as_ref().is_some_and(|growth| amounts(growth) == [0; 3]);
        let is_new = !total.has_usage()
            || self.reached.insert(digest((&rollout.family, amounts(&total), amounts(last))));
        // The growth is more than the last request if an event is missing.
        let is_sum =
            growth.as_ref().is_some_and(|growth| amounts(growth) != amounts(last)) && last.has_usage();
        let mut entry = growth.unwrap_or_else(|| if last.has_usage() { last.clone() } else { total.clone() });
        rollout.total = Some(total);
        if is_unchanged || !is_new {
            collector.drop(Dropped::Repeated);
            return Ok(());
        }
        entry.take_missing(&rollout.settings, &[Role::Model, Role::Provider, Role::Tier]);
        collector.flatten(&mut entry).keys(line, &["timestamp"])?;
        let worker = format!("codex{JOIN}{}", rollout.session.as_ref().unwrap_or(&collector.file));
        let known = Known { habits: Habits::Inclusive, is_sum, ..Known::default() };
        let origin = Origin { worker: Some(&worker), known, ..Origin::default() };
        collector.add(None, &entry, origin, &|name| line.field(name)).map(drop)
    }
}
