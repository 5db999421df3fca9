//! Claude Code's transcripts, where a session and each of its subagents is a worker, and the streams of
//! `claude -p`, where a call is one. Both have a line for each block of a message.

mod result;

use super::collect::{Collector, JOIN, Origin, Place};
use super::object::Object;
use super::{Counts, Dropped, Fault, Format, Output, Record, time, usage};
use crate::units::{Nanos, Tokens, Usd, grouped};
use std::collections::{HashMap, HashSet};

/// How the ids start of agents that do a session's housekeeping.
const HOUSEKEEPING: [&str; 2] = ["acompact", "aprompt_suggestion"];

pub fn recognise(entry: &Object) -> Option<Format> {
    let kind = entry.text("type")?;
    let is_line = matches!(&*kind, "assistant" | "user" | "system" | "stream_event");
    if kind == "result"
        && ["usage", "modelUsage", "total_cost_usd", "cost_usd"].iter().any(|key| entry.has(key))
        || is_line && entry.has("session_id") && !entry.has("sessionId")
    {
        Some(Format::ClaudePrint)
    } else {
        (entry.has("sessionId") || kind == "assistant" && entry.has("message")).then_some(Format::Transcript)
    }
}

/// Names, each with a number.
#[derive(Default)]
struct Numbered(HashMap<Box<str>, u32>);

impl Numbered {
    fn of(&mut self, name: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.into()).or_insert(next))
    }
}

/// One request, over all its lines.
struct Message {
    place: Place,
    record: Record,
    session: u32,
    agent: Option<u32>,
    file: u32,
    is_housekeeping: bool,
}

#[derive(Default)]
pub struct Sessions {
    messages: Vec<Message>,
    /// `None` for a message that was dropped.
    messages_by_id: HashMap<Box<str>, Option<u32>>,
    names: Numbered,
    /// When each session or agent last sent something, until a message answers it.
    asked_at: HashMap<(u32, Option<u32>), Nanos>,
    /// The true counts of each subagent's last request, which its parent logs.
    last_requests: HashMap<u32, Counts>,
    /// The message that each session is streaming, by the tool call that it answers.
    streaming: HashMap<(u32, Option<String>), String>,
    /// The true output counts that partial messages give, by message.
    streamed_outputs: HashMap<String, Tokens>,
    calls: result::Calls,
}

impl Sessions {
    pub fn read(&mut self, entry: &Object, collector: &mut Collector) -> Result<(), Fault> {
        let kind = entry.text("type").unwrap_or_default();
        if !matches!(&*kind, "assistant" | "user" | "result" | "stream_event") {
            return Ok(());
        }
        let session = entry.text("sessionId").or_else(|| entry.text("session_id"));
        let session = self.names.of(session.as_deref().unwrap_or(&collector.file));
        if kind == "result" {
            return self.calls.read(entry, session, self.messages.len(), collector);
        }
        if kind == "stream_event" {
            return self.read_event(entry, session);
        }
        let agent =
            entry.text("agentId").or_else(|| entry.is("isSidechain", "true").then(|| "sidechain".into()));
        let is_housekeeping =
            agent.as_ref().is_some_and(|id| HOUSEKEEPING.iter().any(|start| id.starts_with(start)));
        let agent = agent.map(|id| self.agent(session, &id));
        let at = entry.time(&["timestamp"])?;
        if kind == "user" {
            self.asked_at.extend(at.map(|at| ((session, agent), at)));
            return self.read_tool_result(entry, session);
        }

        let message = entry.object("message")?;
        let logged = message.object("usage")?;
        let counts = usage::of_message(&logged)?;
        let output =
            if message.raw("stop_reason").is_some() { Output::Measured } else { Output::Placeholder };
        let id = message.text("id").or_else(|| entry.text("requestId"));
        let asked_at = self.asked_at.get(&(session, agent)).copied();
        if let Some(&known) = id.as_deref().and_then(|id| self.messages_by_id.get(id)) {
            if let Some(known) = known {
                let record = &mut self.messages[known as usize].record;
                record.counts = record.counts.zip(counts, Ord::max);
                record.output = if output == Output::Measured { output } else { record.output };
                record.duration = record
                    .duration
                    .map(|so_far| time::between(record.start, at).map_or(so_far, |now| now.max(so_far)));
                collector.drop(Dropped::Repeated);
            }
            return Ok(());
        }
        if counts == Counts::default() {
            collector.drop(Dropped::NoUsage);
            return Ok(());
        }
        self.asked_at.remove(&(session, agent));
        let worker = match agent {
            _ if !entry.has("sessionId") && agent.is_none() => call_key(session, collector),
            Some(agent) => format!("agent{JOIN}{agent}{JOIN}"),
            None => format!("session{JOIN}{session}{JOIN}"),
        };
        let model = message.text("model");
        let origin = Origin { worker: Some(&worker), model: model.as_deref(), batch: false };
        let place = collector.place(origin, &|name| entry.field(name))?;
        self.messages_by_id.extend(id.map(|id| (id.into(), place.map(|_| self.messages.len() as u32))));
        if let Some(place) = place {
            let duration = time::between(asked_at, at);
            let start = if duration.is_some() { asked_at } else { at };
            let stated = entry.usd(&["costUSD"], Usd::DOLLAR)?;
            let record = Record { counts, output, stated, start, duration, ..Record::default() };
            let file = collector.file_number;
            self.messages.push(Message { place, record, session, agent, file, is_housekeeping });
            collector.surcharged += u64::from(usage::is_surcharged(&logged));
        }
        Ok(())
    }

