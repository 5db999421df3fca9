//! CSV as people save it: a row a worker, or a row a request with a worker column.

mod header;
mod row;
mod summary;

use super::collect::{Collector, JOIN, Origin};
use super::{DecimalMark, Dropped, Fault, Format, Kind, LogError, Options, Role};
use crate::table::{dialect, number, plain, text};
use crate::units::{Nanos, Tokens};
use csv::ByteRecord;
use header::Header;
use row::Row;
use std::io::Read;
use summary::Above;

/// More than a model takes in one request: a table with such a row holds sums.
const LONGEST_PROMPT: Tokens = Tokens(1_100_000);
const YEAR_2001: Nanos = Nanos::seconds(1_000_000_000);
const COUNTS: [Role; 8] = [
    Role::Input,
    Role::Prompt,
    Role::Output,
    Role::CacheRead,
    Role::CacheWrite,
    Role::CacheWrite1h,
    Role::Reasoning,
    Role::Total,
];

/// Reads a file that starts with `head` and goes on with `rest`.
pub fn read(head: &[u8], rest: impl Read, collector: &mut Collector) -> Result<Format, LogError> {
    if head.starts_with(b"\x1f\x8b")
        || head.starts_with(b"PK\x03\x04")
        || head.iter().take(1024).filter(|&&byte| byte == 0).count() > 8
    {
        return Err(LogError::not_a_log("it is not text; unpack it, or save it as CSV in UTF-8".into()));
    }
    let header = Header::find(head, &collector.options).map_err(|error| {
        let has_json = head
            .split(|&byte| byte == b'\n')
            .take(5)
            .any(|line| line.starts_with(b"{\"") || matches!(line.trim_ascii(), b"{" | b"["));
        if has_json {
            LogError::at(1, "this is not JSON, though later lines are; remove it".into()).unsure()
        } else {
            error
        }
    })?;
    let mut table = Table::new(header, head, collector)?;
    let Header { separator, line_end, offset, .. } = table.header;
    let line_ends = |text: &[u8]| text.iter().filter(|&&byte| byte == line_end).count() as u64;
    // A row that needs this extra line end to finish had none of its own.
    let extra = [line_end];
    let text = head[offset..].chain(rest).chain(&extra[..]);
    let mut reader = dialect(separator, line_end).buffer_capacity(1 << 16).from_reader(text);
    let (mut cells, first, mut rows) = (ByteRecord::new(), collector.len(), 0);
    while reader.read_byte_record(&mut cells).map_err(|error| LogError::whole(error.to_string()))? {
        rows += 1;
        if rows == 1 {
            continue;
        }
        let is_unended = reader.get_ref().get_ref().1.is_empty();
        let is_open = is_unended && cells.as_slice().ends_with(&extra);
        let read = if is_open { Err("a quote is never closed".into()) } else { table.row(&cells, collector) };
        if read.is_ok() && !is_unended {
            continue;
        }
        let inside = line_ends(cells.as_slice()) - u64::from(is_open);
        let below_title = if line_end == b'\n' { reader.position().line() - 1 - inside } else { rows };
        let line = table.header.line - 1 + below_title;
        let is_short = is_open && inside == 0 || !is_open && table.could_be_cut(&cells);
        match read {
            Err(_) if is_unended && is_short && collector.len() > first => collector.cut_off(line),
            Err(fault) => {
                return Err(LogError { recognised: collector.len() > first, ..LogError::at(line, fault) });
            }
            Ok(()) if table.ends_in_number() => {
                collector.unended.push(format!("{}, line {line}", collector.file))
            }
            Ok(()) => {}
        }
    }
    table.finish(first, collector).map_err(LogError::whole)?;
    Ok(Format::Table)
}

struct Table {
    header: Header,
    mark: Option<DecimalMark>,
    duration_unit: Nanos,
    reasons_apart: bool,
    above: Above,
    /// The fields that the options name, with their columns.
    fields: Vec<(String, usize)>,
    worker: String,
    longest_prompt: Tokens,
    has_reads: bool,
    has_reads_beyond_input: bool,
}

