//! Rows that sum a period of time, as a console's do, and exports that have a period in common.

use super::columns::{Columns, Sense};
use super::entry::Entry;
use super::records::Records;
use super::repeats::{Digest, amounts};
use super::time::DAY;
use crate::table::Role;
use crate::units::Nanos;
use foldhash::{HashMap, HashSet};
use std::ops::Range;

pub const CONFLICT: &str = "two exports have different sums for the same period and kind of use, so they may overlap and \
    count it twice; take the older rows out or, if the files are of different accounts, say --phase-by file";

#[derive(Default)]
pub struct Periods {
    /// For the position of each sum: its period and kind of use.
    series: HashMap<u32, Digest>,
    /// The rows of the present table, while each could be the only sum of its period and kind of use.
    guessed: Vec<(u32, Digest)>,
    seen: HashSet<Digest>,
    is_disproved: bool,
}

/// Whether a row is a period's sum.
#[derive(Clone, Copy)]
pub enum Period {
    No,
    /// It says so.
    Stated(Digest),
    /// Only if all rows of its table could be.
    Possible(Digest),
}

impl Periods {
    /// Looks at a row, and forgets its end if it is a period's: that is no worker's time. `labels` is a digest of
    /// what the row says besides amounts.
    #[inline]
    pub fn judge(
        &mut self,
        entry: &mut Entry,
        is_bucket: bool,
        columns: &Columns,
        labels: impl FnOnce() -> Digest,
    ) -> Period {
        let start = entry.start().filter(|start| start.0 > 0 && start.0 % Nanos::MINUTE.0 == 0);
        let Some(start) = start.filter(|_| !entry.has(Role::Worker)) else {
            self.is_disproved = true;
            return Period::No;
        };
        let is_on = |time: Nanos, step: Nanos| time.0 % step.0 == 0;
        let series = || labels() ^ start.0 as Digest;
        let step = if entry.has(Role::Requests) { Nanos::MINUTE } else { Nanos::HOUR };
        let has_bounds =
            entry.time(Role::End).is_some_and(|end| end > start && is_on(start, step) && is_on(end, step));
        let is_named = || entry.column(Role::Start).is_some_and(|id| columns.get(id).sense == Sense::Period);
        let is_request = [Role::Id, Role::Duration, Role::End].into_iter().any(|role| entry.has(role));
        if is_bucket || has_bounds || !is_request && is_on(start, Nanos::HOUR) && is_named() {
            entry.forget(Role::End);
            return Period::Stated(series());
        }
        let series = (!self.is_disproved && !is_request && is_on(start, DAY)).then(series);
        let series = series.filter(|&series| self.seen.insert(series));
        self.is_disproved = series.is_none();
        series.map_or(Period::No, Period::Possible)
    }

    /// Notes where a row's record went.
    #[inline]
    pub fn place(&mut self, position: u32, period: Period) {
        match period {
            Period::No => {}
            Period::Stated(series) => self.series.extend([(position, series)]),
            Period::Possible(series) => self.guessed.push((position, series)),
        }
    }

    /// Ends a table, and says whether its rows have proved to be sums.
    pub fn end_table(&mut self) -> bool {
        let (mut guessed, is_disproved) =
            (std::mem::take(&mut self.guessed), std::mem::take(&mut self.is_disproved));
        self.seen.clear();
        guessed.retain(|_| !is_disproved);
        self.series.extend(guessed.iter().copied());
        !guessed.is_empty()
    }

    pub fn series(&self, position: usize) -> Option<Digest> {
        self.series.get(&(position as u32)).copied()
    }

    /// The sums of a period that was exported before it ended, each with the position of the whole one; and whether
    /// other sums of one period differ. `label` tells apart what the user has.
    pub fn partial(
        &self,
        tables: &[Range<usize>],
        records: &Records,
        label: impl Fn(usize) -> Digest,
    ) -> (Vec<(usize, usize)>, bool) {
        // For each series, its rows: whether each is of its table's last period, and its position.
        let mut rows: HashMap<_, Vec<(bool, usize)>> = HashMap::default();
        for table in tables.iter().filter(|_| !self.series.is_empty()) {
            let start = |position: usize| records.packed[position].start();
            let (last, mut own) =
                (table.clone().map(start).max().flatten(), HashMap::<_, Vec<usize>>::default());
            for (position, series) in table.clone().filter_map(|at| Some((at, self.series(at)?))) {
                own.entry((series, label(position))).or_default().push(position);
            }
            // Several rows of one table differ in something that it does not show.
            for (key, positions) in own.into_iter().filter(|(_, positions)| positions.len() == 1) {
                rows.entry(key).or_default().push((start(positions[0]) == last, positions[0]));
            }
        }
        let (mut partial, mut has_conflict) = (Vec::new(), false);
        for rows in rows.values() {
            let amounts = |position: usize| amounts(&records.get(position));
            let fullest = rows.iter().max_by_key(|&&(is_last, at)| (amounts(at), !is_last));
            let &(whole_is_last, whole) = fullest.expect("a series has a row");
            for &(is_last, position) in rows.iter().filter(|row| amounts(row.1) != amounts(whole)) {
                let is_within =
                    amounts(position).into_iter().zip(amounts(whole)).all(|(part, all)| part <= all);
                has_conflict |= !(is_within && is_last && !whole_is_last);
                partial.push((position, whole));
            }
        }
        (if has_conflict { Vec::new() } else { partial }, has_conflict)
    }
}
