//! Whether a source counts cached tokens inside its input, and reasoning inside its output.
//!
//! Names only suggest it. One record can prove it, and then it holds for all that have the same names and the same
//! maker's models: a library treats a vendor's counts alike every time.

use super::columns::{ColumnId, Columns};
use super::model::Maker;
use super::record::Record;
use crate::table::Role;
use crate::table::names::Words;
use crate::units::Tokens;

/// With so many cached records, an uncached part would have been smaller than the cached one at least once.
const TELLING_RECORDS: u64 = 10;

/// How a format counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Habits {
    /// As its names suggest.
    #[default]
    Unknown,
    /// As Anthropic does: cached tokens beside the input, and reasoning inside the output.
    Anthropic,
    /// It is meant to have cached tokens inside the input, which not every library does.
    Inclusive,
}

/// The cached tokens that an input count has in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Includes {
    Nothing,
    /// Older releases of LiteLLM leave out Anthropic's writes.
    Reads,
    Everything,
}

pub struct Source {
    /// The columns of its input, cache reads and output.
    names: [Option<ColumnId>; 3],
    maker: Maker,
    habits: Habits,
    suggested: Includes,
    /// Whether that is beyond question.
    is_certain: bool,
    /// The most that the records leave room for.
    at_most: Includes,
    /// Whether some total has no room for cached tokens beside the input.
    total_has_no_room: bool,
    cached_records: u64,
    /// Whether some record reads nearly all of its input from the cache, but no more.
    nearly_all_read: bool,
    has_reasoning_apart: bool,
}

impl Source {
    pub fn new(names: [Option<ColumnId>; 3], maker: Maker, habits: Habits, columns: &Columns) -> Self {
        let [input, reads, output] = names.map(|id| id.map(|id| columns.get(id)));
        let role = input.and_then(|input| input.role);
        let is_certain = habits == Habits::Anthropic
            || role == Some(Role::Uncached)
            || input.is_some_and(|input| input.is_named);
        let is_inclusive = role == Some(Role::Prompt)
            || !is_certain
                && (habits == Habits::Inclusive
                    || reads.is_some_and(|reads| reads.words.say(Words::WITHIN_INPUT)));
        Self {
            names,
            maker,
            habits,
            suggested: if is_inclusive { Includes::Everything } else { Includes::Nothing },
            is_certain,
            at_most: Includes::Everything,
            total_has_no_room: false,
            cached_records: 0,
            nearly_all_read: false,
            has_reasoning_apart: output.is_some_and(|output| output.words.say(Words::WITHOUT_REASONING)),
        }
    }

    /// Whether a record with these columns is one of its own. One that read nothing may leave that count out.
    pub fn takes(&self, names: [Option<ColumnId>; 3], maker: Maker, habits: Habits) -> bool {
        let [input, reads, output] = names;
        (self.names[0], self.names[2], self.maker, self.habits) == (input, output, maker, habits)
            && (reads.is_none() || reads == self.names[1])
    }

    /// Learns from a record, and returns what its total has beyond its parts, if it has a total. A total settles the
    /// record's own reasoning.
    pub fn learn(&mut self, record: &mut Record, total: Option<Tokens>) -> Option<Tokens> {
        let (counts, reasoning) = (record.counts, Tokens(record.extras.reasoning.into()));
        let (read, cached) = (counts.cache_read, counts.prompt() - counts.input);
        let without_writes = if self.suggested == Includes::Nothing || self.maker != Maker::Anthropic {
            Includes::Nothing
        } else {
            Includes::Reads
        };
        if cached > counts.input {
            self.at_most =
                self.at_most.min(if read > counts.input { Includes::Nothing } else { without_writes });
        }
        self.cached_records += u64::from(read > Tokens::ZERO);
        self.nearly_all_read |= read > Tokens::ZERO && 10 * cached.0 >= 9 * counts.input.0;
        self.has_reasoning_apart |= reasoning > counts.output && self.habits != Habits::Anthropic;

        let rest = total? - counts.input - counts.output;
        let zero = Tokens::ZERO;
        let mut readings = [(zero, zero), (zero, reasoning), (cached, zero), (cached, reasoning)];
        if self.suggested == Includes::Nothing {
            readings.rotate_left(2);
        }
        let writes_apart = (counts.cache_write(), zero);
        let exact =
            readings.into_iter().chain([writes_apart]).find(|&(cache, thought)| cache + thought == rest);
        let usual = (readings[0].0, if self.has_reasoning_apart { reasoning } else { zero });
        let (cache_apart, reasoning_apart) = exact.unwrap_or(usual);
        if exact.is_some() && cached > zero {
            self.total_has_no_room |= cache_apart == zero;
            if cache_apart > zero {
                let includes =
                    if cache_apart == cached && read > zero { Includes::Nothing } else { without_writes };
                self.at_most = self.at_most.min(includes);
            }
        }
        self.has_reasoning_apart |= reasoning_apart > zero;
        record.counts.output += reasoning_apart;
        record.extras.reasoning = 0;
        Some(rest - cache_apart - reasoning_apart)
    }

    fn includes(&self) -> Includes {
        match self.suggested {
            suggested if self.is_certain => suggested,
            _ if self.total_has_no_room => self.at_most,
            suggested => suggested.min(self.at_most),
        }
    }

    #[inline]
    pub fn settle(&self, mut record: Record) -> Record {
        let (counts, reasoning) =
            (&mut record.counts, Tokens(std::mem::take(&mut record.extras.reasoning).into()));
        let inside = match self.includes() {
            Includes::Nothing => Tokens::ZERO,
            Includes::Reads => counts.cache_read,
            Includes::Everything => counts.cache_read + counts.cache_write(),
        };
        counts.input = (counts.input - inside).max(Tokens::ZERO);
        counts.output =
            if self.has_reasoning_apart { counts.output + reasoning } else { counts.output.max(reasoning) };
        Record { unsettled: 0, ..record }
    }

    /// Says so if the records prove the names wrong.
    pub fn note(&self, columns: &Columns) -> Option<String> {
        let input = columns.name(self.names[0].filter(|_| self.includes() != self.suggested)?);
        Some(match self.includes() {
            Includes::Nothing => format!("`{input}` leaves out the cached tokens, as some records show"),
            Includes::Reads => format!("`{input}` leaves out the cache writes, as some records show"),
            Includes::Everything => format!("`{input}` includes the cached tokens, as the totals show"),
        })
    }

    /// The question to ask, if neither the names nor the records settle it.
    pub fn doubt(&self, columns: &Columns) -> Option<String> {
        let input = columns.name(self.names[0]?);
        if self.is_certain {
            return (self.suggested > self.at_most).then(|| {
                format!("there are more cached tokens than `{input}`, so it is not the whole prompt; say --column input=NAME")
            });
        }
        let reads = columns.get(self.names[1]?);
        let is_unproved =
            self.at_most == Includes::Everything && !self.total_has_no_room && self.cached_records > 0;
        // These two count cached tokens within the input.
        let is_suspect = reads.is_named
            || matches!(self.maker, Maker::OpenAi | Maker::Google)
            || self.nearly_all_read && self.cached_records >= TELLING_RECORDS;
        (is_unproved && self.suggested == Includes::Nothing && is_suspect).then(|| {
            format!(
                "`{input}` may or may not include `{}`; say --column prompt=NAME if it is the whole prompt, or \
                 --column input=NAME if it is only the uncached part",
                columns.name(reads.id)
            )
        })
    }
}