impl Table {
    fn new(mut header: Header, head: &[u8], collector: &mut Collector) -> Result<Self, LogError> {
        let has_input = header.column(Role::Input).or(header.column(Role::Prompt)).is_some();
        if has_input != header.column(Role::Output).is_some() {
            COUNTS.into_iter().for_each(|role| header.forget(role));
            let missing = if has_input { "output" } else { "input" };
            collector.note(format!(
                "only costs are read, for want of {missing} tokens; --column {missing}=NAME names them"
            ));
        }
        let options = &collector.options;
        let named = options.filters.iter().map(|filter| &filter.field).chain(&options.phase_by);
        let mut fields = Vec::new();
        for name in named.chain(options.names_of(Role::Worker).into_iter().flatten()) {
            match header.position(name) {
                Some(at) => fields.push((name.clone(), at)),
                None if ["model", "file", "folder"].contains(&&name[..]) => {}
                None => return Err(header.error(header.no_column(name))),
            }
        }
        let mut reader = dialect(header.separator, header.line_end).from_reader(&head[header.offset..]);
        let mut sample: Vec<ByteRecord> = reader.byte_records().skip(1).flatten().collect();
        // The last row may be half of one.
        sample.truncate(sample.len().saturating_sub(usize::from(!head.ends_with(&[header.line_end]))).max(1));
        let duration_unit =
            header.column(Role::Duration).map_or(Nanos::SECOND, |at| row::duration_unit(&header.names[at]));
        let mut table = Self {
            mark: decimal_mark(&header, &sample, options),
            header,
            duration_unit,
            reasons_apart: false,
            above: Above::default(),
            fields,
            worker: String::new(),
            longest_prompt: Tokens::ZERO,
            has_reads: false,
            has_reads_beyond_input: false,
        };
        for role in [Role::Start, Role::End] {
            table.forget_unless_times(role, &sample, collector);
        }
        // One row with more reasoning than output shows how all the rows count.
        let exceeds = |cells| {
            let counts = [Role::Reasoning, Role::Output].map(|role| table.view(cells).count(role));
            matches!(counts, [Ok(Some(reasoning)), Ok(Some(output))] if reasoning > output)
        };
        let is_apart = table.header.says(Role::Output, "candidates") || sample.iter().any(exceeds);
        table.reasons_apart = is_apart && table.header.column(Role::Total).is_none();
        table.refuse_overlooked(&sample, &collector.options)?;
        Ok(table)
    }

    /// Cached tokens are often most of a bill, so a column of them is never passed over unasked.
    fn refuse_overlooked(&self, sample: &[ByteRecord], options: &Options) -> Result<(), LogError> {
        let has_counts = |at: usize| {
            let mut cells = sample.iter().filter_map(|cells| cells.get(at));
            cells.any(|cell| number::value(&text(cell), self.mark).is_ok_and(|count| count > 1.0))
        };
        let is_wanted = |role| self.header.column(Role::Output).is_some() && options.names_of(role).is_none();
        let Some((at, role)) = self.header.overlooked().find(|&(at, role)| is_wanted(role) && has_counts(at))
        else {
            return Ok(());
        };
        let (column, role) = (&self.header.names[at], role.name());
        Err(LogError::at(
            self.header.line,
            format!(
                "`{column}` looks like cached tokens; read it with --column {role}=NAME, or leave it out with --column {role}="
            ),
        ))
    }

    fn view<'a>(&'a self, cells: &'a ByteRecord) -> Row<'a> {
        let Self { mark, duration_unit, reasons_apart, .. } = *self;
        Row { cells, header: &self.header, mark, duration_unit, reasons_apart }
    }

