//! Usage logs, read into workers and their requests.
//!
//! A [`Reader`] takes one file after another, tells its format from its content, and keeps only counts,
//! times and names: never a prompt's or a reply's text, not even in an error.

mod batch;
mod claude;
mod collect;
mod json;
mod litellm;
mod log;
mod object;
mod options;
mod otel;
mod reading;
mod record;
mod table;
mod threads;
mod time;
mod usage;

pub use log::{Log, LoggedModel, Totals, Worker};
pub use options::{Column, DecimalMark, Filter, Options, Role};
pub use reading::{Dropped, Format, LogError, Reading, WorkflowRun};
pub use record::{Counts, Kind, ModelId, Output, Record};

use collect::Collector;
use object::Object;
use std::io::Read;

/// What is wrong with one record. Its file and line are added by the caller.
type Fault = String;

/// How much of a file is looked at to tell its format and, for a table, its dialect.
const HEAD_BYTES: u64 = 1 << 18;

/// Reads logs into one [`Reading`]. What appears in several files counts once.
pub struct Reader {
    collector: Collector,
    claude: claude::Sessions,
    traces: otel::Traces,
    threads: threads::Threads,
}

impl Reader {
    /// A reader that has seen no file.
    pub fn new(options: Options) -> Self {
        Self {
            collector: Collector::new(options),
            claude: claude::Sessions::default(),
            traces: otel::Traces::default(),
            threads: threads::Threads::default(),
        }
    }

    /// Reads one file of UTF-8 text. After an error that is not [`LogError::recognised`], the reader is as
    /// it was and can take other files.
    pub fn read(&mut self, name: &str, mut text: impl Read) -> Result<Format, LogError> {
        self.collector.begin_file(name);
        let mut head = Vec::new();
        let read = text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(LogError::from);
        let format = read.and_then(|_| {
            if json::begins(&head) {
                self.read_json(head.chain(text))
            } else {
                table::read(&head, text, &mut self.collector)
            }
        });
        let format = format.map_err(|error| LogError { file: name.to_owned(), ..error })?;
        self.collector.reading.names.push(name.to_owned());
        *self.collector.reading.files.entry(format).or_default() += 1;
        Ok(format)
    }

    fn read_json(&mut self, text: impl Read) -> Result<Format, LogError> {
        let mut format = None;
        let mut stream = json::Stream::new(text);
        let walked = stream.walk(&mut |entry| {
            let Some(found) = recognise(entry) else {
                // Claude Code keeps adding types of line, and a trace has parts with no span.
                return match format {
                    None | Some(Format::Traces) => Ok(false),
                    Some(Format::Transcript | Format::ClaudePrint) if entry.has("type") => Ok(true),
                    Some(format) => Err(stray(format)),
                };
            };
            format.get_or_insert(found);
            let collector = &mut self.collector;
            match found {
                Format::Transcript | Format::ClaudePrint => self.claude.read(entry, collector),
                Format::Threads => self.threads.read(entry, collector),
                Format::Traces => self.traces.read(entry, collector),
                Format::LiteLlm => litellm::read(entry, collector),
                _ => batch::read(entry, collector),
            }
            .map(|()| true)
        });
        let ending = walked.map_err(|error| LogError { recognised: format.is_some(), ..error })?;
        let format = format.ok_or_else(|| match ending.cut_at {
            Some(line) => {
                LogError::not_a_log(format!("it is cut off at line {line}, before any record of usage"))
            }
            None => LogError::not_a_log("it is JSON, but not a usage log of a known format".into()),
        })?;
        if let Some(line) = ending.first_unused
            && !matches!(format, Format::Transcript | Format::ClaudePrint | Format::Traces)
        {
            return Err(LogError::at(line, stray(format)));
        }
        if let Some(line) = ending.cut_at {
            self.collector.cut_off(line);
        }
        Ok(format)
    }

    /// Puts together what the files held. Fails if an option named something that none of them has.
    pub fn finish(mut self) -> Result<Reading, String> {
        self.claude.finish(&mut self.collector);
        self.traces.finish(&mut self.collector);
        self.threads.finish(&mut self.collector);
        self.collector.finish()
    }
}

fn stray(format: Format) -> Fault {
    format!("this record does not belong in {format}")
}

fn recognise(entry: &Object) -> Option<Format> {
    let tests =
        [claude::recognise, threads::recognise, batch::recognise, litellm::recognise, otel::recognise];
    tests.iter().find_map(|test| test(entry))
}
