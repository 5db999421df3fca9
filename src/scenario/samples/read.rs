//! The text of a samples file, to its workers.

use super::{SampledRequest, Samples};
use crate::scenario::error::unknown;
use crate::scenario::limit;
use crate::table::{Table, plain_name};
use crate::units::{Nanos, Tokens, Usd, grouped};
use rust_decimal::Decimal;
use std::collections::BTreeMap;

/// The most requests that a total over an unknown number is played as.
const MOST_PARTS: i64 = 100;

#[derive(Clone, Copy)]
enum Column {
    Worker,
    Model,
    Requests,
    Input,
    Output,
    CacheRead,
    CacheWrite,
    CacheWriteHour,
    Cost,
    Duration,
    Gap,
}

/// For each [`Column`], its name and then any others.
const NAMES: [&[&str]; 11] = [
    &["worker"],
    &["model"],
    &["requests"],
    &["input_tokens", "input"],
    &["output_tokens", "output"],
    &["cache_read_tokens", "cache_read"],
    &["cache_write_tokens", "cache_write"],
    &["cache_write_1h_tokens", "cache_write_1h"],
    &["cost_usd", "cost"],
    &["duration_s", "duration"],
    &["gap_s", "gap"],
];

struct Rows<'a> {
    table: Table<&'a [u8]>,
    columns: Vec<Option<usize>>,
    models: Vec<String>,
}

/// One row: `parts` requests, which `total` adds up.
struct Row {
    total: SampledRequest,
    parts: i64,
    gap: Nanos,
}

pub fn samples(text: &str) -> Result<Samples, String> {
    let mut rows = Rows::open(text.trim_start_matches('\u{feff}'))?;
    let (mut numbers, mut counts) = (BTreeMap::<String, u32>::new(), Vec::<u32>::new());
    // Each request with its worker's number and the gap before it.
    let mut requests: Vec<(u32, Nanos, SampledRequest)> = Vec::new();
    while rows.table.advance()? {
        let (row, next) = (rows.row()?, counts.len() as u32);
        let worker = match rows.text(Column::Worker) {
            _ if rows.columns[Column::Worker as usize].is_none() => next,
            "" => return Err(rows.table.error("it names no `worker`")),
            name => {
                numbers.get(name).copied().unwrap_or_else(|| *numbers.entry(name.to_owned()).or_insert(next))
            }
        };
        counts.resize(counts.len().max(worker as usize + 1), 0);
        counts[worker as usize] += row.parts as u32;
        if u64::from(counts[worker as usize]) > limit::TURNS {
            let most = grouped(limit::TURNS);
            return Err(rows.table.error(&format!("its worker passes the limit of {most} requests")));
        }
        requests.extend(
            (0..row.parts)
                .map(|part| (worker, if part == 0 { row.gap } else { Nanos::ZERO }, row.part(part))),
        );
        if requests.len() > limit::SAMPLED_REQUESTS {
            let most = grouped(limit::SAMPLED_REQUESTS);
            return Err(rows.table.error(&format!("the file passes the limit of {most} requests")));
        }
    }
    if requests.is_empty() {
        return Err("it has a header and no rows".to_owned());
    }
    if !requests.is_sorted_by_key(|&(worker, ..)| worker) {
        requests.sort_by_key(|&(worker, ..)| worker);
    }
    for next in 1..requests.len() {
        if let [(worker, _, earlier), (same, gap, later)] = &mut requests[next - 1..=next]
            && worker == same
        {
            earlier.pause = *gap;
            later.starts_afresh = later.prompt < earlier.prompt || later.model != earlier.model;
        }
    }
    let ends = counts.iter().scan(0, |end, count| {
        *end += count;
        Some(*end)
    });
    let bounds = std::iter::once(0).chain(ends).collect();
    Ok(Samples::new(requests.into_iter().map(|(.., request)| request).collect(), bounds, rows.models))
}

impl<'a> Rows<'a> {
    fn open(text: &'a str) -> Result<Self, String> {
        const NEEDED: &str = "it needs the columns `input_tokens` and `output_tokens`, or `cost_usd`; \
                              `fansim fit` makes such a file from a log";
        let is_known = |name: &str| NAMES.iter().any(|names| names.contains(&name));
        let table = Table::open(text.as_bytes(), is_known)?.ok_or(NEEDED)?;
        // Other columns are the user's own, but a misspelt one would lower the forecast without a word.
        for stray in table.names().filter(|name| !is_known(&plain_name(name))) {
            let (plain, names) = (plain_name(stray), NAMES.map(|names| names[0]));
            let is_near =
                names.iter().any(|name| strsim::normalized_damerau_levenshtein(&plain, name) >= 0.75);
            if (is_near || plain.contains("token") || plain.contains("cache")) && !plain.starts_with("note") {
                let message = unknown("column", stray, names);
                return Err(
                    table.error(&format!("{message} To have it ignored, begin its name with `note`."))
                );
            }
        }
        let columns: Vec<_> = NAMES.iter().map(|names| table.column(names)).collect::<Result<_, _>>()?;
        let has = |column: Column| columns[column as usize].is_some();
        if has(Column::Input) != has(Column::Output) || !has(Column::Input) && !has(Column::Cost) {
            return Err(table.error(NEEDED));
        }
        Ok(Self { table, columns, models: Vec::new() })
    }