    /// Times only order the rows, so a column that nobody asked for is no reason to stop.
    fn forget_unless_times(&mut self, role: Role, sample: &[ByteRecord], collector: &mut Collector) {
        let Some(at) = self.header.column(role).filter(|_| collector.options.names_of(role).is_none()) else {
            return;
        };
        let first = || sample.iter().take(20).map(|cells| self.view(cells).time(role));
        match first().find_map(|time| time.ok().flatten()) {
            // Under such a name, a small number may be a duration or a position.
            Some(time) if time < YEAR_2001 && ["time", "start", "end"].contains(&&*plain(&self.header.names[at])) => {}
            Some(_) => return,
            None if first().all(|time| time.is_ok()) => {}
            None => collector.reading.warnings.push(format!(
                "{}: `{}` is not read, as its times are not like 2026-01-31 09:30:00; rows stay in the file's order",
                collector.file, self.header.names[at]
            )),
        }
        self.header.forget(role);
    }

    fn row(&mut self, cells: &ByteRecord, collector: &mut Collector) -> Result<(), Fault> {
        let Some(first) = cells.iter().map(text).find(|cell| !cell.is_empty()) else { return Ok(()) };
        let width = self.header.names.len();
        let is_ragged = cells.len() < width || cells.iter().skip(width).any(|cell| !text(cell).is_empty());
        if !first.starts_with(|c: char| c.is_ascii_digit()) {
            let is_header =
                || cells.iter().map(text).zip(&self.header.names).all(|(cell, name)| cell == *name);
            let is_comment = first.starts_with(['#', '`'])
                && (is_ragged || cells.iter().skip(1).all(|cell| text(cell).is_empty()));
            if is_comment || is_header() {
                return Ok(());
            }
            if summary::is_labelled(&first, &self.view(cells)) {
                collector.drop(Dropped::SumRow);
                return Ok(());
            }
        }
        if is_ragged {
            let hint = if cells.len() > width && self.header.separator == b',' {
                "; a number with a comma in it needs quotes"
            } else {
                ""
            };
            return Err(format!("the header has {width} cells, and this row has {}{hint}", cells.len()));
        }
        let Self { mark, duration_unit, reasons_apart, .. } = *self;
        let row = Row { cells, header: &self.header, mark, duration_unit, reasons_apart };
        let record = row.record()?;
        if self.above.is_summed_by(cells, &record) {
            collector.drop(Dropped::SumRow);
            return Ok(());
        }
        let follows_named = !self.worker.is_empty();
        self.worker.clear();
        if let Some(worker) = row.cell(Role::Worker) {
            // Files often number their workers from 1 each.
            self.worker
                .extend([&collector.file, &*worker].into_iter().flat_map(|part| part.chars().chain([JOIN])));
        } else if follows_named && self.header.says(Role::Worker, "worker") {
            // Merged cells are saved so.
            return Err(
                "it names no worker; fill that in, or make each row a worker with --column worker=".into()
            );
        }
        let model = row.cell(Role::Model);
        let origin = Origin { worker: Some(&self.worker), model: model.as_deref(), batch: false };
        let fields =
            |name: &str| self.fields.iter().find(|(field, _)| field == name).map(|&(_, at)| text(&cells[at]));
        let is_added = collector.add(None, origin, &fields, record)?.is_some();
        if is_added && record.kind == Kind::Total {
            collector.reading.requests_in_totals += row.count(Role::Requests)?.unwrap_or_default().0 as u64;
        }
        if is_added && record.kind == Kind::Request {
            self.longest_prompt = self.longest_prompt.max(record.counts.prompt());
            self.has_reads |= record.counts.cache_read > Tokens::ZERO;
            self.has_reads_beyond_input |= record.counts.cache_read > record.counts.input;
        }
        Ok(())
    }

    /// Whether a bad row would be good if it went on: it lacks cells, or only its last is at fault.
    fn could_be_cut(&self, cells: &ByteRecord) -> bool {
        let width = self.header.names.len();
        let mut finished: ByteRecord = cells.iter().take(width - 1).collect();
        finished.push_field(b"0");
        let last = cells.iter().next_back().map(text).unwrap_or_default();
        let is_begun = last.is_empty()
            || last.starts_with(|c: char| c.is_ascii_digit()) && !last.ends_with(char::is_alphabetic);
        cells.len() < width || cells.len() == width && is_begun && self.view(&finished).record().is_ok()
    }