    /// Agents' ids are short, so they are told apart by session too.
    fn agent(&mut self, session: u32, id: &str) -> u32 {
        self.names.of(&format!("{session}{JOIN}{id}"))
    }

    /// With `--include-partial-messages`, the event that ends a message has its true output count.
    fn read_event(&mut self, entry: &Object, session: u32) -> Result<(), Fault> {
        let event = entry.child("event");
        let stream = || (session, entry.text("parent_tool_use_id").map(Into::into));
        if event.is("type", "message_start") {
            self.streaming.extend(event.field("message.id").map(|id| (stream(), id.into())));
        } else if event.is("type", "message_delta") {
            let output = event.child("usage").count(&["output_tokens"])?;
            self.streamed_outputs.extend(self.streaming.remove(&stream()).zip(output));
        }
        Ok(())
    }

    fn read_tool_result(&mut self, entry: &Object, session: u32) -> Result<(), Fault> {
        let result = entry.child("toolUseResult");
        if let Some(id) = result.text("agentId") {
            let agent = self.agent(session, &id);
            self.last_requests.insert(agent, usage::anthropic(&result.child("usage"))?);
        }
        Ok(())
    }

    pub fn finish(mut self, collector: &mut Collector) {
        let agents: HashSet<u32> = self.messages.iter().filter_map(|message| message.agent).collect();
        let unread = self.last_requests.keys().filter(|agent| !agents.contains(agent)).count();
        if unread > 0 && collector.options.filters.is_empty() {
            collector.reading.warnings.push(format!(
                "the transcripts name subagents ({}) whose own files were not read, so their cost is missing; \
                 they are in SESSION/subagents/",
                grouped(unread)
            ));
        }
        for (id, &output) in &self.streamed_outputs {
            if let Some(&Some(known)) = self.messages_by_id.get(&id[..]) {
                let record = &mut self.messages[known as usize].record;
                (record.counts.output, record.output) = (record.counts.output.max(output), Output::Measured);
            }
        }
        let recovered = self.recover_last_outputs(collector);
        if recovered > 0 {
            collector.note(format!(
                "placeholder output counts replaced by the true count that a parent logs: {}",
                grouped(recovered)
            ));
        }
        // Housekeeping goes to its session's own worker, whatever phase its lines would put it in.
        let own = self.messages.iter().rev().filter(|message| message.agent.is_none());
        let own: HashMap<u32, u32> = own.map(|message| (message.session, message.place.worker)).collect();
        for (position, message) in self.messages.iter().enumerate() {
            let worker =
                if message.is_housekeeping { own.get(&message.session) } else { Some(&message.place.worker) };
            let place = worker.map_or(message.place, |&worker| Place { worker, ..message.place });
            if self.calls.include(message, position) {
                collector.drop(Dropped::InResult);
            } else if let Some(pushed) = collector.push(place, message.record)
                && worker.is_none()
            {
                collector.set_aside(pushed, Dropped::Compaction);
            }
        }
        self.calls.finish(collector);
    }

    fn recover_last_outputs(&mut self, collector: &mut Collector) -> u64 {
        let mut recovered = 0;
        for message in self.messages.iter_mut().filter(|message| !self.calls.has(message.session)) {
            let record = &mut message.record;
            if let Some(last) = message.agent.and_then(|agent| self.last_requests.get(&agent))
                && record.output == Output::Placeholder
                && last.prompt() == record.counts.prompt()
                // The same count is the placeholder again.
                && last.output > record.counts.output
            {
                collector.recovered_output += last.output - record.counts.output;
                (record.counts.output, record.output) = (last.output, Output::Measured);
                recovered += 1;
            }
        }
        recovered
    }
}

/// The worker of a `claude -p` call: its session within its file.
fn call_key(session: u32, collector: &Collector) -> String {
    format!("call{JOIN}{}{JOIN}{session}{JOIN}", collector.file_number)
}
