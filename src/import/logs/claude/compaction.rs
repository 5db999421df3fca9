//! Compactions that left a mark in a transcript, and no usage. Each is one more request, which reads the history and
//! writes a summary.

use super::message::{Message, Speaker};
use crate::import::logs::collect::{Collector, Placed};
use crate::import::logs::object::Object;
use crate::import::logs::record::{Counts, Output, Record};
use crate::import::logs::repeats::{Digest, digest};
use crate::units::{Nanos, Tokens, grouped};
use foldhash::{HashMap, HashSet};

const BYTES_A_TOKEN: usize = 4;

struct Mark {
    speaker: Speaker,
    /// The position of the message before it.
    after: usize,
    at: Option<Nanos>,
    history: Option<Tokens>,
    summary: Option<Tokens>,
}

#[derive(Default)]
pub struct Compactions {
    marks: Vec<Mark>,
    lines: HashSet<Digest>,
    /// The agents whose work is a compaction, and whose usage is logged.
    pub metered: HashSet<Speaker>,
}

impl Compactions {
    /// A mark with no message before it is a copy of an earlier session's.
    pub fn read(&mut self, line: &Object, speaker: Speaker, latest: Option<usize>, at: Option<Nanos>) {
        let Some(after) = latest.filter(|_| line.is("subtype", "compact_boundary")) else { return };
        let count = |paths: [&str; 2]| {
            paths
                .iter()
                .find_map(|path| line.field(path)?.parse::<u32>().ok())
                .map(|count| Tokens(count.into()))
        };
        if line.text("uuid").is_none_or(|uuid| self.lines.insert(digest(uuid))) {
            let history = count(["compactMetadata.preTokens", "compact_metadata.pre_tokens"]);
            let summary = count(["compactMetadata.postTokens", "compact_metadata.post_tokens"]);
            self.marks.push(Mark { speaker, after, at, history, summary });
        }
    }

    pub fn read_summary(&mut self, line: &Object, speaker: Speaker) {
        if let Some(mark) =
            self.marks.last_mut().filter(|mark| mark.speaker == speaker && mark.summary.is_none())
            && line.is("isCompactSummary", "true")
        {
            let length = line.child("message").raw("content").map_or(0, |text| text.get().len());
            // A short text has been blanked.
            mark.summary = (length > 400).then_some(Tokens((length / BYTES_A_TOKEN) as i64));
        }
    }

    /// Adds the requests that neither an agent nor a session's result accounts for.
    pub fn finish(&self, messages: &[Message], has_result: impl Fn(u32) -> bool, collector: &mut Collector) {
        let mut metered: HashMap<u32, usize> = HashMap::default();
        self.metered.iter().for_each(|agent| *metered.entry(agent.session).or_default() += 1);
        let mut added = 0_u64;
        for mark in self.marks.iter().filter(|mark| !has_result(mark.speaker.session)) {
            if let Some(left) = metered.get_mut(&mark.speaker.session).filter(|left| **left > 0) {
                *left -= 1;
                continue;
            }
            let Placed { worker, record: before } = messages[mark.after].placed;
            let history = mark.history.unwrap_or(before.counts.all());
            let cache_read = history.min(before.counts.prompt() - before.counts.input);
            let counts = Counts {
                input: history - cache_read,
                cache_read,
                output: mark.summary.unwrap_or_default(),
                ..Counts::default()
            };
            let output = if mark.summary.is_some() { Output::Assumed } else { Output::Placeholder };
            let record = Record {
                model: before.model,
                counts,
                output,
                start: mark.at.or(before.start),
                ..Record::default()
            };
            if collector.push(Placed { worker, record }).is_some() {
                collector.unlogged = (collector.unlogged.0 + counts, collector.unlogged.1 + 1);
                added += 1;
            }
        }
        if added > 0 {
            let phrase = format!(
                "compactions with no usage ({}) read the history once and wrote its summary",
                grouped(added)
            );
            collector.reading.assumed.push(phrase);
        }
    }
}