    fn ends_in_number(&self) -> bool {
        let last = Some(self.header.names.len() - 1);
        COUNTS.into_iter().chain([Role::Cost]).any(|role| self.header.column(role) == last)
    }

    fn finish(self, first: usize, collector: &mut Collector) -> Result<(), Fault> {
        let name = |role| self.header.column(role).map(|at| &self.header.names[at]);
        let is_given = |role| collector.options.names_of(role).is_some();
        if let (Some(input), Some(reads)) = (name(Role::Input), name(Role::CacheRead))
            && is_given(Role::CacheRead)
            && !is_given(Role::Input)
            && self.has_reads
            && !self.has_reads_beyond_input
        {
            return Err(format!(
                "`{input}` may or may not include `{reads}`; say --column prompt=NAME if it is the whole prompt, or \
                 --column input=NAME if it is only the uncached part"
            ));
        }
        if self.above.lacks_output() {
            let warning =
                format!("{}: every output count is 0, so the forecast pays for no output", collector.file);
            collector.reading.warnings.push(warning);
        }
        let used = Role::ALL.iter().filter_map(|&(role, role_name)| {
            let given =
                collector.options.names_of(role).filter(|names| names.len() > 1).map(|names| names.join(","));
            let column = given.as_ref().or(name(role))?;
            let is_bare = role == Role::Duration && ["duration", "latency"].contains(&&*plain(column));
            Some(format!("{role_name}={column}{}", if is_bare { " (in seconds)" } else { "" }))
        });
        collector.note(format!("columns: {}", used.collect::<Vec<_>>().join(", ")));
        if self.has_reads && name(Role::Prompt).is_some() && name(Role::CacheWrite).is_none() {
            collector
                .note("the table has no cache writes, so the rest of each prompt pays the input rate".into());
        }
        if name(Role::Worker).is_none() {
            collector.note("each row is a worker; --column worker=NAME joins rows".into());
        }
        if collector.options.totals || self.longest_prompt > LONGEST_PROMPT {
            collector.make_totals(first);
            if !collector.options.totals {
                collector.note(
                    "rows are taken for sums over requests, as some are too long for one prompt".into(),
                );
            }
        }
        Ok(())
    }
}

/// The mark that the user gives, else that most of the first rows show, else that the separator implies.
fn decimal_mark(header: &Header, sample: &[ByteRecord], options: &Options) -> Option<DecimalMark> {
    let shown = |roles: &[Role], is_count: bool| {
        let columns: Vec<usize> = roles.iter().filter_map(|&role| header.column(role)).collect();
        let cells = sample.iter().flat_map(|cells| columns.iter().filter_map(|&at| cells.get(at)));
        let marks = cells
            .filter(|cell| !cell.iter().all(u8::is_ascii_digit))
            .filter_map(|cell| number::mark_shown(&text(cell), is_count));
        // Among commas, `4.808` is more likely a mean than a count.
        let marks =
            marks.filter(|&mark| !(is_count && mark == DecimalMark::Comma && header.separator == b','));
        let lead: i64 = marks.map(|mark| if mark == DecimalMark::Point { 1 } else { -1 }).sum();
        (lead != 0).then_some(if lead > 0 { DecimalMark::Point } else { DecimalMark::Comma })
    };
    let has_comma = || {
        sample.iter().any(|cells| {
            header.column(Role::Cost).and_then(|at| cells.get(at)).is_some_and(|cell| cell.contains(&b','))
        })
    };
    let has_thousands = || {
        let counts = COUNTS.iter().filter_map(|&role| header.column(role));
        let mut cells = counts.flat_map(|at| sample.iter().filter_map(move |cells| cells.get(at)));
        cells.any(|cell| number::could_be_thousands(&text(cell)))
    };
    let is_english = header.separator != b';' || header.names.len() == 1;
    (options.decimal)
        .or_else(|| shown(&[Role::Cost, Role::Duration, Role::Start], false))
        .or_else(|| shown(&COUNTS, true))
        .or_else(|| (is_english && !has_comma() && !has_thousands()).then_some(DecimalMark::Point))
}
