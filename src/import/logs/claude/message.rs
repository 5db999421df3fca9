//! Which lines are blocks or copies of one message.

use crate::import::logs::collect::Placed;
use crate::import::logs::record::{Counts, Output, Record};
use crate::import::logs::repeats::{Digest, digest};
use crate::import::logs::time;
use crate::units::{Nanos, Tokens};
use foldhash::HashMap;
use std::borrow::Cow;

/// A session, or one of its agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Speaker {
    pub session: u32,
    pub agent: Option<u32>,
}

/// One request, over all its lines.
pub struct Message {
    pub placed: Placed,
    /// The requests of its advisors and the like.
    pub others: Vec<Placed>,
    pub speaker: Speaker,
    pub file: u32,
    pub is_housekeeping: bool,
}

/// What tells a line's message from others.
pub struct Line<'a> {
    pub id: Option<Cow<'a, str>>,
    pub request: Option<Cow<'a, str>>,
    pub uuid: Option<Cow<'a, str>>,
    pub at: Option<Nanos>,
    /// Whether its speaker has been sent something since its latest message began.
    pub follows_question: bool,
    pub ends_turn: bool,
}

/// A message, as its last line marked it.
#[derive(Clone, Copy)]
struct Seen {
    position: u32,
    id: Digest,
    request: Option<Digest>,
    ends_turn: bool,
}

#[derive(Default)]
pub struct Messages {
    pub all: Vec<Message>,
    /// `None` for an id that a relay has given to different requests.
    by_id: HashMap<Digest, Option<Seen>>,
    /// A resumed session has copies of earlier lines.
    by_line: HashMap<Digest, u32>,
    latest: HashMap<Speaker, Seen>,
}

impl Messages {
    /// The position of a speaker's latest message.
    pub fn latest(&self, speaker: Speaker) -> Option<usize> {
        self.latest.get(&speaker).map(|seen| seen.position as usize)
    }

    pub fn with_id(&mut self, id: &str) -> Option<&mut Placed> {
        let seen = self.by_id.get(&digest(id)).copied()??;
        Some(&mut self.all[seen.position as usize].placed)
    }

    /// Takes a line's message, and says whether it is a new one.
    pub fn add(&mut self, message: Message, line: &Line) -> bool {
        let Some(id) = line.id.as_deref().map(digest) else {
            self.all.push(message);
            return true;
        };
        let copy = line.uuid.as_ref().map(|uuid| digest((uuid, id, message.placed.record.counts.prompt().0)));
        let known = copy
            .and_then(|copy| self.by_line.get(&copy).copied())
            .or_else(|| self.continued(id, &message, line));
        let position = known.unwrap_or(self.all.len() as u32);
        self.by_line.extend(copy.map(|copy| (copy, position)));
        let seen =
            Seen { position, id, request: line.request.as_deref().map(digest), ends_turn: line.ends_turn };
        self.latest.insert(message.speaker, seen);
        let first = self.by_id.entry(id).or_insert(Some(seen));
        *first = first.filter(|first| first.position == position);
        match known {
            Some(position) => merge(&mut self.all[position as usize], message, line.at),
            None => self.all.push(message),
        }
        known.is_none()
    }

    /// The message that a line with this id is a part of.
    fn continued(&self, id: Digest, message: &Message, line: &Line) -> Option<u32> {
        let latest = self.latest.get(&message.speaker).copied().filter(|latest| latest.id == id);
        let seen = latest.or(self.by_id.get(&id).copied().flatten())?;
        let known = &self.all[seen.position as usize];
        let requests = seen.request.zip(line.request.as_deref().map(digest));
        let prompts = [known, message].map(|message| message.placed.record.counts.prompt());
        let is_same = match requests {
            Some((first, second)) if first != second => false,
            _ if latest.is_some()
                && known.file == message.file
                && seen.ends_turn
                && line.follows_question =>
            {
                false
            }
            // A server's own tools lengthen the prompt while the message is under way.
            _ if latest.is_some()
                && known.placed.record.output == Output::Placeholder
                && !line.follows_question =>
            {
                prompts[0] <= prompts[1] || prompts[1] == Tokens::ZERO
            }
            _ => prompts[0] == prompts[1] || prompts.contains(&Tokens::ZERO),
        };
        is_same.then_some(seen.position)
    }
}

/// Keeps the larger of each count, and the rest from the line that knows more.
fn merge(known: &mut Message, line: Message, at: Option<Nanos>) {
    let (kept, new) = (known.placed.record, line.placed.record);
    let knowledge = |record: &Record| (record.output == Output::Measured, record.counts.all());
    let better = if knowledge(&new) >= knowledge(&kept) { new } else { kept };
    let duration =
        kept.duration.map(|so_far| time::between(kept.start, at).map_or(so_far, |now| now.max(so_far)));
    let (counts, stated) = (kept.counts.zip(new.counts, Ord::max), kept.stated.max(new.stated));
    let counts = Counts {
        cache_write_short: kept.counts.cache_write().max(new.counts.cache_write()) - counts.cache_write_long,
        ..counts
    };
    known.placed.record = Record { counts, stated, start: kept.start, duration, ..better };
    if line.others.len() > known.others.len() {
        known.others = line.others;
    }
}