    fn text(&self, column: Column) -> &str {
        self.columns[column as usize].map_or("", |at| self.table.text(at))
    }

    fn count(&self, column: Column, most: u64) -> Result<Option<i64>, String> {
        let Some(at) = self.columns[column as usize] else { return Ok(None) };
        match self.table.count(at)? {
            Some(count) if count > most => {
                Err(self.table.error_in(at, &format!("is above {}", grouped(most))))
            }
            count => Ok(count.map(|count| count as i64)),
        }
    }

    /// A cell in steps of which `one` make a unit.
    fn steps(&self, column: Column, one: i64, most: i64) -> Result<Option<i64>, String> {
        let Some(at) = self.columns[column as usize] else { return Ok(None) };
        match self.table.number(at)? {
            Some(number) if number > (most / one).into() => {
                Err(self.table.error_in(at, &format!("is above {}", grouped(most / one))))
            }
            number => Ok(number.map(|number| (number * Decimal::from(one)).round().mantissa() as i64)),
        }
    }

    fn model(&mut self) -> Result<u8, String> {
        let name = self.text(Column::Model);
        if let Some(known) = self.models.iter().position(|model| model == name) {
            return Ok(known as u8);
        }
        if self.models.len() == limit::SAMPLED_MODELS {
            return Err(self
                .table
                .error(&format!("the file passes the limit of {} models", limit::SAMPLED_MODELS)));
        }
        self.models.push(name.to_owned());
        Ok(self.models.len() as u8 - 1)
    }

    fn row(&mut self) -> Result<Row, String> {
        let model = self.model()?;
        let tokens = |column| Ok::<_, String>(self.count(column, limit::TOKENS)?.map(Tokens));
        let seconds = |column| Ok::<_, String>(self.steps(column, Nanos::SECOND.0, Nanos::MAX.0)?.map(Nanos));
        let (read, written, for_an_hour) =
            (tokens(Column::CacheRead)?, tokens(Column::CacheWrite)?, tokens(Column::CacheWriteHour)?);
        let [read, written, for_an_hour] = [read, written, for_an_hour].map(Option::unwrap_or_default);
        let cost = self.steps(Column::Cost, Usd::DOLLAR.0, Usd::MAX.0)?;
        let (input, output, usd) = match (tokens(Column::Input)?, tokens(Column::Output)?, cost) {
            (Some(input), Some(output), _) => (input, output, Usd::ZERO),
            (None, None, Some(cost)) if read + written + for_an_hour == Tokens::ZERO => {
                (Tokens::ZERO, Tokens::ZERO, Usd(cost))
            }
            _ => {
                return Err(self
                    .table
                    .error("it needs both `input_tokens` and `output_tokens`, or no tokens and `cost_usd`"));
            }
        };
        let (new, is_total) =
            (input + written + for_an_hour, self.text(Column::Requests).eq_ignore_ascii_case("unknown"));
        let parts = match is_total {
            // Each request reads at most what the others brought.
            true => (1 + read.0 / new.0.max(1)).min(MOST_PARTS),
            false => self.count(Column::Requests, limit::TURNS)?.unwrap_or(1),
        };
        if parts == 0 {
            return Err(self.table.error("`requests` must be at least 1, or `unknown`"));
        }
        let cache_columns = [Column::CacheRead, Column::CacheWrite, Column::CacheWriteHour];
        let total = SampledRequest {
            prompt: new + read,
            output,
            read,
            written: written + for_an_hour,
            written_for_an_hour: for_an_hour,
            usd,
            duration: seconds(Column::Duration)?,
            model,
            states_cache: is_total
                || parts > 1
                || cache_columns.iter().any(|&column| self.columns[column as usize].is_some()),
            is_part_of_total: is_total,
            ..SampledRequest::default()
        };
        Ok(Row { total, parts, gap: seconds(Column::Gap)?.unwrap_or_default() })
    }
}

impl Row {
    /// One of its equal requests. Together they have exactly its tokens, cost and time.
    fn part(&self, part: i64) -> SampledRequest {
        let share = |steps: i64| steps / self.parts + i64::from(part < steps % self.parts);
        let tokens = |tokens: Tokens| Tokens(share(tokens.0));
        let total = self.total;
        let (read, for_an_hour) = (tokens(total.read), tokens(total.written_for_an_hour));
        let written = tokens(total.written - total.written_for_an_hour) + for_an_hour;
        SampledRequest {
            prompt: tokens(total.prompt - total.read - total.written) + read + written,
            output: tokens(total.output),
            read,
            written,
            written_for_an_hour: for_an_hour,
            usd: Usd(share(total.usd.0)),
            duration: total.duration.map(|time| Nanos(share(time.0))),
            ..total
        }
    }
}
