//! The configurations that stand out.

use crate::sweep::Summary;
use crate::units::Usd;

/// A configuration counts as reliable if at least this share of its runs is complete and on time.
pub const RELIABLE: f64 = 0.99;

/// Whether its bill and time are those of the whole job, and so can be set against another's.
pub fn is_reliable(row: &Summary) -> bool {
    row.on_time.value() >= RELIABLE
}

/// The first of the rows that pass `test` with the least `key`.
pub fn least<K: PartialOrd>(
    rows: &[Summary],
    test: impl Fn(&Summary) -> bool,
    key: impl Fn(&Summary) -> K,
) -> Option<usize> {
    let keyed = rows.iter().enumerate().filter(|(_, row)| test(row)).map(|(cell, row)| (cell, key(row)));
    keyed.reduce(|best, next| if next.1 < best.1 { next } else { best }).map(|(cell, _)| cell)
}

fn cap(row: &Summary) -> Usd {
    row.intended.unwrap_or(Usd::UNLIMITED)
}

fn fastest(rows: &[Summary], test: impl Fn(&Summary) -> bool) -> Option<usize> {
    least(rows, test, |row| (row.duration.mean, row.spent.mean, cap(row), row.peak_max))
}

/// The fastest of those within 1% of the lowest bill: a few cents are no reason to wait an hour.
fn cheapest(rows: &[Summary], test: impl Fn(&Summary) -> bool) -> Option<usize> {
    let lowest = rows.iter().filter(|row| test(row)).map(|row| row.spent.mean).min()?;
    fastest(rows, |row| test(row) && row.spent.mean <= lowest + Usd(lowest.0 / 100))
}

/// The configurations worth naming, each with a label. The first is the one to look at.
pub fn picks(rows: &[Summary]) -> Vec<(&'static str, usize)> {
    let Some(first) = cheapest(rows, is_reliable) else {
        let key = |row: &Summary| (-row.on_time.value(), -row.coverage_mean, row.duration.mean, cap(row));
        return least(rows, |_| true, key).map(|cell| ("closest", cell)).into_iter().collect();
    };
    let without_plan_b = cheapest(rows, |row| is_reliable(row) && row.fallback_rate == 0.0);
    let mut picks = vec![("cheapest", first)];
    for (label, cell) in [
        ("no plan B", without_plan_b.filter(|_| rows[first].fallback_rate > 0.0)),
        ("fastest", fastest(rows, is_reliable)),
    ] {
        let new = cell.filter(|&cell| picks.iter().all(|pick| pick.1 != cell));
        picks.extend(new.map(|cell| (label, cell)));
    }
    picks
}

/// The configuration with the run that overshoots furthest or, if none does, that has the highest bill.
pub fn worst(rows: &[Summary]) -> usize {
    least(rows, |_| true, |row| (-row.overshoot.max.0, -row.spent.max.0)).unwrap_or(0)
}

/// The reliable configurations that no other reliable one beats on mean bill or time without losing on the
/// other, fastest first. The rest can be cheap and quick merely because they leave work undone.
pub fn pareto_front(rows: &[Summary]) -> Vec<usize> {
    let point = |cell: usize| (rows[cell].duration.mean, rows[cell].spent.mean);
    let mut cells: Vec<usize> = (0..rows.len()).filter(|&cell| is_reliable(&rows[cell])).collect();
    cells.sort_by_cached_key(|&cell| point(cell));
    let mut last = None;
    cells.retain(|&cell| {
        let is_on_front = last.is_none_or(|last| point(cell) == last || point(cell).1 < last.1);
        if is_on_front {
            last = Some(point(cell));
        }
        is_on_front
    });
    cells
}
